package kubeletargs_test

import (
	"encoding/binary"
	"encoding/json"
	"os"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/version"
)

// observation is one line of testdata/kubelets.json, which internal/e2e records
// from real kubelets.
type observation struct {
	Name     string
	Args     []string
	Config   *string
	DropIns  map[string]string
	UTF16    bool
	Env      map[string]string
	Outcomes []outcome
}

type outcome struct {
	Kubelets  []string
	Starts    bool
	Registers *bool
	Labels    map[string]string
	Taints    []corev1.Taint
}

func observations(t testing.TB) []observation {
	t.Helper()
	data, err := os.ReadFile("testdata/kubelets.json")
	if err != nil {
		t.Fatal(err)
	}
	var all []observation
	if err := json.Unmarshal(data, &all); err != nil {
		t.Fatal(err)
	}
	return all
}

func (o observation) invocation() kubeletargs.Invocation {
	in := kubeletargs.Invocation{Args: o.Args, Env: o.Env, DropIns: map[string][]byte{}}
	if o.Config != nil {
		in.Config = o.encode(*o.Config)
	}
	for name, text := range o.DropIns {
		in.DropIns[name] = o.encode(text)
	}
	return in
}

func (o observation) encode(text string) []byte {
	if !o.UTF16 {
		return []byte(text)
	}
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = binary.LittleEndian.AppendUint16(data, unit)
	}
	return data
}

// joins applies the API server's rules, without any code of ours.
func (o outcome) joins() bool {
	if !o.Starts || o.Registers != nil && !*o.Registers || len(metavalidation.ValidateLabels(o.Labels, nil)) > 0 {
		return false
	}
	seen := map[corev1.Taint]bool{}
	for _, t := range o.Taints {
		id := corev1.Taint{Key: t.Key, Effect: t.Effect}
		if t.Effect == "" || seen[id] || len(validation.IsQualifiedName(t.Key))+len(validation.IsValidLabelValue(t.Value)) > 0 {
			return false
		}
		seen[id] = true
	}
	return true
}

func TestPredictAgreesWithRealKubelets(t *testing.T) {
	kubelets := len(version.Known())
	for _, o := range observations(t) {
		t.Run(o.Name, func(t *testing.T) {
			runs := 0
			for _, want := range o.Outcomes {
				for _, kubelet := range want.Kubelets {
					runs++
					got, err := kubeletargs.Predict(o.invocation(), version.MustParse(kubelet))
					if (err == nil) != want.joins() {
						t.Errorf("%s: a Node joins: %t, but Predict's error is: %v", kubelet, want.joins(), err)
					} else if err == nil {
						if diff := cmp.Diff(want.Labels, got.Spec.Labels, cmpopts.EquateEmpty()) + cmp.Diff(want.Taints, got.Spec.Taints, cmpopts.EquateEmpty()); diff != "" {
							t.Errorf("%s (-real +predicted):\n%s", kubelet, diff)
						}
					}
				}
			}
			if runs != kubelets {
				t.Errorf("recorded on %d kubelets, want %d", runs, kubelets)
			}
		})
	}
}
