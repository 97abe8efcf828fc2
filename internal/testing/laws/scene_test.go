package laws

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// scene is what one edit is given, besides its file.
type scene struct {
	*dice
	minor   string
	version version.Minor
	options kubeletargs.Options
	sources []string
	merged  *nodemeta.Merged
	// condition is the value that the conditions of a template have when it is filled in.
	condition bool

	// The oracle's own account of the sources.
	set, deferred entries
	removed       []string
	startup       []string
	// manyLabels and manyTaints say that they have more than Cluster API has room for.
	manyLabels, manyTaints bool
}

const (
	gate = "example.com/gate"
	// bulkPrefix starts the keys that are there to take up room. They sort after all others.
	bulkPrefix = "zz.example.com/"
)

func drawScene(t *testing.T, d *dice) *scene {
	s := &scene{dice: d, minor: pick(d, "1.34", "1.30", "1.22"), set: entries{}, deferred: entries{}}
	s.version = version.MustParse(s.minor)
	o := &s.options
	o.Defer, o.KeepRegistered, o.Templated, o.Windows = d.flip(), d.roll(3) == 2, d.flip(), d.rarely()
	o.ReplaceTaints = d.rarely()
	d.labels, d.placeholders = labelKeys, o.Templated
	if d.rarely() {
		o.AllowLabels, d.labels = []string{restricted}, append(slices.Clip(labelKeys), restricted)
	}

	s.sources = []string{s.drawSource()}
	if d.rarely() {
		s.sources = append(s.sources, s.drawBulk())
	}
	syncOnly := o.Defer && d.rarely()
	if syncOnly {
		s.sources = append(s.sources, "syncOnly: true\nlabels: {a: live}\ntaints: [live:NoExecute]\nremove: {labels: [b]}")
	}
	if o.Defer && d.flip() {
		o.Gate, o.AlwaysGate = corev1.Taint{Key: gate, Effect: corev1.TaintEffectNoSchedule}, d.rarely()
		if o.AlwaysGate || syncOnly || len(s.deferred) > 0 {
			s.set[gate+":NoSchedule"], s.startup = "", append(s.startup, gate+":NoSchedule")
		}
	}
	s.merged = check.Merged(t, s.sources...)
	return s
}

// drawSource returns a source that sets and removes some of the keys that a base may have.
func (s *scene) drawSource() string {
	wanted := labelKeys
	if s.options.Defer || s.options.AllowLabels != nil {
		wanted = append(slices.Clip(labelKeys), restricted)
	}
	var labels, taints, startup, removedLabels, removedTaints []string
	for _, key := range slices.Concat(s.some(wanted), s.some(taintKeys)) {
		value, isTaint := s.value(), strings.Contains(key, ":")
		if key == cloudTaint {
			value = "true"
		}
		switch remove := s.roll(3) == 2; {
		case remove && isTaint:
			s.removed, removedTaints = append(s.removed, key), append(removedTaints, key)
		case remove:
			s.removed, removedLabels = append(s.removed, key), append(removedLabels, key)
		case key == restricted && s.options.AllowLabels == nil:
			s.deferred[key], labels = value, append(labels, fmt.Sprintf("%s: %q", key, value))
		case !isTaint:
			s.set[key], labels = value, append(labels, fmt.Sprintf("%s: %q", key, value))
		case key == cloudTaint || s.rarely():
			s.set[key], s.startup, startup = value, append(s.startup, key), append(startup, strings.Replace(key, ":", "="+value+":", 1))
		default:
			s.set[key], taints = value, append(taints, strings.Replace(key, ":", "="+value+":", 1))
		}
	}
	join := func(items []string) string { return strings.Join(items, ", ") }
	return fmt.Sprintf("labels: {%s}\ntaints: [%s]\nstartupTaints: [%s]\nremove: {labels: [%s], taints: [%s]}",
		join(labels), join(taints), join(startup), join(removedLabels), join(removedTaints))
}

// drawBulk returns a source with about as many labels or taints as Cluster API has room for.
func (s *scene) drawBulk() string {
	var items []string
	if s.rarely() {
		s.manyTaints = true
		for i := range 96 + s.roll(6) {
			key := fmt.Sprint("w", i, ":NoSchedule")
			s.set[key], items = "", append(items, key)
		}
		return "taints: " + strings.Join(items, ",")
	}
	s.manyLabels = true
	for i := range 12 + s.roll(4) {
		key, value := fmt.Sprint(bulkPrefix, i), strings.Repeat("v", 56)
		s.set[key], items = value, append(items, key+"="+value)
	}
	return "labels: " + strings.Join(items, ",")
}

// pastLimits returns the refusals that are right where Cluster API's limits hold.
func (s *scene) pastLimits() (refusals []refusal) {
	if s.manyLabels && !s.options.Defer || s.manyTaints {
		refusals = append(refusals, longValue)
	}
	if s.manyTaints {
		refusals = append(refusals, longList)
	}
	return refusals
}
