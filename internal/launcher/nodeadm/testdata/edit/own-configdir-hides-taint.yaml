apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  kubelet:
    flags:
      - --config-dir=/etc/kubernetes/kubelet.conf.d
    config:
      registerWithTaints:
        - {key: old, effect: NoExecute}
