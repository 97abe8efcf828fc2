package machine_test

import (
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

func TestGuessedMinor(t *testing.T) {
	const (
		config   = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
		badTaint = "registerWithTaints:\n- {key: a, effect: Never}\n"
	)
	CheckRows(t, []Row{
		{Name: "every minor has the fault", Minor: "guess", File: "kubelet --node-labels=node-role.kubernetes.io/x=",
			Want: "kubelet@1 fails [error Invalid@1]"},
		{Name: "some minor lacks it", Minor: "guess", File: "kubelet --node-labels=kubernetes.io/instance-type=a",
			Want: "kubelet@1 unknown kubernetes.io/instance-type=a [warning Invalid@1]", Says: []string{"on Kubernetes 1.17 to 1.37"}},
		{Name: "older minors refuse it at a later step", Minor: "guess", File: "kubelet --register-with-taints=a", Want: "kubelet@1 fails [error Invalid@1]"},
		{Name: "and a repeat too", Minor: "guess", File: "kubelet --register-with-taints=a:NoSchedule,a:NoSchedule", Want: "kubelet@1 fails [error Invalid@1]"},
		{Name: "older minors lack the field", Minor: "guess", File: config + badTaint, Want: "kubelet-config@1 fails [error Invalid@4]"},
		{Name: "or the other field", Minor: "guess", File: config + "registerNode: false\nregisterWithTaints: []\n",
			Want: "kubelet-config@1 fails [error Invalid@3]"},
		{Name: "or drop-ins", Minor: "guess", File: "cat >/d/a.conf <<E\n" + config + badTaint + "E\nkubelet --config-dir=/d",
			Want: "kubelet@7 fails [error Invalid@5]"},
		{Name: "under kubeadm", Minor: "guess", File: "apiVersion: kubeadm.k8s.io/v1beta3\nkind: InitConfiguration\n---\n" + config + badTaint,
			Want: "kubeadm@1 fails [error Invalid@7]"},
		{Name: "a given minor", File: "kubelet --node-labels=kubernetes.io/instance-type=a", Want: "kubelet@1 fails [error Invalid@1]"},
	})
}
