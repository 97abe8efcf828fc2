package pool

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/autoscaler"
)

// hints are what the Cluster Autoscaler is told of the Nodes of an empty pool.
type hints struct {
	labels, taints []hint
	// isOnlySource says that the autoscaler learns of the pool's taints from nothing else.
	isOnlySource bool
}

// A hint is a label with its value, or a taint's key with "value:Effect".
type hint struct {
	name, value string
	at          text.Place
}

// A TagRole says what else tells the autoscaler of a pool.
type TagRole int

const (
	// OnlyTags means that a taint which no tag has is unknown to it.
	OnlyTags TagRole = iota
	// ExtraTags means that it learns of the pool's entries in another way too.
	ExtraTags
)

// TagPrefix starts the name of each tag that is for the autoscaler.
const TagPrefix = "k8s.io/cluster-autoscaler/node-template/"

// ReadTags takes the autoscaler's hints from the tags of an Auto Scaling group.
func (p *Pool) ReadTags(tags []Value, role TagRole) {
	for _, tag := range tags {
		if name, ok := strings.CutPrefix(tag.Name(), TagPrefix+"label/"); ok {
			p.hints.labels = append(p.hints.labels, hint{name, tag.String(), tag.Place()})
			p.Use(tag)
		} else if name, ok := strings.CutPrefix(tag.Name(), TagPrefix+"taint/"); ok {
			p.hints.taints = append(p.hints.taints, hint{name, tag.String(), tag.Place()})
			p.Use(tag)
		}
	}
	p.hints.isOnlySource = role == OnlyTags
}

// ReadCapacity takes the autoscaler's hints from the annotations of a MachineDeployment or a MachineSet.
func (p *Pool) ReadCapacity(annotations Value) {
	labels, taints := annotations.Get(autoscaler.ClusterAPILabels), annotations.Get(autoscaler.ClusterAPITaints)
	p.Use(labels, taints)
	for item := range syntax.Items(labels.Text(), true) {
		name, value := syntax.CutLabel(item.String())
		p.hints.labels = append(p.hints.labels, hint{name, value, item.Place()})
	}
	for item := range syntax.Items(taints.Text(), true) {
		t := syntax.CutTaint(item.String())
		p.hints.taints = append(p.hints.taints, hint{t.Key, hintOf(t), item.Place()})
	}
}

func hintOf(t corev1.Taint) string { return t.Value + ":" + string(t.Effect) }

func (h hint) isOpen() bool { return placeholder.In(h.name) || placeholder.In(h.value) }

func (h hint) warn(cause, remedy string) finding.Finding {
	return finding.Warn(finding.AutoscalerHint, h.at, cause, remedy)
}

// compare returns a warning for each hint that disagrees with a Node. Unless isWhole is set, the
// Node may have more than spec.
func (h hints) compare(spec nodemeta.Spec, isWhole bool) []finding.Finding {
	if len(h.labels)+len(h.taints) == 0 {
		return nil
	}
	return append(h.compareLabels(spec.Labels), h.compareTaints(spec.Taints, isWhole)...)
}

// compareLabels lets a hint name a label that the pool lacks, since clouds and drivers add their own.
func (h hints) compareLabels(labels map[string]string) (warnings []finding.Finding) {
	hinted := map[string]bool{}
	for _, each := range h.labels {
		hinted[each.name] = true
	}
	var unhinted []string
	for name := range labels {
		if !hinted[name] {
			unhinted = append(unhinted, name)
		}
	}
	slices.Sort(unhinted)
	for _, each := range h.labels {
		value, has := labels[each.name]
		switch {
		case each.isOpen():
		case has && value != each.value:
			cause := fmt.Sprintf("the autoscaler is told that label %s is %.80q, and the pool's Nodes have %q", each.name, each.value, value)
			warnings = append(warnings, each.warn(cause, "make the two agree"))
		case !has:
			if meant := meantName(each.name, unhinted); meant != "" {
				cause := fmt.Sprintf("the autoscaler is told of label %.400s, which the pool's Nodes lack", each.name)
				warnings = append(warnings, each.warn(cause, "name "+meant))
			}
		}
	}
	return warnings
}

func (h hints) compareTaints(taints []corev1.Taint, isWhole bool) (warnings []finding.Finding) {
	onNode, wanted := hintsByKey(taints), hintsByKey(lastingTaints(taints))
	var unhinted []string
	hinted := map[string]bool{}
	for _, each := range h.taints {
		hinted[each.name] = true
	}
	for _, t := range taints {
		if len(wanted[t.Key]) > 0 && !hinted[t.Key] {
			hinted[t.Key] = true
			unhinted = append(unhinted, t.Key)
		}
	}
	for _, each := range h.taints {
		told := fmt.Sprintf("the autoscaler is told of taint %.400s", each.name)
		switch {
		case each.isOpen():
			unhinted = nil
		case slices.Contains(wanted[each.name], each.value):
		case len(wanted[each.name]) > 0:
			cause := fmt.Sprintf("%s as %.80q, and the pool's Nodes have %q", told, each.value, wanted[each.name][0])
			warnings = append(warnings, each.warn(cause, "make the two agree"))
		case len(onNode[each.name]) > 0:
			cause := told + ", which is removed after boot, so only a pod that tolerates it makes the pool grow from zero"
			warnings = append(warnings, each.warn(cause, "leave it out"))
		case isWhole:
			remedy := "leave it out, or give the pool that taint"
			if meant := meantName(each.name, unhinted); meant != "" {
				remedy = "name " + meant
				unhinted = slices.DeleteFunc(unhinted, func(name string) bool { return name == meant })
			}
			warnings = append(warnings, each.warn(told+", which the pool's Nodes lack", remedy))
		}
	}
	if h.isOnlySource && len(unhinted) > 0 {
		first := slices.Concat(h.taints, h.labels)[0]
		cause := "the autoscaler is not told of taint " + unhinted[0] + ", so it may grow the pool from zero for pods that cannot run there"
		warnings = append(warnings, first.warn(cause, fmt.Sprintf("add a tag for it with the value %q", wanted[unhinted[0]][0])))
	}
	return warnings
}

// lastingTaints returns those that stay on a Node after it has started, as package autoscaler judges that.
func lastingTaints(taints []corev1.Taint) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(taints), func(t corev1.Taint) bool {
		annotations, err := autoscaler.ClusterAPIAnnotations(nodemeta.Spec{Taints: []corev1.Taint{t}})
		return err != nil || annotations[autoscaler.ClusterAPITaints] == ""
	})
}

func hintsByKey(taints []corev1.Taint) map[string][]string {
	values := map[string][]string{}
	for _, t := range taints {
		values[t.Key] = append(values[t.Key], hintOf(t))
	}
	return values
}

// meantName returns the one of some names that a hint's name is a slip for, or "".
func meantName(name string, names []string) string {
	const mostCompared = 32
	names = names[:min(len(names), mostCompared)]
	for _, each := range names {
		if strings.HasSuffix(name, "/"+each) || strings.HasSuffix(each, "/"+name) {
			return each
		}
	}
	if len(names) == 0 {
		return ""
	}
	return syntax.Closest(name, names)
}
