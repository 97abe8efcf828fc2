# What the controller needs in the management cluster. The tests run it with no more.
apiVersion: v1
kind: Namespace
metadata:
  name: nodemark-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodemark
  namespace: nodemark-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemark
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusterclasses, clusters, machinepools, machinedeployments, machinesets, machines]
    verbs: [list, watch]
  # The conditions.
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines/status]
    verbs: [patch]
  # The autoscaler's hints.
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments, machinepools]
    verbs: [patch]
  # The sources on control planes. Narrow it to your provider's kind.
  - apiGroups: [controlplane.cluster.x-k8s.io]
    resources: ["*"]
    verbs: [get, list, watch]
  # For --infrastructure-label-prefixes, and for a control plane whose kind is in this
  # group. Narrow it to your provider's kinds.
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: ["*"]
    verbs: [get, list, watch]
  # To learn what a kubelet registered, before the first sync of its Node.
  - apiGroups: [bootstrap.cluster.x-k8s.io]
    resources: ["*"]
    verbs: [get]
  # Kubeconfigs. The watch asks for metadata alone, but RBAC cannot say so.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemark
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodemark
subjects:
  - kind: ServiceAccount
    name: nodemark
    namespace: nodemark-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodemark-leader-election
  namespace: nodemark-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodemark-leader-election
  namespace: nodemark-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodemark-leader-election
subjects:
  - kind: ServiceAccount
    name: nodemark
    namespace: nodemark-system
