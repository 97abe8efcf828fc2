package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

var (
	generatedCount   = flag.Uint64("generated.count", 50, "number of invocations to send through Predict and a kubelet")
	generatedSeed    = flag.Uint64("generated.seed", 1, "seed of those invocations")
	generatedCache   = flag.String("generated.cache", "", "keep the kubelets' outcomes in this `file`, and run no kubelet for one that it has")
	generatedOffline = flag.Bool("generated.offline", false, "compare only the invocations that the cache has")
)

func TestPredictAgreesOnGeneratedInvocations(t *testing.T) {
	cache := openOutcomeCache(t, *generatedCache)
	var runs, joined, agreed atomic.Int64
	t.Cleanup(func() {
		t.Logf("Predict agrees in %d of %d runs; a Node joins in %d", agreed.Load(), runs.Load(), joined.Load())
	})
	for i := range *generatedCount {
		g := generator{rand.New(rand.NewPCG(*generatedSeed, i))}
		kubelet := g.kubelet()
		in := g.invocation(version.MustParse(kubelet))
		id := runID(t, kubelet, in)
		outcome, cached := cache.outcomes[id]
		if !cached && *generatedOffline {
			continue
		}
		t.Run(fmt.Sprint(i, "/", kubelet), func(t *testing.T) {
			if !cached {
				t.Parallel()
				outcome = lab.Register(t, kubelet, forLab(in))
				outcome.Log = lastWords(outcome)
				cache.add(t, id, outcome)
			}
			runs.Add(1)
			if joins(outcome) {
				joined.Add(1)
			}
			predicted, err := kubeletargs.Predict(in, version.MustParse(kubelet))
			if joins(outcome) != (err == nil) {
				t.Errorf("a Node joins: %t, but Predict's error is: %v\n%v\n%s", joins(outcome), err, outcome.Taints, outcome.Log)
			} else if err == nil {
				check.Equal(t, predicted.Spec, nodemeta.Spec{Labels: outcome.Labels, Taints: outcome.Taints})
			}
			if t.Failed() {
				t.Fatalf("args %q\nconfig %q\ndrop-ins %q", in.Args, in.Config, in.DropIns)
			}
			agreed.Add(1)
		})
	}
}

// Predict stands in for the kubelets here, since the test above holds it to them.
func TestRenderOverGeneratedInvocationsGivesANode(t *testing.T) {
	m := check.Merged(t, "labels: rendered=1\ntaints: rendered:NoSchedule")
	for i := range uint64(3000) {
		g := generator{rand.New(rand.NewPCG(*generatedSeed, i))}
		v := version.MustParse(g.kubelet())
		base := g.invocation(v)
		r, err := kubeletargs.Render(base, m, v, kubeletargs.Options{Defer: true})
		if err != nil {
			continue
		}
		node, err := kubeletargs.Predict(r.Invocation, v)
		if err != nil || len(node.Lost) > 0 || node.Spec.Labels["rendered"] != "1" || !slices.Contains(node.Spec.Taints, m.Spec().Taints[0]) {
			t.Errorf("%d on %s gives %v, %v\nbase %q %q %q\nresult %q %q %q", i, v, node, err, base.Args, base.Config, base.DropIns, r.Args, r.Config, r.DropIns)
		}
	}
}

// joins adds the API server's rules to what the kubelet did.
func joins(o lab.Outcome) bool {
	valid := o.Registers && len(metavalidation.ValidateLabels(o.Labels, nil)) == 0
	for i, t := range o.Taints {
		valid = valid && slices.Contains([]corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}, t.Effect) &&
			len(metavalidation.ValidateLabels(map[string]string{t.Key: t.Value}, nil)) == 0 &&
			!slices.ContainsFunc(o.Taints[:i], func(earlier corev1.Taint) bool { return earlier.MatchTaint(&t) })
	}
	return valid
}

// lastWords returns the lines in which a kubelet that exited is likely to say why.
// An old kubelet follows them with its usage or with stack traces.
func lastWords(o lab.Outcome) string {
	if o.Starts {
		return ""
	}
	log, _, _ := strings.Cut(o.Log, "\ngoroutine ")
	log, _, _ = strings.Cut(log, "Usage:")
	return strings.ToValidUTF8(log[max(0, len(log)-600):], "")
}

// An outcomeCache lets Predict be compared with the same runs many times. Its
// file has one cachedOutcome a line.
type outcomeCache struct {
	outcomes map[string]lab.Outcome
	file     *os.File // nil if nothing is kept
}

type cachedOutcome struct {
	ID string
	lab.Outcome
}

// runID names a run by its content, so a change to the generator cannot pair an
// invocation with the outcome of another.
func runID(t *testing.T, kubelet string, in kubeletargs.Invocation) string {
	t.Helper()
	data, err := json.Marshal(forLab(in))
	check.NoError(t, err)
	return fmt.Sprintf("%s/%x", kubelet, sha256.Sum256(data))
}

func openOutcomeCache(t *testing.T, path string) outcomeCache {
	t.Helper()
	if path == "" {
		return outcomeCache{}
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o644)
	check.NoError(t, err)
	t.Cleanup(func() { check.NoError(t, file.Close()) })
	cache := outcomeCache{map[string]lab.Outcome{}, file}
	for decoder := json.NewDecoder(file); decoder.More(); {
		var line cachedOutcome
		check.NoError(t, decoder.Decode(&line))
		cache.outcomes[line.ID] = line.Outcome
	}
	return cache
}

// add appends a line in one write, so parallel tests may call it.
func (c outcomeCache) add(t *testing.T, id string, outcome lab.Outcome) {
	t.Helper()
	if c.file != nil {
		check.NoError(t, json.NewEncoder(c.file).Encode(cachedOutcome{id, outcome}))
	}
}
