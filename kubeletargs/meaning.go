package kubeletargs

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/fault"
	"github.com/nodemark/nodemark/internal/flagtext"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/nodemeta"
)

// meaning is an invocation, taken apart.
type meaning struct {
	name   string
	flags  flags
	layers []*layer
	fields []configField

	labels map[string]string // a label in templates has the empty value here
	taints map[nodemeta.Key]corev1.Taint
	// templates has the whole text of each label whose value is filled in at
	// boot, and opaque that of each whose key is.
	templates map[string]string
	opaque    []string

	faults fault.List
}

func readMeaning(name string, in Invocation) (*meaning, error) {
	fs, flagErr := scanFlags(in)
	layers, layerErr := readLayers(in)
	m := &meaning{
		name: name, flags: fs, layers: layers, fields: findFields(layers),
		labels: map[string]string{}, taints: map[nodemeta.Key]corev1.Taint{}, templates: map[string]string{},
	}
	for _, err := range nodemeta.Errors(errors.Join(flagErr, layerErr)) {
		m.faults.Add(fmt.Errorf("%s %w", name, err))
	}
	for _, f := range m.fields {
		if f.labels {
			m.readLabelsField(f)
		} else {
			m.readTaintsField(f)
		}
	}
	for _, f := range fs {
		switch f.name {
		case labelsFlag:
			for _, item := range splitLabels(flagtext.Unquote(f.value), in.Templated) {
				m.readLabel(item, in.Templated, "--"+f.name, 0)
			}
		case taintsFlag:
			taints, err := nodemeta.ParseTaints(f.value)
			m.addTaints(taints, err, "--"+f.name, 0)
		}
	}
	return m, m.faults.Err()
}

func (m *meaning) source() nodemeta.Source {
	s := nodemeta.Source{Name: m.name}
	if len(m.labels) > 0 {
		s.Spec.Labels = m.labels
	}
	for _, key := range slices.SortedFunc(maps.Keys(m.taints), nodemeta.Key.Compare) {
		if keys.ManagedTaint(key.Name) {
			s.Spec.StartupTaints = append(s.Spec.StartupTaints, m.taints[key])
		} else {
			s.Spec.Taints = append(s.Spec.Taints, m.taints[key])
		}
	}
	return s
}

func (m *meaning) readLabel(item string, templated bool, where string, line int) {
	template := ""
	if templated && hasPlaceholder(item) {
		template = strings.TrimSpace(item)
		key, known := templateKey(item)
		if !known {
			m.opaque = append(m.opaque, template)
			return
		}
		item = key + "="
	}
	labels, err := nodemeta.ParseLabels(item)
	m.blame(err, where, line)
	for key, value := range labels {
		m.labels[key] = value
		if delete(m.templates, key); template != "" {
			m.templates[key] = template
		}
	}
}

func (m *meaning) readLabelsField(f configField) {
	values := document.Items(f.Value)
	for _, pair := range document.Pairs(f.Value) {
		values = append(values, pair.Value)
	}
	if i := slices.IndexFunc(values, func(n *yaml.Node) bool { return !document.IsScalar(n) }); i >= 0 {
		m.refuse(f, values[i], "a value is nested; write each label as key: value")
		return
	}
	for _, item := range f.labelItems() {
		m.readLabel(item, false, f.layer.String(), f.Key.Line)
	}
}

func (m *meaning) readTaintsField(f configField) {
	if !document.IsSequence(f.Value) {
		m.readTaintText(f, f.Value)
	}
	seen := map[nodemeta.Key]string{}
	for _, t := range f.taints() {
		if m.faults.Full() {
			return
		}
		taint := t.taint()
		key := nodemeta.TaintKey(taint)
		switch earlier, repeated := seen[key]; {
		case !document.IsMapping(t.node):
			m.readTaintText(f, t.node)
		case len(t.unknown) > 0:
			m.refuse(f, t.node, fmt.Sprintf("a taint has no field %.80q; use key, value and effect", t.unknown[0].Key.Value))
		case slices.ContainsFunc(taintFields, func(name string) bool { return !document.IsScalar(t.fields[name]) }):
			m.refuse(f, t.node, "a field of the taint is nested; write one plain value")
		case t.has("timeAdded"):
			m.refuse(f, t.node, "only Kubernetes sets timeAdded, and a kubelet will not start with it; leave it out")
		case repeated && earlier != taint.Value:
			m.refuse(f, t.node, fmt.Sprintf("%.400s is given twice, with different values; keep one", key))
		default:
			seen[key] = taint.Value
			var errs []error
			for _, err := range nodemeta.Validate(nodemeta.Spec{StartupTaints: []corev1.Taint{taint}}, nil) {
				err.Field = strings.Replace(err.Field, "startupTaints[0]", taintsField, 1)
				errs = append(errs, &nodemeta.Error{Err: err})
			}
			m.addTaints([]corev1.Taint{taint}, errors.Join(errs...), f.layer.String(), t.node.Line)
		}
	}
}

// readTaintText reads taints that were written in a config as they would be in a flag.
func (m *meaning) readTaintText(f configField, n *yaml.Node) {
	if len(n.Content) > 0 {
		m.refuse(f, n, "this is not a list of taints; write each as - {key: k, value: v, effect: NoSchedule}")
		return
	}
	taints, err := nodemeta.ParseTaints(document.Text(n))
	m.addTaints(taints, err, f.layer.String(), n.Line)
}

func (m *meaning) addTaints(taints []corev1.Taint, err error, where string, line int) {
	m.blame(err, where, line)
	for _, t := range taints {
		m.taints[nodemeta.TaintKey(t)] = t
	}
}

func (m *meaning) refuse(f configField, n *yaml.Node, detail string) {
	m.blame(&nodemeta.Error{Err: field.Invalid(field.NewPath(f.Key.Value), field.OmitValueType{}, detail)}, f.layer.String(), n.Line)
}

// blame gives the errors of nodemeta their place in the invocation.
func (m *meaning) blame(err error, where string, line int) {
	for _, e := range nodemeta.Errors(err) {
		e.Source, e.Line = m.name+" "+where, line
		m.faults.Add(e)
	}
}
