# All that the operator needs. The tests run it with no more.
#
# Whoever may write NodeProfiles in this namespace, or their status, can label,
# annotate and taint every Node.
apiVersion: v1
kind: Namespace
metadata:
  name: nodemark-operator
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodemark-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemark-operator
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch, patch]
  # The Events of a Node are kept in the namespace default.
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemark-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodemark-operator
subjects:
  - kind: ServiceAccount
    name: nodemark-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodemark-operator
rules:
  - apiGroups: [nodemark.example.com]
    resources: [nodeprofiles]
    verbs: [list, watch, patch] # patch is for the finalizer
  - apiGroups: [nodemark.example.com]
    resources: [nodeprofiles/status]
    verbs: [update]
  # The rest is for leader election.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [nodemark-operator]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodemark-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodemark-operator
subjects:
  - kind: ServiceAccount
    name: nodemark-operator
