# What the controller needs in a workload cluster. The tests run it with no more.
# Cluster API's own kubeconfig is an administrator's and does not need this. For
# least privilege, put this account's token in a Secret and set --secret-suffix.
apiVersion: v1
kind: Namespace
metadata:
  name: nodemark-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodemark-nodes
  namespace: nodemark-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemark-nodes
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemark-nodes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodemark-nodes
subjects:
  - kind: ServiceAccount
    name: nodemark-nodes
    namespace: nodemark-system
