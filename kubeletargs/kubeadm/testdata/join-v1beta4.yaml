apiVersion: kubeadm.k8s.io/v1beta4
kind: JoinConfiguration
nodeRegistration:
  taints:
  - key: node.cluster.x-k8s.io/uninitialized
    effect: NoSchedule
  kubeletExtraArgs:
  - name: cloud-provider
    value: external # see the cloud controller
  - name: node-labels
    value: "id={{ ds.meta_data['id'] }}"
# Discovery follows.
discovery:
  file: {kubeConfigPath: /etc/discovery.conf}
