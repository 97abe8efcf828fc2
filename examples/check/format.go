package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
)

var formats = map[string]func(io.Writer, *boot.Report) error{"text": writeText, "json": writeJSON, "github": writeGitHub}

// hints names the flag of this command that bears on a code. The library's messages name none.
var hints = map[boot.Code]string{boot.Unresolved: " (-var fills in a placeholder)"}

// allFindings returns the findings of the report and its Nodes by place, each once.
func allFindings(report *boot.Report) []boot.Finding {
	all := slices.Clone(report.Findings)
	for _, n := range report.Nodes {
		all = append(all, n.Findings...)
	}
	slices.SortFunc(all, func(a, b boot.Finding) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Severity, b.Severity), strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(all)
}

func taints(s nodemeta.Spec) []string {
	items := make([]string, len(s.Taints))
	for i, t := range s.Taints {
		items[i] = t.Key + "=" + t.Value + ":" + string(t.Effect)
	}
	return items
}

func writeText(w io.Writer, report *boot.Report) error {
	var lines []string
	for _, f := range allFindings(report) {
		lines = append(lines, f.String()+hints[f.Code])
	}
	for _, n := range report.Nodes {
		if len(lines) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, fmt.Sprintf("Node at %s:%d (%s, Kubernetes %s): %s", n.File, n.Line, n.Launcher, n.Kubernetes, n.Verdict))
		lines = append(lines, entryLines("  ", n.Spec)...)
		lines = append(lines, entryLines("  maybe ", n.Maybe)...)
	}
	if len(lines) == 0 {
		lines = append(lines, "No Node, and no mention of node labels or taints.")
	}
	return writeLines(w, lines)
}

func entryLines(prefix string, s nodemeta.Spec) (lines []string) {
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		lines = append(lines, prefix+"label "+key+"="+s.Labels[key])
	}
	// An annotation may hold anything, a secret too.
	for _, key := range slices.Sorted(maps.Keys(s.Annotations)) {
		lines = append(lines, prefix+"annotation "+key)
	}
	for _, taint := range taints(s) {
		lines = append(lines, prefix+"taint "+taint)
	}
	return lines
}

// writeLines keeps a file's name, or any other text of the input, from starting a line
// of its own, steering a terminal or acting in a CI log.
func writeLines(w io.Writer, lines []string) error {
	for _, line := range lines {
		if _, err := fmt.Fprintln(w, nodemeta.Printable(line)); err != nil {
			return err
		}
	}
	return nil
}

type jsonNode struct {
	File       string       `json:"file"`
	Line       int          `json:"line"`
	Launcher   string       `json:"launcher"`
	Kubernetes string       `json:"kubernetes"`
	Verdict    boot.Verdict `json:"verdict"`
	jsonEntries
	Maybe    jsonEntries   `json:"maybe"`
	Findings []jsonFinding `json:"findings"`
}

type jsonEntries struct {
	Labels map[string]string `json:"labels"`
	// Only Talos gives a Node annotations.
	Annotations map[string]string `json:"annotations,omitempty"`
	Taints      []string          `json:"taints"`
}

func entriesOf(s nodemeta.Spec) jsonEntries {
	entries := jsonEntries{map[string]string{}, s.Annotations, taints(s)}
	maps.Copy(entries.Labels, s.Labels)
	return entries
}

type jsonFinding struct {
	Code     boot.Code     `json:"code"`
	Severity boot.Severity `json:"severity"`
	File     string        `json:"file"`
	Line     int           `json:"line"`
	Message  string        `json:"message"`
}

// writeJSON never writes null for an empty list or map.
func writeJSON(w io.Writer, report *boot.Report) error {
	convert := func(findings []boot.Finding) []jsonFinding {
		out := make([]jsonFinding, len(findings))
		for i, f := range findings {
			out[i] = jsonFinding{Code: f.Code, Severity: f.Severity, File: f.File, Line: f.Line, Message: f.Message}
		}
		return out
	}
	out := struct {
		Nodes    []jsonNode    `json:"nodes"`
		Findings []jsonFinding `json:"findings"`
		Read     []string      `json:"read"`
	}{make([]jsonNode, len(report.Nodes)), convert(report.Findings), append([]string{}, report.Read...)}
	for i, n := range report.Nodes {
		out.Nodes[i] = jsonNode{n.File, n.Line, n.Launcher, n.Kubernetes.String(), n.Verdict, entriesOf(n.Spec), entriesOf(n.Maybe), convert(n.Findings)}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(out); err != nil {
		return err
	}
	return writeLines(w, strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n"))
}

// writeGitHub writes workflow commands, which GitHub shows beside the lines of a pull request.
func writeGitHub(w io.Writer, report *boot.Report) error {
	escapes := []string{"%", "%25", "\r", "%0D", "\n", "%0A"}
	message, property := strings.NewReplacer(escapes...), strings.NewReplacer(append(escapes, ":", "%3A", ",", "%2C")...)
	for _, f := range allFindings(report) {
		level := string(f.Severity)
		if f.Severity == boot.Note {
			level = "notice"
		}
		rest := fmt.Sprintf("file=%s,line=%d,title=%s::%s", property.Replace(f.File), f.Line, f.Code, message.Replace(f.Message+hints[f.Code]))
		if _, err := fmt.Fprintf(w, "::%s %s\n", level, nodemeta.Printable(rest)); err != nil {
			return err
		}
	}
	return nil
}
