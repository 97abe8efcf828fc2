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
	// miscased is true if that is only for the case of its name.
	miscased bool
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
				case pair.Key.Value != taintsField:
					f.miscased = true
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

func (f configField) String() string { return f.layer.at(f.Key.Line) }

// configTaint is one item of registerWithTaints.
type configTaint struct {
	corev1.Taint // with the text as typed, and no TimeAdded
	node         *yaml.Node
	timeAdded    bool
	// mistyped and unknown name the fields that are not strings and not known.
	mistyped, unknown []string
}

func (f configField) taints() []configTaint {
	var taints []configTaint
	for _, item := range document.Items(f.Value) {
		t := configTaint{node: item}
		for _, pair := range document.Pairs(item) {
			name, text := pair.Key.Value, document.Text(pair.Value)
			switch name {
			case "key":
				t.Key = text
			case "value":
				t.Value = text
			case "effect":
				t.Effect = corev1.TaintEffect(text)
			case "timeAdded":
				t.timeAdded = !document.IsNull(pair.Value)
				continue
			default:
				t.unknown = append(t.unknown, name)
				continue
			}
			t.mistyped = slices.DeleteFunc(t.mistyped, func(earlier string) bool { return earlier == name })
			if !document.IsString(pair.Value) {
				t.mistyped = append(t.mistyped, name)
			}
		}
		taints = append(taints, t)
	}
	return taints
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
