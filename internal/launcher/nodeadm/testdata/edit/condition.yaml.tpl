apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  kubelet:
    flags:
      - --v=2
%{ if spot ~}
      - --node-labels=spot=true
%{ endif ~}
