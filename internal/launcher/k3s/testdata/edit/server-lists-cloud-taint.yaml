cluster-init: true
node-taint:
  - node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule
