package boot

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/launcher/nodeadm"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
)

// The types of cloud-init's parts, without "text/".
const (
	typeConfig  = "cloud-config"
	typeArchive = "cloud-config-archive"
	typePatch   = "cloud-config-jsonp"
	typeScript  = "x-shellscript"
	typeHook    = "cloud-boothook"
	typeInclude = "x-include-url"
	typeHandler = "part-handler"
	typeJinja   = "jinja2"
)

// firstLines has the starts by which cloud-init knows a type. The longer ones come first.
var firstLines = [][2]string{
	{"#" + typeArchive, typeArchive}, {"#" + typePatch, typePatch}, {"#" + typeConfig, typeConfig}, {"#" + typeHook, typeHook},
	{"#" + typeHandler, typeHandler}, {"#include", typeInclude}, {"## template: jinja", typeJinja}, {"#!", typeScript},
}

// scriptTypes are in the order in which cloud-init runs them.
var scriptTypes = []string{typeScript + "-per-once", typeScript + "-per-boot", typeScript + "-per-instance", typeScript}

func typeOf(content text.Text) string {
	start := strings.TrimSpace(content.String())
	for _, line := range firstLines {
		if len(start) >= len(line[0]) && strings.EqualFold(start[:len(line[0])], line[0]) {
			return line[1]
		}
	}
	return ""
}

var cloudConfigKey = regexp.MustCompile(`(?m)^(?:write_files|runcmd|bootcmd|coreos):`)

// unpackCloudInit unpacks user data for cloud-init that is neither MIME nor a plain script.
func unpackCloudInit(m *machine, f *file) bool {
	switch kind := typeOf(f.content); {
	case kind == typeScript, kind == typeInclude && !f.has("://"):
		return false
	case kind == "":
		if !f.has("write_files:", "runcmd:", "bootcmd:", "coreos:") || !cloudConfigKey.MatchString(f.content.String()) || len(m.yaml(f, document.Standard).Roots) == 0 {
			return false
		}
		m.doubts = append(m.doubts, unresolved(f.content.Place(), "the first line is not #cloud-config, so cloud-init reads this only as a MIME part of that type", "add the line"))
	case savedAs(f) != "":
		m.add(unreadable(f, "cloud-init ignores user data that "+savedAs(f)))
	}
	c := newCloudInit(m)
	c.add(part{kind: cmp.Or(typeOf(f.content), typeConfig), content: f.content})
	c.run()
	return true
}

// A cloudInit collects the parts of one user data, and then does what they say.
type cloudInit struct {
	m     *machine
	parts int
	hooks []text.Text
	// scripts are by type and then by file name.
	scripts map[string]map[string]text.Text
	config  cloudConfig
	// unhandled has the parts of other types. A handler is code that may read them.
	unhandled  []text.Text
	hasHandler bool
}

type part struct {
	kind, name, mergeHow string
	content              text.Text
}

func newCloudInit(m *machine) *cloudInit {
	return &cloudInit{m: m, scripts: map[string]map[string]text.Text{}, config: cloudConfig{m: m}}
}

var gzipType = regexp.MustCompile(`^application/(?:x-)?(?:gzip|gunzip|compress)`)

// addMIME undoes the encodings of a part, and tells its type.
func (c *cloudInit) addMIME(mime userdata.Part) {
	if mime.Type == nodeadm.MediaType {
		c.parts++
		return
	}
	p := part{
		kind:     strings.TrimPrefix(mime.Type, "text/"),
		name:     cmp.Or(mime.Param("Content-Disposition", "filename"), mime.Param("Content-Type", "name")),
		mergeHow: cmp.Or(mime.Header.Get("Merge-Type"), mime.Header.Get("X-Merge-Type")),
	}
	var ok bool
	p.content, ok = c.m.partContent(mime)
	if ok && gzipType.MatchString(mime.Type) {
		p.kind, p.mergeHow = "", ""
		p.content, ok = c.m.gunzip(p.content)
	}
	if !ok {
		c.parts++
		c.m.add(unresolved(mime.Place, "this part cannot be decoded as its headers say, so what it does is not known", "check the user data that the machine really gets"))
		return
	}
	if slices.Contains([]string{"", "plain", "x-not-multipart", typeScript}, p.kind) {
		p.kind = cmp.Or(typeOf(p.content), p.kind)
	}
	c.add(p)
}

