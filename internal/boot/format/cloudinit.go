package format

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/shell"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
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
func unpackCloudInit(m *machine.Machine, f *machine.File) bool {
	switch kind := typeOf(f.Content); {
	case kind == typeScript, kind == typeInclude && !f.Has("://"):
		return false
	case kind == "":
		hasKey := f.Has("write_files:", "runcmd:", "bootcmd:", "coreos:") && cloudConfigKey.MatchString(f.Content.String())
		if !hasKey || len(m.YAML(f, document.Standard).Roots) == 0 {
			return false
		}
		m.AddDoubts(machine.Unresolved(f.Content.Place(), "the first line is not #cloud-config, so cloud-init reads this only as a MIME part of that type",
			"add the line"))
	case f.SavedAs() != "":
		m.Add(machine.Misencoded(f.Content, "cloud-init ignores user data that "+f.SavedAs(), machine.SaveAsUTF8))
	}
	c := newCloudInit(m)
	c.add(part{kind: cmp.Or(typeOf(f.Content), typeConfig), content: f.Content})
	c.run()
	return true
}

// A cloudInit collects the parts of one user data, and then does what they say.
type cloudInit struct {
	m *machine.Machine
	// parts counts those so far. A script with no file name is named by its number.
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

func newCloudInit(m *machine.Machine) *cloudInit {
	return &cloudInit{m: m, scripts: map[string]map[string]text.Text{}, config: cloudConfig{m: m}}
}

var gzipType = regexp.MustCompile(`^application/(?:x-)?(?:gzip|gunzip|compress)`)

// addMIME undoes the encodings of a part, and tells its type.
func (c *cloudInit) addMIME(mime userdata.Part) {
	if isForLauncher(c.m, mime) {
		c.parts++
		return
	}
	p := part{
		kind:     strings.TrimPrefix(mime.Type, "text/"),
		name:     cmp.Or(mime.Param("Content-Disposition", "filename"), mime.Param("Content-Type", "name")),
		mergeHow: cmp.Or(mime.Header.Get("Merge-Type"), mime.Header.Get("X-Merge-Type")),
	}
	var ok bool
	p.content, ok = partContent(c.m, mime)
	if ok && gzipType.MatchString(mime.Type) {
		p.kind, p.mergeHow = "", ""
		p.content, ok = gunzip(c.m, p.content)
	}
	if !ok {
		c.parts++
		c.m.Add(machine.Unresolved(mime.Place, "this part cannot be decoded as its headers say, so what it does is not known",
			"check the user data that the machine really gets"))
		return
	}
	if slices.Contains([]string{"", "plain", "x-not-multipart", typeScript}, p.kind) {
		p.kind = cmp.Or(typeOf(p.content), p.kind)
	}
	c.add(p)
}

func (c *cloudInit) add(p part) {
	if p.kind == typeJinja {
		// Its placeholders are concealed already.
		if typeOf(p.content) == typeJinja {
			_, p.content, _ = p.content.From(strings.IndexByte(p.content.String(), '#')).Cut("\n")
		}
		p.kind = typeOf(p.content)
	}
	switch p.kind {
	case typeInclude, "x-include-once-url":
		c.m.Add(machine.Unresolved(p.content.TrimSpace().Place(), "cloud-init fetches more user data here, which may change the Node",
			"check it together with what is fetched"))
		c.m.DoubtAll()
		return
	case typeArchive:
		c.m.Inside(p.content, func() { c.addArchive(p.content) })
		return
	case typeConfig:
		c.config.add(p)
	case typeHook:
		c.hooks = append(c.hooks, p.content)
	case typePatch, typeHandler:
		c.hasHandler = c.hasHandler || p.kind == typeHandler
		c.m.Add(machine.Unresolved(p.content.TrimSpace().Place(), "what a "+p.kind+" part does is not followed, and it may change the Node",
			"check the machine's root"))
		c.m.DoubtAll()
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
	doc := c.m.YAML(c.m.NewFile(content), document.Standard)
	for _, root := range doc.Roots[:min(1, len(doc.Roots))] {
		for _, item := range document.Items(root) {
			field := func(key string) string { return document.Text(document.Get(item, key)) }
			p := part{name: field("filename"), mergeHow: field("Merge-Type"), content: doc.Text(cmp.Or(document.Get(item, "content"), item))}
			p.kind = cmp.Or(strings.TrimPrefix(field("type"), "text/"), typeOf(p.content), typeConfig)
			if c.m.Limits.Count(limit.Parts, 1, p.content) {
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
	c.m.Lose(c.scripts[kind][name], "a later script has the same filename, and cloud-init writes it over this one", "give each part a filename of its own")
	c.scripts[kind][name] = content
}

// run follows the parts in the order of cloud-init's stages.
func (c *cloudInit) run() {
	for _, hook := range c.hooks {
		runScript(c.m, hook)
	}
	c.config.reportDropped()
	if script := c.config.script("bootcmd"); script.Len() > 0 {
		runScript(c.m, script)
	}
	c.config.writeFiles(false)
	c.config.writeUnits()
	if script := c.config.script("runcmd"); script.Len() > 0 {
		c.addScript(typeScript, "runcmd", script)
	}
	c.config.writeFiles(true)
	for _, kind := range scriptTypes {
		for _, name := range slices.Sorted(maps.Keys(c.scripts[kind])) {
			c.runPart(c.scripts[kind][name])
		}
	}
	for _, content := range c.unhandled {
		if c.hasHandler || strings.HasPrefix(content.TrimSpace().String(), "$") {
			c.m.Mentions.SetUnreadReason(content, "the type of its MIME part is not known")
		} else if !anyLauncherPart(c.m, func(p *machine.Part) bool { return p.Is(content) }) {
			c.m.Lose(content, "cloud-init ignores a part of this Content-Type", "use text/x-shellscript or text/cloud-config")
		}
	}
}

func (c *cloudInit) runPart(content text.Text) {
	switch s := content.String(); {
	case strings.HasPrefix(s, "#!") && !machine.IsScript(content):
		c.m.Mentions.SetUnreadReason(content, "its script is not for a shell")
		shell.NewRunner(c.m).RunForeign(content)
		return
	case !strings.HasPrefix(s, "#!") && c.m.Mentions.In(content):
		// Amazon Linux's cloud-init hands such a script to a shell, and others fail on it.
		c.m.Add(finding.Warn(finding.Encoding, content.Place(), `this script does not start with "#!", so most builds of cloud-init cannot run it`,
			`make "#!/bin/bash" its very first line`))
	}
	runScript(c.m, content)
}
