server: https://192.0.2.1:6443
node-taint:
  - node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule
