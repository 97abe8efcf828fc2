package terraform

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/pool"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
	"github.com/nodemark/nodemark/kubeletargs/boot/terraform/internal/eval"
)

// collect adds the inputs that a block comes to.
func (r *root) collect(b eval.Block) {
	c := &collector{root: r, block: b, at: b.Path[len(b.Path)-1].At}
	if !b.IsSupposed {
		r.made[c.at.Place()] = true
	}
	// A module's source may start with the host of its registry.
	blockType := strings.ToLower(registryHost.ReplaceAllString(b.Type, ""))
	switch {
	case pool.IsBlockOf(r.blocks, blockType):
		c.markFilled(b.Value)
		header := text.At(c.at.Place(), "apiVersion: "+pool.BlockGroup+"/v1")
		kind := pool.Field(text.At(c.at.Place(), "kind"), pool.Quote(text.At(c.at.Place(), blockType)))
		c.add(pool.Document(header, kind, pool.Field(text.At(c.at.Place(), "spec"), c.render(b.Value, c.at))), false)
	case strings.HasSuffix(b.Type, "cloudinit_config"):
		c.addParts(field(b.Value, "part"))
	default:
		switch b.Type {
		case "ct_config":
			c.doubtSnippets(field(b.Value, "snippets"))
		case "kind_cluster":
			c.isDoubted = true
			c.setDoubt("this is read apart from the config that kind patches with it", "check that config")
		}
		c.doubtUploads(field(b.Value, "provisioner"))
		rest := c.addStrings("", b.Value)
		if c.hasEntries {
			c.add(pool.Field(text.At(c.at.Place(), "block"), c.render(rest, c.at)), false)
		}
	}
}

var registryHost = regexp.MustCompile(`^registry\.\w+\.\w+/`)

// A collector finds the inputs of one block.
type collector struct {
	*root
	block eval.Block
	at    text.Text
	// doubts are notes for each Node, and isDoubted says that none of its entries and errors is certain.
	doubts    []finding.Finding
	isDoubted bool
	// hasEntries says that the block has a key which may be for labels or taints, or a Kubernetes object.
	hasEntries bool
}

// setDoubt gives each Node of the block a note, in place of any earlier one.
func (c *collector) setDoubt(cause, remedy string) {
	c.doubts = []finding.Finding{machine.Unresolved(c.at.Place(), cause, remedy)}
}

