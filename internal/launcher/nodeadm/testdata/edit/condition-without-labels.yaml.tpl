apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  kubelet:
    flags:
      - --v=2
%{ if big ~}
      - --max-pods=250
%{ endif ~}
