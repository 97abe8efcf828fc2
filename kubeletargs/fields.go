package kubeletargs

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/document"
)

// configField is a field of a layer in which someone listed taints or labels.
type configField struct {
	layer *layer
	doc   int
	document.Pair
	labels bool
	// ignored is why a kubelet does not read the field, or "".
	ignored string
}

// findFields returns the fields that are ignored, then the others in the order
// in which they replace each other.
func findFields(layers []*layer) []configField {
	var ignored, read []configField
	for _, l := range layers {
		for doc, root := range l.docs {
			for _, pair := range document.Pairs(root) {
				f := configField{layer: l, doc: doc, Pair: pair, labels: strings.EqualFold(pair.Key.Value, labelsField)}
				switch {
				case f.labels:
					f.ignored = "the kubelet's config has no field for labels; use --" + labelsFlag
				case !strings.EqualFold(pair.Key.Value, taintsField):
					continue
				case l.skipped():
					f.ignored = "the kubelet skips a drop-in whose name does not end in .conf"
				case doc > 0:
					f.ignored = "the kubelet reads only the first document of a file"
				case f.miscased() && !l.dropIn:
					f.ignored = fmt.Sprintf("the kubelet ignores %s; the field is spelt %s", pair.Key.Value, taintsField)
				default:
					read = append(read, f)
					continue
				}
				ignored = append(ignored, f)
			}
		}
	}
	return append(ignored, read...)
}

// miscased reports whether the field's name is in another case than the API's.
// That matters in the config, but a kubelet decodes drop-ins without regard to it.
func (f configField) miscased() bool { return f.Key.Value != taintsField }

func (f configField) String() string { return f.layer.at(f.Key.Line) }

var taintFields = []string{"key", "value", "effect"}

// configTaint is one item of registerWithTaints.
type configTaint struct {
	node    *yaml.Node
	fields  map[string]*yaml.Node
	unknown []document.Pair
}

func (f configField) taints() []configTaint {
	known := append([]string{"timeAdded"}, taintFields...)
	var taints []configTaint
	for _, item := range document.Items(f.Value) {
		t := configTaint{node: item, fields: map[string]*yaml.Node{}}
		for _, pair := range document.Pairs(item) {
			if i := slices.IndexFunc(known, func(name string) bool {
				return name == pair.Key.Value || f.layer.dropIn && strings.EqualFold(name, pair.Key.Value)
			}); i >= 0 {
				t.fields[known[i]] = pair.Value
			} else {
				t.unknown = append(t.unknown, pair)
			}
		}
		taints = append(taints, t)
	}
	return taints
}

func (t configTaint) has(name string) bool { return !document.IsNull(t.fields[name]) }

// taint returns the text as it was typed, and no TimeAdded.
func (t configTaint) taint() corev1.Taint {
	return corev1.Taint{
		Key:    document.Text(t.fields["key"]),
		Value:  document.Text(t.fields["value"]),
		Effect: corev1.TaintEffect(document.Text(t.fields["effect"])),
	}
}

// labelItems returns the key=value items of a field of labels, whether it is a
// map, a list or a comma list.
func (f configField) labelItems() []string {
	var items []string
	for _, pair := range document.Pairs(f.Value) {
		items = append(items, pair.Key.Value+"="+document.Text(pair.Value))
	}
	for _, n := range append(document.Items(f.Value), f.Value) {
		if text := document.Text(n); text != "" {
			items = append(items, strings.Split(text, ",")...)
		}
	}
	return items
}
