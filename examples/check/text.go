package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
)

var (
	severityStyles = map[boot.Severity]style{boot.Error: red, boot.Warning: yellow, boot.Note: cyan}
	verdictStyles  = map[boot.Verdict]style{boot.Fails: red, boot.Unknown: yellow, boot.Joins: green}
)

// writeText writes the Nodes, the findings and the summary. All text goes through [screen.paint].
func writeText(w io.Writer, r *result, s screen) error {
	var lines []string
	for _, n := range r.listedNodes {
		lines = append(lines, nodeLines(n, s)...)
		lines = append(lines, "")
	}
	excerpts := excerpter{sources: r.sources}
	for _, f := range r.listed() {
		lines = append(lines, findingLine(f, s))
		if !s.isTerminal {
			continue
		}
		for _, e := range excerpts.of(f) {
			lines = append(lines, s.paint(faint, fmt.Sprintf("%6d | %s", e.line, e.before))+s.paint(severityStyles[f.Severity], e.entry)+s.paint(faint, e.after))
		}
	}
	lines = append(lines, s.paint(bold, r.summary()))
	_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
	return err
}

func findingLine(f boot.Finding, s screen) string {
	severity := string(f.Severity) + ":"
	return strings.Join([]string{
		s.paint(bold, placeOf(f.File, f.Line)+":"), s.paint(severityStyles[f.Severity], severity),
		s.paint(plain, messageOf(f)), s.paint(faint, "["+string(f.Code)+"]"),
	}, " ")
}

// placeOf writes a place as the library does, which quotes a name that could pass for something else.
func placeOf(file string, line int) string {
	return strings.TrimSuffix(boot.Finding{File: file, Line: line}.String(), ": : ")
}

func nodeLines(n boot.Node, s screen) []string {
	minor := n.Kubernetes.String()
	if n.Guessed {
		minor += " by a guess"
	}
	title := fmt.Sprintf("Node at %s (%s, Kubernetes %s):", placeOf(n.File, n.Line), n.Launcher, minor)
	lines := []string{s.paint(bold, title) + " " + s.paint(verdictStyles[n.Verdict], string(n.Verdict))}
	for _, entry := range entries(n.Spec) {
		lines = append(lines, s.paint(plain, "  "+entry))
	}
	for _, entry := range entries(n.Maybe) {
		lines = append(lines, s.paint(plain, "  maybe "+entry))
	}
	return lines
}

func entries(s nodemeta.Spec) (all []string) {
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		all = append(all, "label "+key+"="+s.Labels[key])
	}
	// An annotation may hold anything, a secret too.
	for _, key := range slices.Sorted(maps.Keys(s.Annotations)) {
		all = append(all, "annotation "+key)
	}
	for _, taint := range taints(s) {
		all = append(all, "taint "+taint)
	}
	return all
}

func taints(s nodemeta.Spec) []string {
	items := make([]string, len(s.Taints))
	for i, t := range s.Taints {
		items[i] = t.Key + "=" + t.Value + ":" + string(t.Effect)
	}
	return items
}
