apiVersion: kubeadm.k8s.io/v1beta4
kind: JoinConfiguration
nodeRegistration:
    taints: # Reviewed with each release.
    # Until the agent is up.
    -   effect: "NoExecute"
        key: "agent"   # See the runbook.

    -   effect: "NoSchedule"
        key: "old"

    # The end of the list.
    name: worker
