# The GPU pool runs on reserved machines, and only for pods that ask for it.
labels:
  example.com/pool: gpu
  example.com/cuda: 12.10
taints:
  - key: nvidia.com/gpu
    effect: NoSchedule
remove:
  labels: [example.com/spot]
  taints: [example.com/spot:PreferNoSchedule]
