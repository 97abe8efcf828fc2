apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
registerWithTaints:
  - key: nvidia.com/gpu
    effect: NoSchedul
