apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
nodeRegistration:
  taints:
    - {key: node-role.kubernetes.io/master, effect: NoSchedule}
