package format

import (
	"cmp"
	"net/url"
	"path"
	"strings"

	"github.com/vincent-petithory/dataurl"
	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/service"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// An ignition is one config of Ignition, or of Butane or its forerunner, the Container
// Linux Config. Those two are Ignition in YAML, with contents that need no encoding.
type ignition struct {
	doc  *document.File
	root *yaml.Node
}

// unpackIgnition reads each such config of a file as a machine. An OpenShift
// MachineConfig has one under spec.config.
func unpackIgnition(m *machine.Machine, f *machine.File) bool {
	if !f.Has("systemd", "storage", "ignition") || !f.Has("units", "files", "source", "inline", "local") {
		return false
	}
	doc := m.YAML(f, document.Standard)
	var configs []ignition
	for _, root := range doc.Roots {
		if document.Text(document.Get(root, "kind")) == "MachineConfig" {
			root = document.Get(root, "spec", "config")
		}
		if isIgnition(root) {
			configs = append(configs, ignition{doc, root})
		}
	}
	if len(configs) == 0 {
		return false
	}
	if f.BOM && doc.JSON && document.Get(configs[0].root, "ignition", "version") != nil {
		const cause = "Ignition refuses a config in UTF-16 or with a byte order mark, and the machine does not boot"
		m.Add(machine.Misencoded(f.Content, cause, "save it as UTF-8 without the mark"))
	}
	if len(doc.Roots) == 1 {
		writeIgnition(m, configs[0])
		return true
	}
	for _, config := range configs {
		writeIgnition(m.Child(doc.Text(config.root)), config)
		giveScalarsToChild(m, doc, config.root)
	}
	// The other documents may be for a launcher.
	return len(configs) == len(doc.Roots)
}

func giveScalarsToChild(m *machine.Machine, doc *document.File, n *yaml.Node) {
	if n.Kind == yaml.ScalarNode {
		m.GiveToChild(doc.Text(n))
	}
	for _, inner := range n.Content {
		giveScalarsToChild(m, doc, inner)
	}
}

func isIgnition(root *yaml.Node) bool {
	return document.IsMapping(document.Get(root, "ignition")) && document.Get(root, "kind") == nil ||
		document.IsSequence(document.Get(root, "systemd", "units")) || document.IsSequence(document.Get(root, "storage", "files"))
}

// writeIgnition writes what Ignition would. Configs are merged before anything is written, so
// what one appends survives another's contents, and units win over files.
func writeIgnition(m *machine.Machine, first ignition) {
	configs := mergedConfigs(m, first)
	each := func(section, list string, do func(c ignition, item *yaml.Node, name string)) {
		for _, c := range configs {
			for _, item := range document.Items(document.Get(c.root, section, list)) {
				if name := cmp.Or(c.get(item, "path"), c.get(item, "name")); name != "" && !m.Limits.Refused() {
					do(c, item, name)
				}
			}
		}
	}
	each("storage", "files", func(c ignition, item *yaml.Node, name string) {
		write := m.Write
		if c.isTrue(item, "append") { // In version 2, it is a boolean.
			write = m.Append
		}
		writeResource(m, c, document.Get(item, "contents"), name, write)
	})
	each("storage", "files", func(c ignition, item *yaml.Node, name string) {
		for _, more := range document.Items(document.Get(item, "append")) {
			writeResource(m, c, more, name, m.Append)
		}
		if m.Revision(path.Join("/", name)) == 0 {
			m.Append(name, text.Text{})
		}
	})
	each("storage", "links", func(c ignition, item *yaml.Node, name string) { m.Symlink(name, c.get(item, "target")) })
	each("storage", "trees", func(c ignition, item *yaml.Node, _ string) {
		m.AddDoubts(machine.Unresolved(c.doc.Place(item), "the files of this tree are not in the input, and may change the Node",
			"check the Ignition config that Butane makes"))
	})

	masked := map[string]bool{}
	each("systemd", "units", func(c ignition, unit *yaml.Node, name string) {
		name = path.Join(service.UnitDir, name)
		for _, dropIn := range document.Items(document.Get(unit, "dropins")) {
			if document.Get(dropIn, "contents") != nil || document.Get(dropIn, "contents_local") != nil {
				writeUnit(m, c, dropIn, path.Join(name+".d", c.get(dropIn, "name")))
			}
		}
		if c.get(unit, "contents")+c.get(unit, "contents_local") != "" {
			writeUnit(m, c, unit, name)
		}
		if document.Get(unit, "mask") != nil {
			masked[name] = c.isTrue(unit, "mask")
		}
	})
	each("systemd", "units", func(_ ignition, _ *yaml.Node, name string) {
		name = path.Join(service.UnitDir, name)
		if masked[name] {
			m.Symlink(name, "/dev/null")
		}
	})
}

func (c ignition) get(n *yaml.Node, key string) string { return document.Text(document.Get(n, key)) }

func (c ignition) isTrue(n *yaml.Node, key string) bool {
	value, _ := document.Bool(c.get(n, key))
	return value
}

func writeUnit(m *machine.Machine, c ignition, unit *yaml.Node, name string) {
	if local := document.Get(unit, "contents_local"); local != nil {
		m.Change(name, c.doc.Text(local))
	} else {
		m.Write(name, c.doc.Text(document.Get(unit, "contents")))
	}
}

// mergedConfigs returns a config and then those that it merges, or else its replacement.
func mergedConfigs(m *machine.Machine, c ignition) []ignition {
	settings := document.Get(c.root, "ignition", "config")
	configs := []ignition{c}
	// Version 2 says append where version 3 says merge.
	others := append(document.Items(document.Get(settings, "merge")), document.Items(document.Get(settings, "append"))...)
	if replacement := document.Get(settings, "replace"); locator(replacement) != nil {
		m.Lose(c.doc.Content(), "the config is replaced by another as a whole", "use merge in place of replace")
		configs, others = nil, []*yaml.Node{replacement}
	}
	for _, other := range others {
		content, ok := resourceContent(m, c, other)
		var doc *document.File
		if ok {
			doc = m.YAML(m.NewFile(content), document.Standard)
		}
		if !ok || len(doc.Roots) == 0 {
			m.Add(machine.Unresolved(c.doc.Place(other), "the config that this names is not in the input, and may change the Node", "check the merged config"))
			m.DoubtAll()
			continue
		}
		m.Inside(content, func() { configs = append(configs, mergedConfigs(m, ignition{doc, doc.Roots[0]})...) })
	}
	return configs
}

// locator returns the field of a resource that has its content or says where that is,
// or nil if there is none.
func locator(resource *yaml.Node) *yaml.Node {
	for _, field := range [][]string{{"inline"}, {"source"}, {"remote", "url"}, {"local"}} {
		if n := document.Get(resource, field...); !document.IsNull(n) {
			return n
		}
	}
	return nil
}

// writeResource writes the content of a resource to a file. One that must be fetched counts as an unknown change.
func writeResource(m *machine.Machine, c ignition, resource *yaml.Node, name string, write func(string, text.Text)) {
	at := locator(resource)
	if at == nil {
		return
	}
	if content, ok := resourceContent(m, c, resource); ok {
		write(name, content)
	} else {
		m.Change(name, c.doc.Text(at))
	}
}

// resourceContent returns the content of a resource, if the config holds it.
func resourceContent(m *machine.Machine, c ignition, resource *yaml.Node) (text.Text, bool) {
	at := locator(resource)
	source := c.doc.Text(at)
	if at != nil && at == document.Get(resource, "inline") {
		return source, true
	}
	if !strings.HasPrefix(source.String(), "data:") {
		return text.Text{}, at != nil && source.Len() == 0
	}
	decoded, err := dataurl.DecodeString(escapeVariables(source.String()))
	if err != nil {
		m.Mentions.SetUnreadReason(source, "its data URL cannot be decoded")
		return text.Text{}, false
	}
	content := text.At(source.Place(), string(decoded.Data))
	if cmp.Or(c.get(resource, "compression"), c.get(document.Get(resource, "remote"), "compression")) == "gzip" {
		content, err = m.Limits.Envelopes.Gunzip(content)
		if err != nil {
			m.Limits.RefuseIfLimit(err)
			return text.Text{}, false
		}
	}
	return m.Decoded(source, content.String()), true
}

// escapeVariables keeps the ${X} of a script or a template through the decoding of a URL.
func escapeVariables(s string) string {
	var out strings.Builder
	done := 0
	for p := range placeholder.All(s) {
		if s[p.Start] == '$' && !strings.Contains(s[p.Start:p.End], "%") {
			out.WriteString(s[done:p.Start] + url.PathEscape(s[p.Start:p.End]))
			done = p.End
		}
	}
	return out.String() + s[done:]
}
