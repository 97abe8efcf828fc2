# What every node of the cluster gets.
labels:
  example.com/environment: production
  example.com/pool: general
  example.com/spot: true
taints:
  - example.com/spot=true:PreferNoSchedule
startupTaints:
  - node.cilium.io/agent-not-ready=true:NoExecute
