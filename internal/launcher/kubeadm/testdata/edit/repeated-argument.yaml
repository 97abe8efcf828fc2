apiVersion: kubeadm.k8s.io/v1beta4
kind: JoinConfiguration
nodeRegistration:
  kubeletExtraArgs:
  - {name: feature-gates, value: A=true}
  - {name: node-labels, value: a=1}
  - {name: feature-gates, value: B=true}
  - {name: node-labels, value: b=2}
