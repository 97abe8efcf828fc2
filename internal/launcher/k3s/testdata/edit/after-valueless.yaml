kubelet-arg+:
  - node-labels=a=1
