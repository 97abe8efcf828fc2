node_taints:
  - example.com/db=true:NoSchedule