func (c *cloudInit) add(p part) {
	if p.kind == typeJinja {
		// Its placeholders are masked already.
		if typeOf(p.content) == typeJinja {
			_, p.content, _ = p.content.From(strings.IndexByte(p.content.String(), '#')).Cut("\n")
		}
		p.kind = typeOf(p.content)
	}
	switch p.kind {
	case typeInclude, "x-include-once-url":
		c.m.add(unresolved(p.content.TrimSpace().Place(), "cloud-init fetches more user data here, which may change the Node", "check it together with what is fetched"))
		return
	case typeArchive:
		c.m.inside(p.content, func() { c.addArchive(p.content) })
		return
	case typeConfig:
		c.config.add(p)
	case typeHook:
		c.hooks = append(c.hooks, p.content)
	case typePatch, typeHandler:
		c.hasHandler = c.hasHandler || p.kind == typeHandler
		c.m.add(unresolved(p.content.TrimSpace().Place(), "what a "+p.kind+" part does is not followed, and it may change the Node", "check the machine's root"))
	default:
		if slices.Contains(scriptTypes, p.kind) {
			c.addScript(p.kind, cmp.Or(p.name, fmt.Sprintf("part-%03d", c.parts+1)), p.content)
		} else {
			c.unhandled = append(c.unhandled, p.content)
		}
	}
	c.parts++
}

func (c *cloudInit) addArchive(content text.Text) {
	doc := c.m.yaml(c.m.newFile("", content), document.Standard)
	for _, root := range doc.Roots[:min(1, len(doc.Roots))] {
		for _, item := range document.Items(root) {
			field := func(key string) string { return document.Text(document.Get(item, key)) }
			p := part{name: field("filename"), mergeHow: field("Merge-Type"), content: doc.Text(cmp.Or(document.Get(item, "content"), item))}
			p.kind = cmp.Or(strings.TrimPrefix(field("type"), "text/"), typeOf(p.content), typeConfig)
			if c.m.within(&c.m.counts.parts, 1, p.content) {
				c.add(p)
			}
		}
	}
}

var notInFileName = regexp.MustCompile(`[^\w.()-]`)

func (c *cloudInit) addScript(kind, name string, content text.Text) {
	if c.scripts[kind] == nil {
		c.scripts[kind] = map[string]text.Text{}
	}
	name = notInFileName.ReplaceAllString(strings.ReplaceAll(name, "/", "_"), "")
	c.m.lose(c.scripts[kind][name], "a later script has the same filename, and cloud-init writes it over this one", "give each part a filename of its own")
	c.scripts[kind][name] = content
}

// run follows the parts in the order of cloud-init's stages.
func (c *cloudInit) run() {
	for _, hook := range c.hooks {
		c.m.script(hook)
	}
	c.config.reportDropped()
	if script := c.config.script("bootcmd"); script.Len() > 0 {
		c.m.script(script)
	}
	c.config.writeFiles(false)
	c.config.writeUnits()
	if script := c.config.script("runcmd"); script.Len() > 0 {
		c.addScript(typeScript, "runcmd", script)
	}
	c.config.writeFiles(true)
	for _, kind := range scriptTypes {
		for _, name := range slices.Sorted(maps.Keys(c.scripts[kind])) {
			c.runScript(c.scripts[kind][name])
		}
	}
	for _, content := range c.unhandled {
		if c.hasHandler || strings.HasPrefix(content.TrimSpace().String(), "$") {
			c.m.excuse(content, "the type of its MIME part is not known")
		} else if !nodeadm.IsConfig(content) {
			c.m.lose(content, "cloud-init ignores a part of this Content-Type", "use text/x-shellscript or text/cloud-config")
		}
	}
}

func (c *cloudInit) runScript(content text.Text) {
	switch s := content.String(); {
	case strings.HasPrefix(s, "#!") && !shebang.MatchString(s):
		c.m.excuse(content, "its script is not for a shell")
		return
	case !strings.HasPrefix(s, "#!") && c.m.mentioned.Overlaps(content):
		// Amazon Linux's cloud-init hands such a script to a shell, and others fail on it.
		c.m.add(finding.Warn(finding.Encoding, content.Place(), `this script does not start with "#!", so most builds of cloud-init cannot run it`, `make "#!/bin/bash" its very first line`))
	}
	c.m.script(content)
}
