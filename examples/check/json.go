package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
)

// No list or map of these types is ever null.

type jsonReport struct {
	Nodes    []jsonNode    `json:"nodes"`
	Findings []jsonFinding `json:"findings"`
	Ignored  []jsonFinding `json:"ignored"`
	Read     []string      `json:"read"`
	NotRead  []string      `json:"notRead"`
}

type jsonNode struct {
	File       string       `json:"file"`
	Line       int          `json:"line"`
	Launcher   string       `json:"launcher"`
	Kubernetes string       `json:"kubernetes"`
	Guessed    bool         `json:"guessed"`
	Verdict    boot.Verdict `json:"verdict"`
	jsonEntries
	Maybe    jsonEntries   `json:"maybe"`
	Findings []jsonFinding `json:"findings"`
}

type jsonEntries struct {
	Labels map[string]string `json:"labels"`
	// Few launchers give a Node annotations.
	Annotations map[string]string `json:"annotations,omitempty"`
	Taints      []string          `json:"taints"`
}

type jsonFinding struct {
	Code     boot.Code     `json:"code"`
	Severity boot.Severity `json:"severity"`
	File     string        `json:"file"`
	Line     int           `json:"line"`
	Message  string        `json:"message"`
	URL      string        `json:"url"`
}

// writeJSON writes every Node and note, whether or not it is listed.
func writeJSON(w io.Writer, r *result, _ screen) error {
	report := jsonReport{
		Nodes: []jsonNode{}, Findings: jsonFindings(r.Findings), Ignored: jsonFindings(r.ignored),
		Read: append([]string{}, r.Read...), NotRead: append([]string{}, r.notRead()...),
	}
	for _, n := range r.Nodes {
		report.Nodes = append(report.Nodes, jsonNode{
			File: n.File, Line: n.Line, Launcher: n.Launcher, Kubernetes: n.Kubernetes.String(), Guessed: n.Guessed,
			Verdict: n.Verdict, jsonEntries: jsonEntriesOf(n.Spec), Maybe: jsonEntriesOf(n.Maybe), Findings: jsonFindings(n.Findings),
		})
	}
	return encode(w, report)
}

func jsonEntriesOf(s nodemeta.Spec) jsonEntries {
	entries := jsonEntries{map[string]string{}, s.Annotations, taints(s)}
	maps.Copy(entries.Labels, s.Labels)
	return entries
}

func jsonFindings(findings []boot.Finding) []jsonFinding {
	out := make([]jsonFinding, len(findings))
	for i, f := range findings {
		out[i] = jsonFinding{Code: f.Code, Severity: f.Severity, File: f.File, Line: f.Line, Message: f.Message, URL: linkTo(f.Code)}
	}
	return out
}

// encode writes JSON of which no line acts in a terminal or a CI log. That changes no value.
func encode[Document jsonReport | sarifLog](w io.Writer, document Document) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return err
	}
	for line := range strings.Lines(text.String()) {
		if _, err := fmt.Fprintln(w, nodemeta.Printable(strings.TrimSuffix(line, "\n"))); err != nil {
			return err
		}
	}
	return nil
}
