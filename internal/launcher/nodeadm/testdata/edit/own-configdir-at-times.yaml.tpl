apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  kubelet:
    flags:
      - --v=2
%{ if own ~}
      - --config-dir=/d
%{ endif ~}
    config:
      registerWithTaints: [{key: a, effect: NoSchedule}]
