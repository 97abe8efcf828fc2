apiVersion: kubeadm.k8s.io/v1beta3
kind: ClusterConfiguration
clusterName:   prod
---
apiVersion: kubeadm.k8s.io/v1beta3
kind: InitConfiguration
nodeRegistration:
    name: {{ ds.meta_data.hostname }}
    kubeletExtraArgs:
        # The provider finds the host by this label.
        node-labels: metal3.io/uuid={{ ds.meta_data.uuid }}
        register-with-taints: old:NoSchedule
        v: '2'

localAPIEndpoint: {bindPort: 6443}
