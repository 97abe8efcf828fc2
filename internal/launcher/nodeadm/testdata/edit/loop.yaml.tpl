apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  kubelet:
    flags:
      - --node-labels=team=ml
%{ for flag in flags ~}
      - --feature-gates=${flag}
%{ endfor ~}