// field returns one of a map, and null if the value is no map or lacks it.
func field(v cty.Value, name string) cty.Value {
	if eval.IsMap(v) {
		if value, ok := v.AsValueMap()[name]; ok {
			return value
		}
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

func (c *collector) add(t text.Text, isScript bool) {
	t = eval.AsTemplate(t)
	if !c.Limits.Charge(limit.Copied, t.Size(), c.at) {
		return
	}
	in := machine.Input{Name: c.at.Place().File, Text: t, IsScript: isScript, Doubts: c.doubts, IsDoubted: c.isDoubted || c.block.IsSupposed}
	if c.block.IsSupposed {
		const cause = "with these values Terraform is not seen to make this block, so it is judged for any that do"
		note := machine.Unresolved(c.at.Place(), cause, "check a root that makes it")
		in.Doubts = append(slices.Clip(in.Doubts), note)
	}
	c.inputs = append(c.inputs, input{Input: in, block: c.block})
}

var (
	// scriptName matches the names of the attributes that something runs.
	scriptName = regexp.MustCompile(`(?i)(?:user|custom)_?-?data|script|command|\binline\b`)
	nodeAtEnd  = regexp.MustCompile(`node.?(?:group.?|pool.?)?$`)
)

// isEntryName reports whether a text has a name for taints, or for the labels of a Node.
func isEntryName(s string) bool {
	s = strings.ToLower(s)
	for rest := s; ; {
		before, after, found := strings.Cut(rest, "label")
		if !found {
			return strings.Contains(s, "taint")
		}
		if nodeAtEnd.MatchString(before[max(0, len(before)-len("node_group_")):]) {
			return true
		}
		rest = after
	}
}

// addStrings adds each string of a value that is worth reading as a file, and returns the value without those.
// Name is that of the nearest attribute.
func (c *collector) addStrings(name string, v cty.Value) cty.Value {
	switch {
	case eval.IsString(v):
		if c.addString(name, v.AsString()) {
			return cty.DynamicVal
		}
	case eval.IsMap(v) && v.LengthInt() > 0:
		fields := map[string]cty.Value{}
		for key, value := range v.Elements() {
			c.hasEntries = c.hasEntries || isEntryName(key.AsString()) || key.AsString() == "apiVersion"
			fields[key.AsString()] = c.addStrings(key.AsString(), value)
		}
		return cty.ObjectVal(fields)
	case eval.IsList(v) && name == "inline":
		return c.addStrings(name, c.Join("\n", v, c.at))
	case eval.IsList(v):
		return eval.MapParts(v, func(item cty.Value) cty.Value { return c.addStrings(name, item) })
	}
	return v
}

func (c *collector) addString(name, s string) bool {
	s = c.Decoded(s)
	c.markFilled(cty.StringVal(s))
	// One word is a name or an entry, unless it is a flag or is encoded.
	isText := strings.ContainsAny(s, " \n{") || strings.Contains(s, "--")
	if !isText {
		_, isText = userdata.Base64(text.Plain(s))
	}
	if !isText {
		return false
	}
	// A script that starts a launcher may have its labels and taints in a hole.
	isScript, least := scriptName.MatchString(name), mention.Possible
	if isScript && placeholder.HasToken(s) {
		least = mention.Hint
	}
	mayMatter := c.mentions(s, least) || c.tree.Catalog.MayDefine(s)
	if mayMatter {
		c.add(c.TextOf(s, c.at), isScript)
	}
	return mayMatter
}

func (c *collector) mentions(s string, least mention.Weight) bool {
	return c.Limits.Charge(limit.Copied, len(s), c.at) && c.tree.Catalog.Vocabulary.Holds(s, least)
}

// markFilled records the files that the strings of a value come from.
func (c *collector) markFilled(v cty.Value) {
	for _, s := range eval.Strings(v) {
		for _, name := range c.FilesOf(s) {
			c.filled[name] = true
		}
	}
}

// doubtSnippets is for Butane that a provider joins with more of it.
func (c *collector) doubtSnippets(snippets cty.Value) {
	mayChangeNode := func(s string) bool {
		return c.mentions(s, mention.Hint) || placeholder.IsToken(s)
	}
	hasUnknown := eval.IsList(snippets) && slices.ContainsFunc(snippets.AsValueSlice(), func(v cty.Value) bool { return !v.IsKnown() })
	if !snippets.IsKnown() || hasUnknown || slices.ContainsFunc(eval.Strings(snippets), mayChangeNode) {
		c.setDoubt("a snippet may change the Node, and is not joined with the content", "check the JSON of a plan")
	}
}

// doubtUploads is for a machine that gets its files from one provisioner, and its commands from another.
func (c *collector) doubtUploads(provisioners cty.Value) {
	isUpload := func(v cty.Value) bool { return !field(v, "destination").IsNull() }
	if eval.IsList(provisioners) && slices.ContainsFunc(provisioners.AsValueSlice(), isUpload) {
		c.setDoubt("the files and commands of these provisioners are read apart, and one may change another's Node", "check the machine's root")
	}
}

// addParts adds the MIME message that a provider makes of the parts of user data.
func (c *collector) addParts(parts cty.Value) {
	const boundary = "MIMEBOUNDARY"
	if !eval.IsList(parts) {
		return
	}
	c.markFilled(parts)
	var b text.Builder
	b.WriteAt(c.at, "Content-Type: multipart/mixed; boundary="+boundary+"\nMIME-Version: 1.0\n\n")
	for _, part := range parts.Elements() {
		content, mediaType := field(part, "content"), field(part, "content_type")
		if !eval.IsString(content) || !mediaType.IsKnown() || !field(part, eval.MaybeKey).IsNull() {
			c.setDoubt("a part of this user data cannot be told, and may change the Node", "check the JSON of a plan")
			continue
		}
		header := "text/plain"
		if eval.IsString(mediaType) && mediaType.AsString() != "" {
			header = mediaType.AsString()
		}
		t := c.TextOf(content.AsString(), c.at)
		b.WriteAt(t, "--"+boundary+"\nContent-Type: "+header+"\n\n")
		b.Write(t)
		b.WriteAt(t, "\n")
	}
	b.WriteAt(c.at, "--"+boundary+"--\n")
	if c.mentions(b.Text().String(), mention.Possible) {
		c.add(b.Text(), true)
	}
}
