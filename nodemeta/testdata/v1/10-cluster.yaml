locked: true
labels:
  example.com/version: 1.20
  node-role.kubernetes.io/worker:
annotations:
  example.com/note: "a, b"
taints:
  edge: "true:NoSchedule"
