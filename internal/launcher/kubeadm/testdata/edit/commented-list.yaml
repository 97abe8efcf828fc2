apiVersion: kubeadm.k8s.io/v1beta4
kind: JoinConfiguration
nodeRegistration:
  taints:
  # Until the old agents are gone.
  - key: legacy
    effect: NoSchedule # not NoExecute
  kubeletExtraArgs:
  - name: v # for the audit
    value: "2"
  - {name: node-labels, value: team=ml}
