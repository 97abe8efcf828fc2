package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

var (
	bootSeed   = flag.Uint64("boot.seed", 1, "seed of the generated units and scripts")
	bootRandom = flag.Int("boot.random", 200, "how many units, and how many scripts for each shell, to generate")
)

var bootOptions = boot.Options{Kubernetes: version.MustParse(newestKubelet)}

// A bootWriter makes the random parts of a boot file. Each label has a key of its own, so
// the Node shows which of them reached the kubelet.
type bootWriter struct {
	*rand.Rand
	keys int
}

func newBootWriter(stream int) *bootWriter {
	return &bootWriter{Rand: rand.New(rand.NewPCG(*bootSeed, uint64(stream)))}
}

// one returns one of the choices, with a new number in place of each "§".
func (w *bootWriter) one(choices ...string) string {
	s := choices[w.IntN(len(choices))]
	for strings.Contains(s, "§") {
		w.keys++
		s = strings.Replace(s, "§", fmt.Sprint(w.keys), 1)
	}
	return s
}

// some returns up to most results of each, joined.
func (w *bootWriter) some(most int, separator string, each func() string) string {
	var parts []string
	for range w.IntN(most + 1) {
		parts = append(parts, each())
	}
	return strings.Join(parts, separator)
}

// flags returns flags of the kubelet that need no quoting.
func (w *bootWriter) flags() string {
	return w.one("--node-labels=k§=v§", "--node-labels k§=,k§=v", "--v=2 --node-labels=k§=v", "--node-labels=same=v§",
		"--register-with-taints=t§=v:NoSchedule", "--register-with-taints t§:NoExecute --node-labels=k§")
}

// standInKubelet saves its arguments, and the config that it is given.
const standInKubelet = `#!/bin/sh
printf '%s\0' "$#" "$@" >"$0.argv"
for arg; do case $arg in --config=*) cp "${arg#*=}" "$0.config" ;; esac; done
`

func writeStandIn(t *testing.T, path string) {
	t.Helper()
	writeWithParents(t, path, standInKubelet)
	check.NoError(t, os.Chmod(path, 0o755))
}

// A bootTrial is a generated input and the report on it.
type bootTrial struct {
	// input is for a person to read.
	input string
	// standIn is the path of the kubelet that it starts.
	standIn string
	reports []*boot.Report
}

// invocation returns what the real program started the stand-in with, if it did.
func (b bootTrial) invocation() (in kubeletargs.Invocation, started bool) {
	saved, err := os.ReadFile(b.standIn + ".argv")
	in.Config, _ = os.ReadFile(b.standIn + ".config")
	in.Args = strings.Split(strings.TrimSuffix(string(saved), "\x00"), "\x00")[1:]
	return in, err == nil
}

func isPart(part, whole nodemeta.Spec) bool {
	return labels.SelectorFromValidatedSet(part.Labels).Matches(labels.Set(whole.Labels)) && slices.Equal(part.Taints, whole.Taints)
}

// compareTrials holds each report to the Node of the arguments that the real program passed.
// The fullest Node then goes on to a real kubelet and API server.
func compareTrials(t *testing.T, trials []bootTrial) {
	t.Helper()
	verdicts, total := map[boot.Verdict]int{}, 0
	var fullest boot.Node
	var fullestIn kubeletargs.Invocation
	for _, trial := range trials {
		in, started := trial.invocation()
		want, err := kubeletargs.Predict(in, bootOptions.Kubernetes)
		for _, report := range trial.reports {
			if len(report.Nodes) != 1 {
				t.Errorf("%d Nodes from:\n%s", len(report.Nodes), trial.input)
				continue
			}
			got := report.Nodes[0]
			verdicts[got.Verdict]++
			total++
			switch joins := started && err == nil; {
			case got.Verdict == boot.Unknown:
				// A variable that a script's unit does not set may be a placeholder.
				if joins && !isPart(got.Spec, want.Spec) {
					t.Errorf("the report has %v, but the kubelet gets only %q from:\n%s", got.Spec, in.Args, trial.input)
				}
			case (got.Verdict != boot.Fails) != joins:
				t.Errorf("the verdict is %s (%v), but the kubelet gets %q (%v) from:\n%s", got.Verdict, got.Findings, in.Args, err, trial.input)
			case joins && fmt.Sprint(got.Spec) != fmt.Sprint(want.Spec):
				t.Errorf("the report has %v, but the kubelet gets %q from:\n%s", got.Spec, in.Args, trial.input)
			case got.Verdict == boot.Joins && len(got.Spec.Taints) > 0 && len(got.Spec.Labels) > len(fullest.Spec.Labels) && in.Config == nil:
				fullest, fullestIn = got, in
			}
		}
	}
	if t.Logf("verdicts: %v", verdicts); verdicts[boot.Joins] < total/3 {
		t.Fatal("too few Nodes join for the comparison to mean much")
	}

	cluster := lab.StartCluster(t)
	cluster.StartKubelet(t, newestKubelet, "booted", forLab(fullestIn))
	node, err := cluster.Admin().CoreV1().Nodes().Get(t.Context(), "booted", metav1.GetOptions{})
	check.NoError(t, err)
	check.Equal(t, specOf(node).Labels, fullest.Spec.Labels)
	check.Equal(t, specOf(node).Taints, sortedTaints(fullest.Spec.Taints))
}
