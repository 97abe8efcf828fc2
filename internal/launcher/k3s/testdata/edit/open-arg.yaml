kubelet-arg:
  - ${extra}
