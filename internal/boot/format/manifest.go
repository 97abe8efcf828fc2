package format

import (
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
	var walk func(n *yaml.Node)
	walk = func(n *yaml.Node) {
		switch {
		case m.Limits.Refused():
		case n.Kind == yaml.ScalarNode && len(n.Value) >= len("--node-labels"):
			if t := doc.Text(n); m.Mentions.HasOpen(t) && !m.IsGivenToChild(t) {
				UnpackUserData(m.Child(), t)
			}
		case hasOpenFiles(m, doc, n):
			m.Provision(doc, n)
		default:
			for i, child := range n.Content {
				if n.Kind != yaml.MappingNode || i%2 == 1 {
					walk(child)
				}
			}
		}
	}
	for _, root := range doc.Roots {
		if root.Kind != yaml.ScalarNode {
			walk(root)
		}
	}
}

func hasOpenFiles(m *machine.Machine, doc *document.File, spec *yaml.Node) bool {
	for _, item := range document.Items(document.Get(spec, "files")) {
		if document.Get(item, "path") != nil && m.Mentions.HasOpen(doc.Text(document.Get(item, "content"))) {
			return true
		}
	}
	return false
}

// Provision gives an empty machine the files and commands of a bootstrap config, which lists
// them as Cluster API does, and starts its services.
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
	service.StartAll(m, runner(m))
}
