# A kubelet can set neither of these, so they need -defer.
labels:
  node-role.kubernetes.io/gpu:
annotations:
  example.com/owner: ML platform, room 4
