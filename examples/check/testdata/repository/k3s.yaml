node-label:
  - beta.kubernetes.io/instance-type=large
