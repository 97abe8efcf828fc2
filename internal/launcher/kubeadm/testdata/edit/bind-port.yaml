apiVersion: kubeadm.k8s.io/v1beta4
kind: JoinConfiguration
controlPlane: {localAPIEndpoint: {bindPort: ${port}}}
nodeRegistration: {name: ${name}}
