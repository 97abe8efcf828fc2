package e2e

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodemark/nodemark/internal/e2e/lab"
)

var (
	observedAll    = flag.Bool("observed.all", false, "replay every recorded case on every kubelet, not a sample")
	observedUpdate = flag.Bool("observed.update", false, "run every case on every kubelet and record the outcomes")
	observedCases  = flag.String("observed.cases", "", "use only the cases whose name matches this `regexp`")
	observedSeed   = flag.Uint64("observed.seed", 1, "seed of the sample of recorded cases")
)

const (
	// observedPath is the recording that the library's unit tests rely on.
	observedPath = "../../kubeletargs/testdata/kubelets.json"

	observedSamplePerKubelet = 2
)

// An observedCase is one line of the recording.
type observedCase struct {
	Name     string            `json:"name"`
	Args     []string          `json:"args"`
	Config   *string           `json:"config,omitempty"`
	DropIns  map[string]string `json:"dropIns,omitempty"`
	UTF16    bool              `json:"utf16,omitempty"` // the files are saved as Windows saves "Unicode"
	Env      map[string]string `json:"env,omitempty"`
	Outcomes []observedGroup   `json:"outcomes,omitempty"`
}

// An observedGroup is the kubelets that had the same outcome.
type observedGroup struct {
	Kubelets []string `json:"kubelets"`
	observedOutcome
}

// An observedOutcome has labels and taints only if the kubelet registered, and
// Registers only if it started and did not.
type observedOutcome struct {
	Labels    map[string]string `json:"labels,omitzero"`
	Registers *bool             `json:"registers,omitempty"`
	Starts    bool              `json:"starts"`
	Taints    []observedTaint   `json:"taints,omitzero"`
}

type observedTaint struct {
	Effect string `json:"effect"`
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
}

// TestObserved checks that the recording is what real kubelets do. To add a
// case, append a line without outcomes and record it:
//
//	./run -run TestObserved -observed.update -observed.cases '^its name$'
func TestObserved(t *testing.T) {
	cases := readObserved(t)
	selected := selectObserved(t, cases)
	if *observedUpdate {
		// A run that fails or is filtered out keeps its earlier outcome.
		t.Cleanup(func() { writeObserved(t, cases) })
	}

	var recording sync.Mutex
	random := rand.New(rand.NewPCG(*observedSeed, 0))
	for _, kubelet := range lab.Kubelets() {
		sample := selected
		if !*observedAll && !*observedUpdate {
			random.Shuffle(len(sample), reflect.Swapper(sample))
			sample = sample[:min(len(sample), observedSamplePerKubelet)]
		}
		for _, c := range sample {
			t.Run(kubelet+"/"+c.Name, func(t *testing.T) {
				t.Parallel()
				outcome := lab.Register(t, kubelet, c.invocation())
				got := newObservedOutcome(outcome)
				if *observedUpdate {
					recording.Lock()
					defer recording.Unlock()
					c.record(kubelet, got)
					return
				}
				want, ok := c.outcome(kubelet)
				if !ok {
					t.Fatal("no outcome is recorded; record it with -observed.update")
				}
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("outcome (-recorded +real):\n%s\nlog:\n%s", diff, outcome.Log)
				}
			})
		}
	}
}

func selectObserved(t *testing.T, cases []*observedCase) []*observedCase {
	t.Helper()
	pattern, err := regexp.Compile(*observedCases)
	if err != nil {
		t.Fatalf("-observed.cases: %v", err)
	}
	selected := slices.DeleteFunc(slices.Clone(cases), func(c *observedCase) bool { return !pattern.MatchString(c.Name) })
	if len(selected) == 0 {
		t.Fatalf("-observed.cases: no name in %s matches %q", observedPath, pattern)
	}
	return selected
}

func newObservedOutcome(outcome lab.Outcome) observedOutcome {
	switch {
	case !outcome.Starts:
		return observedOutcome{}
	case !outcome.Registers:
		return observedOutcome{Starts: true, Registers: new(false)}
	}
	taints := []observedTaint{}
	for _, taint := range outcome.Taints {
		taints = append(taints, observedTaint{Effect: string(taint.Effect), Key: taint.Key, Value: taint.Value})
	}
	return observedOutcome{Starts: true, Labels: outcome.Labels, Taints: taints}
}

func (c *observedCase) invocation() lab.Invocation {
	in := lab.Invocation{Args: c.Args, Env: c.Env, DropIns: map[string][]byte{}}
	encode := func(content string) []byte {
		if c.UTF16 {
			return utf16Bytes(content, binary.LittleEndian)
		}
		return []byte(content)
	}
	if c.Config != nil {
		in.Config = encode(*c.Config)
	}
	for name, content := range c.DropIns {
		in.DropIns[name] = encode(content)
	}
	return in
}

func (c *observedCase) outcome(kubelet string) (observedOutcome, bool) {
	for _, group := range c.Outcomes {
		if slices.Contains(group.Kubelets, kubelet) {
			return group.observedOutcome, true
		}
	}
	return observedOutcome{}, false
}

// record sets one kubelet's outcome. It regroups them all, oldest kubelet
// first, so that the file does not depend on the order of the runs.
func (c *observedCase) record(kubelet string, recorded observedOutcome) {
	var groups []observedGroup
	for _, k := range lab.AllKubelets() {
		outcome, ok := c.outcome(k)
		if k == kubelet {
			outcome = recorded
		} else if !ok {
			continue
		}
		i := slices.IndexFunc(groups, func(g observedGroup) bool { return cmp.Equal(g.observedOutcome, outcome) })
		if i < 0 {
			i = len(groups)
			groups = append(groups, observedGroup{observedOutcome: outcome})
		}
		groups[i].Kubelets = append(groups[i].Kubelets, k)
	}
	c.Outcomes = groups
}

func readObserved(t *testing.T) []*observedCase {
	t.Helper()
	data, err := os.ReadFile(observedPath)
	if err != nil {
		t.Fatal(err)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields() // an update would drop them
	var cases []*observedCase
	if err := decoder.Decode(&cases); err != nil {
		t.Fatalf("%s: %v", observedPath, err)
	}
	return cases
}

// writeObserved writes one case a line, so that a diff shows which ones changed.
func writeObserved(t *testing.T, cases []*observedCase) {
	t.Helper()
	// Indented JSON, unfolded, has a space after each colon and comma.
	unfold := strings.NewReplacer(",\n", ", ", "\n", "")
	var lines []string
	for _, c := range cases {
		data, err := json.MarshalIndent(c, "", "")
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, unfold.Replace(string(data)))
	}
	if err := os.WriteFile(observedPath, []byte("[\n"+strings.Join(lines, ",\n")+"\n]\n"), 0o644); err != nil {
		t.Fatal(err)
	}
}
