apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: demo, region: eu-west-1, version: "1.30"}
nodeGroups:
  - name: gpu
    ami: ami-00000000000000000
    amiFamily: AmazonLinux2
    labels: {example.com/pool: gpu}
    taints:
      - {key: nvidia.com/gpu, effect: NoSchedule}
    overrideBootstrapCommand: |
      #!/bin/bash
      source /var/lib/cloud/scripts/eksctl/bootstrap.helper.sh
      /etc/eks/bootstrap.sh demo --kubelet-extra-args "--node-labels=${NODE_LABELS}"
