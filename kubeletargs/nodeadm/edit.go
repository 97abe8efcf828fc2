package nodeadm

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/flagtext"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// Edit returns the user data with the labels and taints of m. Empty user data
// gives a new NodeConfig. The Result is that of [kubeletargs.Render] over what
// [Read] finds, so what the user data had is the lowest source.
//
// Everything ends up in the last NodeConfig: labels in one flag, and taints in
// spec.kubelet.config, or in a flag if the minor ignores them there. Other
// flags, fields, comments and MIME parts stay as they are.
func Edit(userData []byte, m *nodemeta.Merged, v version.Minor, o kubeletargs.Options) ([]byte, *kubeletargs.Result, error) {
	if len(bytes.TrimSpace(userData)) == 0 {
		userData = []byte("apiVersion: " + apiVersion + "\nkind: " + kind + "\n")
	}
	configs, err := findConfigs(userData)
	if err != nil {
		return nil, nil, fmt.Errorf("user data: %w", err)
	}
	base, err := combine(configs)
	if err != nil {
		return nil, nil, err
	}
	r, err := kubeletargs.Render(base, m, v, o)
	if err != nil {
		return nil, nil, err
	}
	rendered, err := document.Parse(r.Config)
	if err != nil {
		return nil, nil, err
	}

	ours, others := partition(r.Args)
	e := editor{config: rendered[0], ours: ours, taints: document.Get(rendered[0], taintsField)}
	var out []byte
	done := 0
	for i, c := range configs {
		text, err := e.edit(c, userData[c.start:c.end], i == len(configs)-1)
		if err != nil {
			return nil, nil, fmt.Errorf("NodeConfig %d: %w", i+1, err)
		}
		out, done = append(append(out, userData[done:c.start]...), text...), c.end
	}
	out = append(out, userData[done:]...)

	if again, err := Read(out); err != nil || !slices.Equal(again.Args, append(others, ours...)) {
		return nil, nil, errors.New("spec.kubelet.flags: the label and taint flags cannot be told from the others; give each flag an item of its own, with no backslashes or quotes across items")
	}
	return out, r, nil
}

// partition divides rendered arguments into our two flags and the others.
func partition(args []string) (ours, others []string) {
	for _, word := range args {
		if isOurs(word) {
			ours = append(ours, word)
		} else {
			others = append(others, word)
		}
	}
	return ours, others
}

func isOurs(word string) bool {
	name, _, _ := flagtext.CutFlag(word)
	return strings.HasPrefix(word, "--") && (name == flagtext.LabelsFlag || name == flagtext.TaintsFlag)
}

// editor writes one rendering into the NodeConfigs, first to last.
type editor struct {
	config, taints *yaml.Node // the rendered config, and its taints or nil
	ours           []string
	// valueFollows means that the last word was a flag of ours without its value.
	valueFollows bool
}

func (e *editor) edit(c nodeConfig, text []byte, last bool) ([]byte, error) {
	var err error
	set := func(value *yaml.Node, path ...string) {
		if err == nil {
			text, err = document.Set(text, 0, append([]string{"spec", "kubelet"}, path...), value)
		}
	}

	flags := e.foreignFlags(c.flags)
	if last {
		for _, word := range e.ours {
			flags = append(flags, document.String(word))
		}
	}
	if len(flags) > 0 {
		set(document.Sequence(flags...), "flags")
	} else if len(c.flags) > 0 {
		set(nil, "flags")
	}

	takesTaints := last && e.taints != nil
	if takesTaints {
		set(document.Plain(e.taints), "config", taintsField)
	}
	kept := map[string]bool{}
	for _, pair := range document.Pairs(e.config) {
		kept[pair.Key.Value] = pair.Key.Value != taintsField || takesTaints
	}
	for _, pair := range document.Pairs(c.config) {
		if !kept[pair.Key.Value] {
			set(nil, "config", pair.Key.Value)
		}
	}
	return text, err
}

// rawWord matches one word with its quotes, and the space after it.
var rawWord = regexp.MustCompile(`(?:[^\s"']|"[^"]*"|'[^']*')+\s*`)

// foreignFlags returns the items less our flags. An item may hold several words,
// and a flag's value may be in the next item.
func (e *editor) foreignFlags(items []*yaml.Node) []*yaml.Node {
	var kept []*yaml.Node
	for _, item := range items {
		text := document.Text(item)
		rest := rawWord.ReplaceAllStringFunc(text, func(raw string) string {
			word := strings.Trim(raw, " \t\n\"'")
			if !e.valueFollows && !isOurs(word) {
				return raw
			}
			e.valueFollows = !e.valueFollows && !strings.Contains(word, "=")
			return ""
		})
		if rest == text {
			kept = append(kept, item)
		} else if rest = strings.TrimSpace(rest); rest != "" {
			kept = append(kept, document.String(rest))
		}
	}
	return kept
}
