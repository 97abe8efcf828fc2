package format

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/service"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// A cloudConfig is the cloud-config parts of one user data, merged. It has only the keys
// that write files or run commands.
type cloudConfig struct {
	m      *machine.Machine
	merged map[string]*setting
	// given has every value of those keys, in whichever part.
	given []keyedSetting
}

// A keyedSetting is a key at the top of one part, with its value.
type keyedSetting struct {
	key string
	*setting
}

// A setting is a value of a cloud-config. Unlike a YAML node, it can hold the text of
// several parts. The nil setting is null.
type setting struct {
	// node gives its kind and its tag.
	node   *yaml.Node
	text   text.Text
	items  []*setting
	fields map[string]*setting
}

func newSetting(m *machine.Machine, doc *document.File, n *yaml.Node) *setting {
	if document.IsNull(n) {
		return nil
	}
	s := &setting{node: n, text: doc.Text(n)}
	if !m.Limits.Charge(limit.Step, 1, s.text) {
		return s
	}
	for _, item := range document.Items(n) {
		s.items = append(s.items, newSetting(m, doc, item))
	}
	if document.IsMapping(n) {
		s.fields = map[string]*setting{}
	}
	for _, p := range document.Pairs(n) {
		s.fields[p.Key.Value] = newSetting(m, doc, p.Value)
		// A command with ": " in it reads as a mapping, and its start as a key.
		s.text = doc.Text(p.Key)
	}
	return s
}

func (s *setting) kind() yaml.Kind {
	if s == nil {
		return 0
	}
	return s.node.Kind
}

func (s *setting) list() []*setting {
	if s == nil {
		return nil
	}
	return s.items
}

func (s *setting) get(key string) *setting {
	if s == nil {
		return nil
	}
	return s.fields[key]
}

func (s *setting) scalar() text.Text {
	if s.kind() != yaml.ScalarNode {
		return text.Text{}
	}
	return s.text
}

func (s *setting) isTrue() bool {
	return slices.Contains([]string{"true", "1", "on", "yes"}, strings.ToLower(s.scalar().TrimSpace().String()))
}

// walk calls visit for each text in the setting.
func (s *setting) walk(visit func(text.Text)) {
	if s == nil {
		return
	}
	visit(s.text)
	for _, item := range s.items {
		item.walk(visit)
	}
	for _, field := range s.fields {
		field.walk(visit)
	}
}

// add merges a part into the config.
func (c *cloudConfig) add(p part) {
	doc := c.m.YAML(c.m.NewFile(p.content), document.Standard)
	if len(doc.Roots) == 0 {
		return
	}
	if len(doc.Roots) > 1 {
		c.m.Lose(p.content, "cloud-init ignores a cloud-config that has several YAML documents", `drop the "---" between them`)
		return
	}
	for _, hole := range doc.Holes {
		c.m.AddDoubts(machine.Hole(hole, "files or commands"))
	}
	root, fields := doc.Roots[0], map[string]*setting{}
	for _, pair := range document.Pairs(root) {
		key := pair.Key.Value
		if key == "write-files" && document.Get(root, "coreos") != nil {
			key = "write_files" // CoreOS had a reader of its own, which takes both.
		}
		if slices.Contains([]string{"write_files", "runcmd", "bootcmd", "coreos"}, key) {
			fields[key] = newSetting(c.m, doc, pair.Value)
			c.given = append(c.given, keyedSetting{key, fields[key]})
		}
	}
	how := cmp.Or(newSetting(c.m, doc, document.Get(root, "merge_how")), newSetting(c.m, doc, document.Get(root, "merge_type")))
	rules, ok := newMergeRules(how, p.mergeHow)
	if !ok && placeholder.In(how.scalar().String()+p.mergeHow) {
		c.m.Add(machine.Unresolved(p.content.Place(), "a placeholder decides how this part is merged with the others", "give its value"))
		rules, ok = newMergeRules(nil, "list(append)+dict(recurse_list)")
	}
	if ok {
		c.merged = rules.mergeFields(c.merged, fields)
	}
}

