package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"

	"github.com/nodemark/nodemark/internal/check"
	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/flagtext"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodemetatest"
	"github.com/nodemark/nodemark/version"
)

var (
	generatedCount = flag.Uint64("generated.count", 10, "number of invocations to send through Predict and each kubelet")
	generatedSeed  = flag.Uint64("generated.seed", 1, "seed of those invocations")
)

func TestPredictAgreesOnGeneratedInvocations(t *testing.T) {
	var runs, joined atomic.Int64
	t.Cleanup(func() { t.Logf("%d runs, in %d of which a Node joins", runs.Load(), joined.Load()) })
	for i := range *generatedCount {
		in := generator{rand.New(rand.NewPCG(*generatedSeed, i))}.invocation()
		for _, kubelet := range []string{"1.22.4", "1.23.6", "1.25.3", "1.30.3", newestKubelet} {
			t.Run(fmt.Sprint(i, "/", kubelet), func(t *testing.T) {
				t.Parallel()
				outcome := lab.Register(t, kubelet, forLab(in))
				predicted, err := kubeletargs.Predict(in, version.MustParse(kubelet))
				runs.Add(1)
				if joins(outcome) != (err == nil) {
					t.Errorf("a Node joins: %t, but Predict's error is: %v\n%s", joins(outcome), err, outcome.Log[max(0, len(outcome.Log)-600):])
				} else if err == nil {
					joined.Add(1)
					check.Equal(t, predicted.Spec, nodemeta.Spec{Labels: outcome.Labels, Taints: outcome.Taints})
				}
				if t.Failed() {
					t.Logf("args %q\nconfig %s\ndrop-ins %s", in.Args, in.Config, in.DropIns)
				}
			})
		}
	}
}

// joins adds the API server's rules to what the kubelet did.
func joins(o lab.Outcome) bool {
	valid := o.Registers && len(metavalidation.ValidateLabels(o.Labels, nil)) == 0
	for i, t := range o.Taints {
		valid = valid && t.Effect != "" && len(metavalidation.ValidateLabels(map[string]string{t.Key: t.Value}, nil)) == 0 &&
			!slices.ContainsFunc(o.Taints[:i], func(earlier corev1.Taint) bool { return earlier.MatchTaint(&t) })
	}
	return valid
}

// generator makes invocations as careless templates would.
type generator struct{ *rand.Rand }

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) spec() nodemeta.Spec {
	data := randomBytes(g.Rand, 20)
	switch g.IntN(10) {
	case 0:
		s, _ := nodemetatest.InvalidSpec(data)
		return s
	case 1:
		return nodemetatest.Spec(data)
	}
	return nodemetatest.RegistrableSpec(data)
}

func (g generator) taints() []corev1.Taint {
	s := g.spec()
	return slices.Concat(s.Taints, s.StartupTaints)
}

func (g generator) invocation() kubeletargs.Invocation {
	var in kubeletargs.Invocation
	for range g.IntN(3) {
		in.Args = append(in.Args, g.flag(flagtext.LabelsFlag, flagtext.Labels(g.spec().Labels))...)
	}
	for range g.IntN(5) / 2 {
		in.Args = append(in.Args, g.flag(flagtext.TaintsFlag, flagtext.Taints(g.taints()...))...)
	}
	if g.oneIn(6) {
		in.Args = append(in.Args, g.pick("--cloud-provider=external", "--register-schedulable=false", "--register-node", "-v=1", "stray", "", "--"))
	}
	if !g.oneIn(3) {
		in.Config = g.config()
	}
	if g.oneIn(4) {
		in.DropIns = map[string][]byte{}
		for range 1 + g.IntN(2) {
			in.DropIns[g.pick("10-a.conf", "9-b.conf", "c.yaml", "10-a/d.conf")] = g.config()
		}
	}
	return in
}

func (g generator) flag(name, list string) []string {
	if g.oneIn(4) {
		list = g.pick(list+",", list+"-", `"`+list+`"`, list+","+list, list+",bare", "",
			strings.ReplaceAll(list, ",", ", "), strings.ReplaceAll(list, "=:", ":"), strings.Replace(list, "=", " = ", 1))
	}
	if g.oneIn(6) {
		name = strings.ReplaceAll(name, "-", "_")
	}
	if g.oneIn(4) {
		return []string{"--" + name, list}
	}
	return []string{"--" + name + "=" + list}
}

func (g generator) config() []byte {
	if g.oneIn(8) {
		return []byte(configHeader + g.pick("", "registerWithTaints: []", "registerWithTaints:", "nodeLabels: {a: b}", "registerWithTaints: a:NoSchedule"))
	}
	text := configHeader + "registerWithTaints:\n"
	if g.oneIn(12) {
		text = configHeader + g.pick("RegisterWithTaints:\n", "---\nregisterWithTaints:\n", "registerWithTaints: [{key: twice, effect: NoExecute}]\nregisterWithTaints:\n")
	}
	quoted := !g.oneIn(4)
	for _, t := range g.taints() {
		text += fmt.Sprintf("- key: %q\n  effect: %q\n", t.Key, t.Effect)
		if t.Value != "" && quoted {
			text += fmt.Sprintf("  value: %q\n", t.Value)
		} else if !quoted {
			text += "  value: " + t.Value + "\n"
		}
		if t.TimeAdded != nil {
			text += "  timeAdded: 2024-01-01T00:00:00Z\n"
		}
	}
	return []byte(text)
}
