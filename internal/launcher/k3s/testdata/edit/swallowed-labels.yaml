kubelet-arg:
  - fail-swap-on
  - node-labels=a=1
node-label:
  - b=2
