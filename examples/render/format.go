package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/quote"
	"github.com/nodemark/nodemark/nodemeta"
)

// output is a rendering in one format.
type output struct {
	text       string
	deferred   nodemeta.Spec
	warnings   []nodemeta.Warning
	registered map[nodemeta.Key]carried
}

// carried is an entry of the output, and how it travels: by "flag" or "config".
type carried struct {
	nodemeta.Entry
	route string
}

type format func(*job, *nodemeta.Merged) (*output, error)

var formats = map[string]format{
	"text":         direct(asText),
	"json":         direct(asJSON),
	"shell":        oneLine(quote.JoinShell),
	"powershell":   oneLine(quote.JoinPowerShell),
	"env":          oneLine(func(args []string) (string, error) { return quote.JoinEnvironmentFile("KUBELET_EXTRA_ARGS", args) }),
	"kubeadm":      asKubeadm,
	"nodeadm":      asNodeadm,
	"bottlerocket": asBottlerocket,
	"k3s":          asK3s,
}

// direct makes a format that prints the kubelet's own flags and config.
func direct(text func(*kubeletargs.Result) (string, error)) format {
	return func(j *job, m *nodemeta.Merged) (*output, error) {
		r, err := kubeletargs.Render(j.base, m, j.minor, j.options.Options)
		if err != nil {
			return nil, err
		}
		out := outputOf(r)
		out.text, err = text(r)
		return out, err
	}
}

// outputOf returns all of the output but its text.
func outputOf(r *kubeletargs.Result) *output {
	out := &output{deferred: r.Deferred, warnings: r.Warnings, registered: map[nodemeta.Key]carried{}}
	taintRoute := "config"
	if r.Config == nil || slices.ContainsFunc(r.Args, func(word string) bool { return strings.HasPrefix(word, "--register-with-taints=") }) {
		taintRoute = "flag"
	}
	out.carry(nodemeta.Spec{Labels: r.Labels}, "flag")
	out.carry(nodemeta.Spec{Taints: r.Taints}, taintRoute)
	return out
}

// carry notes that the entries of s are registered, and by which route.
func (out *output) carry(s nodemeta.Spec, route string) {
	add := func(k nodemeta.Key, value string) {
		out.registered[k] = carried{nodemeta.Entry{Key: k, Value: value}, route}
	}
	for name, value := range s.Labels {
		add(nodemeta.Key{Kind: nodemeta.Label, Name: name}, value)
	}
	for _, t := range slices.Concat(s.Taints, s.StartupTaints) {
		add(nodemeta.TaintKey(t), t.Value)
	}
}

func oneLine(join func([]string) (string, error)) format {
	return direct(func(r *kubeletargs.Result) (string, error) {
		line, err := join(r.Args)
		return line + "\n", err
	})
}

func asText(r *kubeletargs.Result) (string, error) {
	var text strings.Builder
	for _, word := range r.Args {
		text.WriteString(word + "\n")
	}
	if r.Config != nil {
		text.WriteString("\n# config\n" + strings.TrimSuffix(string(r.Config), "\n") + "\n")
	}
	if deferred := deferredText(r.Deferred); deferred != "" {
		text.WriteString("\n" + deferred)
	}
	return text.String(), nil
}

func deferredText(s nodemeta.Spec) string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		fmt.Fprintf(&text, "deferred: label %s=%s\n", key, s.Labels[key])
	}
	for _, key := range slices.Sorted(maps.Keys(s.Annotations)) {
		fmt.Fprintf(&text, "deferred: annotation %s=%q\n", key, s.Annotations[key])
	}
	return printableLines(text.String())
}

func asJSON(r *kubeletargs.Result) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(struct {
		Args     []string           `json:"args"`
		Config   string             `json:"config"`
		Deferred nodemeta.Spec      `json:"deferred"`
		Warnings []nodemeta.Warning `json:"warnings"`
	}{append([]string{}, r.Args...), string(r.Config), r.Deferred, append([]nodemeta.Warning{}, r.Warnings...)})
	return printableLines(text.String()), err
}
