package main

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
)

// explain returns a table of each entry, where it came from and how it travels.
func explain(j *job, m *nodemeta.Merged, out *output) (string, error) {
	base, err := baseOf(j, nil)
	if err != nil {
		// The job has succeeded, so the faults are in entries that the sources overrule.
		base, err = baseOf(j, namedKeys(m))
	}
	if err != nil {
		return "", err
	}
	m, err = m.Over(base)
	if err != nil {
		return "", err
	}
	// The node boots with what the other sources say, and the sync then changes it.
	atBoot, _ := m.WithoutSyncOnly()
	booted := map[nodemeta.Key]nodemeta.Entry{}
	for _, e := range atBoot.Entries() {
		booted[e.Key] = e
	}

	rows := [][4]string{{"ENTRY", "SOURCE", "OVERRODE", "GOES BY"}}
	row := func(e nodemeta.Entry, route string) {
		var overrode []string
		for _, earlier := range e.Overrode {
			overrode = append(overrode, strconv.Quote(earlier.Value)+" of "+earlier.Origin())
		}
		rows = append(rows, [4]string{e.String(), e.Origin(), cmp.Or(strings.Join(overrode, ", "), "-"), route})
	}
	for _, e := range m.Entries() {
		early, boots := booted[e.Key]
		_, registered := out.registered[e.Key]
		delete(booted, e.Key)
		switch {
		case boots && early.Value == e.Value:
			row(e, out.route(e.Key))
		case boots && registered:
			row(e, fmt.Sprintf("sync (%q by %s until then)", early.Value, out.route(e.Key)))
		default:
			row(e, "sync")
		}
	}
	for e := range atBoot.All() {
		_, registered := out.registered[e.Key]
		if e, removed := booted[e.Key]; removed && registered {
			row(e, out.route(e.Key)+" (until the sync removes it)")
		}
	}
	return printableLines(align(rows)), nil
}

// align pads the cells of each column to one width. A very wide cell does not widen its
// column, or else the table would grow with the product of its rows and that cell.
func align(rows [][4]string) string {
	const widest = 120
	var widths [3]int
	for _, row := range rows {
		for i := range widths {
			if width := utf8.RuneCountInString(row[i]); width <= widest {
				widths[i] = max(widths[i], width)
			}
		}
	}
	var table strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&table, "%-*s  %-*s  %-*s  %s\n", widths[0], row[0], widths[1], row[1], widths[2], row[2], row[3])
	}
	return table.String()
}

// namedKeys returns the keys that the sources set or remove for the Node's registration.
func namedKeys(m *nodemeta.Merged) []nodemeta.Key {
	atBoot, _ := m.WithoutSyncOnly()
	keys := atBoot.Keys()
	for e := range atBoot.Removals() {
		keys = append(keys, e.Key)
	}
	return keys
}

// baseOf returns what the job keeps of its base, less some keys, as a source.
func baseOf(j *job, without []nodemeta.Key) (nodemeta.Source, error) {
	hasFiles := j.name == "edit" || len(j.before)+len(j.after) > 0
	if !hasFiles && len(without) == 0 && !j.options.KeepRegistered {
		return kubeletargs.Import("base", j.base)
	}
	// Whatever the launcher, that is what the job gives for sources that set nothing.
	bare := *j
	bare.options.Defer, bare.options.Gate, bare.options.AlwaysGate = true, corev1.Taint{}, false
	none, err := nodemeta.Merge(nodemeta.Source{Name: "overruled", Remove: without})
	var out *output
	if err == nil {
		out, err = j.format(&bare, none)
	}
	if err != nil {
		return nodemeta.Source{}, err
	}
	base := nodemeta.Source{Name: "base", Spec: nodemeta.Spec{Labels: map[string]string{}}}
	maps.Copy(base.Spec.Labels, out.deferred.Labels)
	for _, c := range out.registered {
		switch {
		case c.Key.Kind == nodemeta.Label:
			base.Spec.Labels[c.Key.Name] = c.Value
		case len(nodemeta.Validate(nodemeta.Spec{Taints: []corev1.Taint{c.Taint()}}, nil)) == 0:
			base.Spec.Taints = append(base.Spec.Taints, c.Taint())
		case len(nodemeta.Validate(nodemeta.Spec{StartupTaints: []corev1.Taint{c.Taint()}}, nil)) == 0:
			base.Spec.StartupTaints = append(base.Spec.StartupTaints, c.Taint())
		}
	}
	return base, nil
}

// route says how an entry of the sources that a node boots with reaches its Node.
func (out *output) route(k nodemeta.Key) string {
	_, deferred := out.deferred.Labels[k.Name]
	if k.Kind == nodemeta.Annotation || k.Kind == nodemeta.Label && deferred {
		return "deferred"
	}
	// What is left is the cloud provider's taint, which the kubelet adds by itself.
	return cmp.Or(out.registered[k].route, "kubelet")
}
