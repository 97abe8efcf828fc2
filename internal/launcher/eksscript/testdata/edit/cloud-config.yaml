#cloud-config
runcmd:
  - yum install -y jq
  - /etc/eks/bootstrap.sh prod --kubelet-extra-args '--node-labels=team=ml' # last
  - |
    set -e
    sudo -E bash /etc/eks/bootstrap.sh prod --kubelet-extra-args --v=2
