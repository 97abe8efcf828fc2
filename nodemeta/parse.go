package nodemeta

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/flagtext"
)

// ParseLabels reads labels written as key=value. Each item may be a comma list.
// Empty items, spaces round the parts and quotes round a whole list are ignored,
// and a key alone has the empty value. A key given twice is an error.
func ParseLabels(items ...string) (map[string]string, error) {
	b, p := newBuilder(""), field.NewPath(Label.field())
	b.source.Spec.Labels = map[string]string{}
	for _, list := range items {
		b.addLabelList(list, 0, p)
	}
	if err := b.err(); err != nil {
		return nil, err
	}
	return b.source.Spec.Labels, nil
}

// ParseTaints reads taints written as key=value:Effect or key:Effect, in their
// order. Lists are read as in [ParseLabels]. A key and effect given twice is an
// error. The result is fit for StartupTaints; [Validate] says whether it is also
// fit for Taints.
func ParseTaints(items ...string) ([]corev1.Taint, error) {
	b, p, n := newBuilder(""), field.NewPath(Taint.field()), 0
	for _, list := range items {
		for text := range flagtext.Items(list) {
			b.addTaintText(text, true, 0, p.Index(n))
			n++
		}
	}
	if err := b.err(); err != nil {
		return nil, err
	}
	return b.source.Spec.StartupTaints, nil
}

func (b *builder) addLabelList(list string, line int, p *field.Path) {
	for text := range flagtext.Items(list) {
		key, value := flagtext.CutPair(text)
		b.addPair(Label, key, value, line, p)
	}
}

func (b *builder) addTaintText(text string, startup bool, line int, p *field.Path) {
	if b.full() {
		return
	}
	if fault := taintFormFault(text); fault != "" {
		b.fail(line, invalid(p, text, fault))
		return
	}
	b.addTaint(cutTaint(text), startup, line, p)
}
