package nodeadm

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/launcher/eks"
	"github.com/nodemark/nodemark/internal/syntax"
)

// writer holds what the edited NodeConfigs get, in place of all their labels and taints.
type writer struct {
	flags eks.Rewriter
	// taints is the registerWithTaints of the last, or nil.
	taints *yaml.Node
}

// edit returns an editor with the changes to each NodeConfig, and by how many bytes their
// flags grow.
func (w *writer) edit(configs []*Config) (editors []*document.Editor, growth int) {
	// An item may hold several words, and a flag's value may be in the next item.
	var items []string
	for _, c := range configs {
		for _, item := range c.Flags {
			items = append(items, document.Text(item))
		}
	}
	rewritten, tail := w.flags.Rewrite(items)
	growth = len(strings.Join(append(rewritten, tail...), " ")) - len(strings.Join(items, " "))

	for i, c := range configs {
		editor, last := c.File.Edit(), i == len(configs)-1
		own := rewritten[:len(c.Flags)]
		rewritten = rewritten[len(c.Flags):]
		var added []string
		if last {
			added = tail
		}
		setFlags(editor, c.Flags, own, added)
		for _, pair := range document.Pairs(c.Kubelet) {
			if key := pair.Key.Value; strings.EqualFold(key, syntax.TaintsField) || strings.EqualFold(key, "nodeLabels") {
				editor.Set(nil, nil, "spec", "kubelet", "config", key)
			}
		}
		if last && w.taints != nil {
			editor.Set(nil, w.taints, "spec", "kubelet", "config", syntax.TaintsField)
		}
		editors = append(editors, editor)
	}
	return editors, growth
}

// setFlags gives each item its new text, or drops it if that is blank, and adds some items.
func setFlags(editor *document.Editor, items []*yaml.Node, texts, added []string) {
	var flags []*yaml.Node
	changed := len(added) > 0
	for i, item := range items {
		if texts[i] == document.Text(item) {
			flags = append(flags, item)
			continue
		}
		changed = true
		if rest := strings.TrimSpace(texts[i]); rest != "" {
			flags = append(flags, document.String(rest))
		}
	}
	for _, word := range added {
		flags = append(flags, document.String(word))
	}
	if changed && len(flags) > 0 {
		editor.Set(nil, document.Sequence(flags...), "spec", "kubelet", "flags")
	} else if changed {
		editor.Set(nil, nil, "spec", "kubelet", "flags")
	}
}
