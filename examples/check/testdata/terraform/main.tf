module "gpu" {
  source = "./worker"
  taints = [
    "nvidia.com/gpu=present:NoSchedule",
    "example.com/spot=true:NoSchedule",
  ]
}
