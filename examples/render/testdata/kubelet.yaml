apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration

# Large machines hold more pods.
maxPods: 250
registerWithTaints:
- {key: example.com/legacy, effect: NoSchedule} # until the old agents are gone
clusterDNS:
- 10.96.0.10
