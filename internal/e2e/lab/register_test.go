package lab_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/e2e/lab"
)

func TestRegister(t *testing.T) {
	t.Parallel()
	kubelets := lab.Kubelets()
	for _, tt := range []struct {
		name string
		args []string
		want lab.Outcome
	}{
		{
			name: "registers",
			args: []string{"--node-labels=a=,kubernetes.io/hostname=other", "--register-with-taints=x:NoSchedule"},
			want: lab.Outcome{
				Starts:    true,
				Registers: true,
				Labels:    map[string]string{"a": "", "kubernetes.io/hostname": "other"},
				Taints:    []corev1.Taint{{Key: "x", Effect: corev1.TaintEffectNoSchedule}},
			},
		},
		{name: "does not register", args: []string{"--register-node=false"}, want: lab.Outcome{Starts: true}},
		{name: "standalone", args: []string{"--kubeconfig="}, want: lab.Outcome{Starts: true}},
		{name: "exits", args: []string{"--no-such-flag"}, want: lab.Outcome{}},
	} {
		for _, kubelet := range []string{kubelets[0], kubelets[len(kubelets)-1]} {
			t.Run(tt.name+"/"+kubelet, func(t *testing.T) {
				t.Parallel()
				got := lab.Register(t, kubelet, lab.Invocation{Args: tt.args})
				if diff := cmp.Diff(tt.want, got, cmpopts.IgnoreFields(got, "Log")); diff != "" || got.Log == "" {
					t.Errorf("outcome (-want +got):\n%s\nlog:\n%s", diff, got.Log)
				}
			})
		}
	}
}
