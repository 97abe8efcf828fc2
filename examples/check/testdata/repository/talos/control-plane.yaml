machine:
  nodeLabels:
    node-role.kubernetes.io/ingress: ""