// reportDropped accounts for the mentions that the merge has left out.
func (c *cloudConfig) reportDropped() {
	if !slices.ContainsFunc(c.given, func(g keyedSetting) bool { return g.setting != c.merged[g.key] }) {
		return
	}
	var kept text.Set
	for _, s := range c.merged {
		s.walk(kept.Add)
	}
	written := map[string]bool{}
	for _, entry := range c.merged["write_files"].list() {
		if !entry.get("append").isTrue() {
			written[entry.get("path").scalar().String()] = true
		}
	}
	for _, g := range c.given {
		now := c.merged[g.key]
		for _, item := range append(slices.Clip(g.list()), g.get("units")) {
			item.walk(func(t text.Text) {
				switch name := item.get("path").scalar().String(); {
				case kept.Overlaps(t) || !c.m.Mentions.HasOpen(t):
				case now.kind() == yaml.SequenceNode && len(now.items) == 0:
					c.m.Mentions.MarkUsed(t)
				case name != "" && written[name]:
					c.m.Mentions.SetUnreadReason(t, "another "+g.key+" replaces this one, and writes the same file")
				default:
					c.m.Lose(t, "cloud-init drops this "+g.key+" when it merges the cloud-config, where by default a later list replaces an earlier one",
						`give each part "merge_how: list(append)+dict(recurse_list)+str()", and the key once`)
				}
			})
		}
	}
}

// script returns the script that cloud-init makes of a list of commands.
func (c *cloudConfig) script(key string) text.Text {
	commands := c.merged[key]
	var b text.Builder
	for _, command := range commands.list() {
		if command == nil {
			continue
		}
		if command.kind() != yaml.SequenceNode && !document.IsString(command.node) {
			commands.walk(func(t text.Text) {
				c.m.Lose(t, "cloud-init runs none of "+key+" if one item is not a string or a list, as is that at "+command.text.Place().String(),
					`put a command that holds ": " in quotes`)
			})
			return text.Text{}
		}
		if b.Len() == 0 {
			b.WriteAt(command.text, "#!/bin/sh\n")
		}
		b.Write(command.scalar())
		for _, word := range command.items {
			writeQuoted(&b, word.scalar())
		}
		b.WriteAt(command.text, "\n")
	}
	return b.Text()
}

// writeQuoted writes a word in a shell's single quotes, and a blank after it.
func writeQuoted(b *text.Builder, word text.Text) {
	b.WriteAt(word, "'")
	for {
		before, rest, found := word.Cut("'")
		b.Write(before)
		if !found {
			b.WriteAt(rest, "' ")
			return
		}
		b.WriteAt(rest, `'\''`)
		word = rest
	}
}

// writeFiles writes the files that are deferred, or those that are not.
func (c *cloudConfig) writeFiles(deferred bool) {
	for _, entry := range c.merged["write_files"].list() {
		name := entry.get("path").scalar()
		if name.Len() == 0 || entry.get("defer").isTrue() != deferred || c.m.Limits.Refused() {
			continue
		}
		switch content, ok := c.content(entry); {
		case !ok || entry.get("source") != nil:
			c.m.Change(name.String(), name)
		case entry.get("append").isTrue():
			c.m.Append(name.String(), content)
		default:
			c.m.Write(name.String(), content)
		}
	}
}

// content undoes the encodings of an entry of write_files.
func (c *cloudConfig) content(entry *setting) (content text.Text, ok bool) {
	value := entry.get("content")
	content, ok = value.scalar(), value == nil || value.kind() == yaml.ScalarNode
	if ok && value != nil && value.node.Tag == "!!binary" {
		content, ok = unbase64(c.m, content)
	}
	var isBase64, isGzip bool
	switch strings.ToLower(entry.get("encoding").scalar().TrimSpace().String()) {
	case "b64", "base64":
		isBase64 = true
	case "gz", "gzip":
		isGzip = true
	case "gz+b64", "gz+base64", "gzip+b64", "gzip+base64":
		isBase64, isGzip = true, true
	}
	if ok && isBase64 {
		content, ok = unbase64(c.m, content)
	}
	if ok && isGzip {
		content, ok = gunzip(c.m, content)
	}
	return content, ok
}

// writeUnits writes coreos.units, which CoreOS had before Ignition.
func (c *cloudConfig) writeUnits() {
	for _, unit := range c.merged["coreos"].get("units").list() {
		name := path.Join(service.UnitDir, unit.get("name").scalar().String())
		if unit.get("mask").isTrue() {
			c.m.Symlink(name, "/dev/null")
		} else if content := unit.get("content").scalar(); content.Len() > 0 {
			c.m.Write(name, content)
		}
		for _, dropIn := range cmp.Or(unit.get("drop-ins"), unit.get("drop_ins")).list() {
			c.m.Write(path.Join(name+".d", dropIn.get("name").scalar().String()), dropIn.get("content").scalar())
		}
	}
}
