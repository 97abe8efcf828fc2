package format

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/service"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/text"
)

// unpackManifest makes a machine of each piece of a YAML file that has a mention which no
// launcher has used: a list of files as Cluster API has them, or a string that is user
// data of its own, as in a Secret or a ConfigMap.
func unpackManifest(m *machine.Machine, doc *document.File) {
	var walk func(n *yaml.Node, key string)
	walk = func(n *yaml.Node, key string) {
		switch {
		case m.Limits.Refused():
		case n.Kind == yaml.ScalarNode && len(n.Value) >= len("--node-labels"):
			if t := doc.Text(n); m.Mentions.HasOpen(t) && !m.IsGivenToChild(t) {
				unpackString(m.Child(t), t, scriptKey.MatchString(key) || machine.IsScriptName(key))
			}
		case hasOpenFiles(m, doc, n):
			m.Provision(doc, n, nil)
		case n.Kind == yaml.MappingNode:
			for i := 1; i < len(n.Content); i += 2 {
				key := n.Content[i-1].Value
				if key == "args" && runsShell(n) {
					key = "script"
				}
				walk(n.Content[i], key)
			}
		default:
			for _, item := range n.Content {
				walk(item, key)
				if item.Value == "-c" {
					key = "script" // The next argument of a shell is one.
				}
			}
		}
	}
	for _, root := range doc.Roots {
		if root.Kind != yaml.ScalarNode {
			walk(root, "")
		}
	}
}

// runsShell reports whether the command of a container takes its first argument for a script.
func runsShell(container *yaml.Node) bool {
	command := document.Items(document.Get(container, "command"))
	return len(command) > 0 && command[len(command)-1].Value == "-c"
}

// scriptKey matches the keys under which a manifest has commands that something runs.
var scriptKey = regexp.MustCompile(`(?i)(?:command|cmd|script|shell|\brun|custom_?data|Fn::Base64|Fn::Sub)s?$`)

func hasOpenFiles(m *machine.Machine, doc *document.File, spec *yaml.Node) bool {
	for _, item := range document.Items(document.Get(spec, "files")) {
		content := doc.Text(document.Get(item, "content"))
		if document.Get(item, "path") != nil && m.Mentions.HasOpen(content) && !m.IsGivenToChild(content) {
			return true
		}
	}
	return false
}

// Provision gives an empty machine the files and commands of a bootstrap config, which lists
// them as Cluster API does.
func Provision(m *machine.Machine, doc *document.File, spec *yaml.Node) {
	for _, item := range document.Items(document.Get(spec, "files")) {
		name, content := doc.Text(document.Get(item, "path")), doc.Text(document.Get(item, "content"))
		if name.Len() == 0 {
			continue
		}
		if document.Get(item, "contentFrom") != nil {
			m.Change(name.String(), name)
			continue
		}
		if encoding := document.Text(document.Get(item, "encoding")); encoding != "" {
			blob, err := m.Limits.Envelopes.Open(content)
			m.Limits.RefuseIfLimit(err)
			if err != nil || !blob.Base64 && !blob.Gzip {
				m.Change(name.String(), name)
				continue
			}
			content = m.Decoded(content, blob.Content.String())
		}
		if appends, _ := document.Bool(document.Text(document.Get(item, "append"))); appends {
			m.Append(name.String(), content)
		} else {
			m.Write(name.String(), content)
		}
	}
	// The commands of each list are the lines of one script.
	for _, prefix := range []string{"boot", "pre", "post"} {
		if prefix == "post" {
			m.Launch(service.Kubelet)
		}
		for _, p := range document.Pairs(spec) {
			if !strings.HasPrefix(p.Key.Value, prefix) || !strings.HasSuffix(p.Key.Value, "Commands") {
				continue
			}
			var lines []text.Text
			for _, item := range document.Items(p.Value) {
				lines = append(lines, doc.Text(item))
			}
			runScript(m, text.Join(lines, "\n"))
		}
	}
}
