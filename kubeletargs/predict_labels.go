package kubeletargs

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/flagtext"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// labels returns what the uses of --node-labels add up to. The kubelet's own
// parser would bring cobra and pflag into every importer's binary, so only
// FuzzLabelsFlag uses it, to hold this to it.
func (p *prediction) labels(fields []configField, templated bool) map[string]string {
	const where = "--" + labelsFlag
	for _, f := range fields {
		if f.labels {
			for _, item := range f.labelItems() {
				key, value := flagtext.CutPair(item)
				p.dropLabel(key, value, f.layer.String(), f.Key.Line, f.ignored)
			}
		}
	}

	labels, templates := map[string]string{}, map[string]bool{}
	for _, f := range p.flags {
		if f.name != labelsFlag {
			continue
		}
		for _, item := range splitLabels(f.value, templated) {
			if item == "" {
				continue
			}
			key, value := flagtext.CutPair(item)
			isTemplate := templated && hasPlaceholder(item)
			if isTemplate {
				p.unresolved = append(p.unresolved, strings.TrimSpace(item))
				if _, known := templateKey(item); !known {
					continue
				}
			}
			if old, ok := labels[key]; ok {
				p.dropLabel(key, old, where, 0, fmt.Sprintf("the later %s=%s replaces it", key, value))
			}
			labels[key], templates[key] = value, isTemplate
		}
	}

	// A placeholder's value cannot be judged, but its key can.
	judged := maps.Clone(labels)
	for key, isTemplate := range templates {
		if isTemplate {
			judged[key] = ""
			delete(labels, key)
		}
	}
	p.checkLabels(judged, where)
	return labels
}

func (p *prediction) dropLabel(key, value, source string, line int, reason string) {
	p.dropped = append(p.dropped, Loss{
		nodemeta.Entry{Key: nodemeta.Key{Kind: nodemeta.Label, Name: key}, Value: value, Source: source, Line: line}, reason})
}

func (p *prediction) checkLabels(labels map[string]string, where string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if !mayLabel(key, p.minor) {
			p.refuse(where, field.Forbidden(field.NewPath("labels").Key(key), restrictedDetail(p.minor)+"; leave it out, and apply it with nodesync"))
		}
	}
	outcome := "the kubelet runs, but the API server refuses its Node"
	if p.minor.Supports(version.LabelSyntaxCheck) {
		outcome = "the kubelet will not start"
	}
	for _, err := range nodemeta.Validate(nodemeta.Spec{Labels: labels}, nil) {
		if err.Type == field.ErrorTypeForbidden {
			continue
		}
		if strings.ContainsAny(err.Field+fmt.Sprint(err.BadValue), `"'`) {
			err.Detail = "literal quotes reach the kubelet, since no shell strips them; leave them out"
		}
		err.Detail += " (" + outcome + ")"
		p.refuse(where, err)
	}
}

func (p *prediction) refuse(where string, err *field.Error) {
	p.faults.Add(&nodemeta.Error{Source: where, Err: err})
}
