package nodeadm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
)

// Values are spec.kubelet as Go values, in the types of nodeadm's own API.
type Values struct {
	Config map[string]runtime.RawExtension `json:"config,omitempty"`
	Flags  []string                        `json:"flags,omitempty"`
}

// Render edits a NodeConfig that has only the values, and returns them as they then are.
func (v Values) Render(request launcher.Request) (Values, *launcher.Edited, error) {
	file, err := v.nodeConfig(request.NameOfBase())
	if err := cmp.Or(err, request.CheckUTF8("flags", v.Flags)); err != nil {
		return Values{}, nil, err
	}
	edited, err := launcher.EditValues(Launcher{}, file, request)
	if err != nil {
		return Values{}, nil, err
	}
	written := edited.Reading.(*reading).own.Configs[0]
	out := Values{Config: map[string]runtime.RawExtension{}}
	for _, item := range written.Flags {
		out.Flags = append(out.Flags, document.Text(item))
	}
	for _, pair := range document.Pairs(written.Kubelet) {
		field := v.Config[pair.Key.Value]
		if pair.Key.Value == syntax.TaintsField {
			field = runtime.RawExtension{Raw: taintsAsJSON(pair.Value)}
		}
		out.Config[pair.Key.Value] = *field.DeepCopy()
	}
	return out, edited, nil
}

func (v Values) nodeConfig(name string) ([]byte, error) {
	for _, key := range slices.Sorted(maps.Keys(v.Config)) {
		// The error of the encoder would quote a character of the value, and not name its key.
		if _, err := json.Marshal(v.Config[key]); err != nil {
			cause := fmt.Sprintf("the value of %.80q in the config is not JSON", key)
			return nil, edge.Err(finding.Fault(text.Place{File: name}, cause, "put a string in double quotes"))
		}
	}
	return json.Marshal(struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Spec       map[string]Values `json:"spec"`
	}{APIVersion, Kind, map[string]Values{"kubelet": v}})
}

// taintsAsJSON returns a list that an edit has written.
func taintsAsJSON(list *yaml.Node) []byte {
	taints := []corev1.Taint{}
	for _, item := range document.Items(list) {
		field := func(name string) string { return document.Text(document.Get(item, name)) }
		taints = append(taints, corev1.Taint{Key: field("key"), Value: field("value"), Effect: corev1.TaintEffect(field("effect"))})
	}
	data, _ := json.Marshal(taints) // Taints always marshal.
	return data
}
