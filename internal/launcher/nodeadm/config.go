package nodeadm

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
)

// What a NodeConfig starts with.
const (
	APIVersion = "node.eks.aws/v1alpha1"
	Kind       = "NodeConfig"
	Header     = "apiVersion: " + APIVersion + "\nkind: " + Kind + "\n"
)

// Config is one NodeConfig.
type Config struct {
	File *document.File
	// Flags has the items of spec.kubelet.flags, and Kubelet is spec.kubelet.config or nil.
	Flags   []*yaml.Node
	Kubelet *yaml.Node

	// part and blob are the envelopes that it came in.
	part userdata.Part
	blob userdata.Blob
}

// Ignored is text that nodeadm passes over, though it seems meant for the Node.
type Ignored struct {
	Place text.Place
	// Texts has the keys and values that are passed over.
	Texts         []text.Text
	Cause, Remedy string
	// Document says that it is a YAML document after the first.
	Document bool
}

// readConfig reads a NodeConfig, and returns nil if nodeadm would refuse it.
func (r *Reader) readConfig(t text.Text) *Config {
	f, err := r.parse(t)
	if err != nil {
		r.fail(err)
		return nil
	}
	if len(f.Roots) == 0 || f.StartsEmpty || typeField(f.Roots[0], "kind") == nil {
		r.refuse(t.TrimSpace().Place(), "this is not a NodeConfig, nor one in base64 or gzip",
			fmt.Sprintf("begin its first document with %q and %q", "apiVersion: "+APIVersion, "kind: "+Kind))
		return nil
	}
	root, earlierFaults := f.Roots[0], len(r.Findings.All())
	isTemplate := func() bool { return r.Templated && placeholder.In(t.String()) }
	if document.StartsAsJSON(t.String()) && !f.JSON && !isTemplate() {
		r.refuse(f.Place(root), "nodeadm takes a NodeConfig that starts with a brace for JSON, and this one is not",
			"look for a trailing comma, a comment or a missing quote")
	}
	for _, field := range [][2]string{{"apiVersion", APIVersion}, {"kind", Kind}} {
		if n := typeField(root, field[0]); document.Text(n) != field[1] && !r.isOpen(n) {
			r.refuse(f.Place(cmp.Or(n, root)), fmt.Sprintf("nodeadm refuses any other %s than %s", field[0], field[1]), "write that")
		}
	}
	spec := document.Get(root, "spec")
	kubelet := document.Get(spec, "kubelet")
	flags := document.Get(kubelet, "flags")
	c := &Config{File: f, Flags: document.Items(flags), Kubelet: document.Get(kubelet, "config")}
	for _, n := range []*yaml.Node{spec, kubelet, c.Kubelet} {
		if !document.IsNull(n) && !document.IsMapping(n) {
			r.misshapen(f, n, "spec, spec.kubelet and spec.kubelet.config must be maps", "check the indentation")
		}
	}
	if !document.IsNull(flags) && !document.IsSequence(flags) {
		r.misshapen(f, flags, "spec.kubelet.flags must be a list", "put a dash before each flag")
	}
	for _, item := range c.Flags {
		if !document.IsString(item) {
			r.refuse(f.Place(item), "a flag must be one string, or nodeadm refuses the NodeConfig", "put it in quotes")
		}
	}
	if !document.IsMapping(c.Kubelet) {
		c.Kubelet = nil
	}
	r.Open = append(r.Open, f.Holes...)
	r.noteIgnored(f, root, "")
	for _, extra := range f.Roots[1:] {
		r.Ignored = append(r.Ignored, Ignored{
			Place: f.Place(extra), Texts: scalars(nil, f, extra), Document: true,
			Cause: "a second document starts here, and nodeadm reads only the first", Remedy: "give each NodeConfig a MIME part of its own",
		})
	}
	if len(r.Findings.All()) > earlierFaults || r.Findings.Full() {
		return nil
	}
	return c
}

// typeField returns apiVersion or kind, which Kubernetes finds in any case.
func typeField(root *yaml.Node, name string) (value *yaml.Node) {
	for _, p := range document.Pairs(root) {
		if strings.EqualFold(p.Key.Value, name) {
			value = p.Value
		}
	}
	return value
}

// misshapen refuses a field of the wrong type, unless a placeholder stands for all of it.
func (r *Reader) misshapen(f *document.File, n *yaml.Node, cause, remedy string) {
	if r.isOpen(n) {
		r.Open = append(r.Open, f.Text(n))
		return
	}
	r.refuse(f.Place(n), cause, remedy)
}

func (r *Reader) isOpen(n *yaml.Node) bool {
	return r.Templated && placeholder.In(document.Text(n))
}

// fieldsRead lists the fields on the way to the kubelet, under the path of their parent.
var fieldsRead = map[string][]string{"": {"spec"}, "spec.": {"kubelet"}, "spec.kubelet.": {"flags", "config"}}

// meantForEntries matches the names under which people put labels and taints.
var meantForEntries = regexp.MustCompile(`(?i)^(kubelet|flags|(node[-_]?)?(labels|taints)|registerWithTaints|kubeletExtraArgs)$`)

// isMention reports whether a text names a flag or field of the kubelet that sets labels or taints.
func isMention(s string) bool {
	dashed := strings.ReplaceAll(s, "_", "-")
	return strings.Contains(dashed, syntax.LabelsFlag) || strings.Contains(dashed, syntax.TaintsFlag) || strings.Contains(dashed, syntax.TaintsField)
}

// noteIgnored notes the fields of a mapping that nodeadm drops. Its decoder is not
// strict, so it says nothing of an unknown key, or of the first of two equal ones.
func (r *Reader) noteIgnored(f *document.File, n *yaml.Node, path string) {
	pairs, last := document.Pairs(n), map[string]int{}
	for i, p := range pairs {
		last[p.Key.Value] = i
	}
	for i, p := range pairs {
		name := p.Key.Value
		known := slices.Contains(fieldsRead[path], name)
		if known && last[name] == i {
			if below := path + name + "."; fieldsRead[below] != nil {
				r.noteIgnored(f, p.Value, below)
			}
			continue
		}
		isMeant := known || meantForEntries.MatchString(name) || hasMention(p.Key) || hasMention(p.Value)
		if !isMeant || path+name == "metadata" {
			continue
		}
		ignored := Ignored{Place: f.Place(p.Key), Texts: scalars(scalars(nil, f, p.Key), f, p.Value)}
		if known {
			ignored.Cause = fmt.Sprintf("%s%s is given again on line %d, and nodeadm reads only the last", path, name, f.Place(pairs[last[name]].Key).Line)
			ignored.Remedy = "join the two"
		} else {
			ignored.Cause = fmt.Sprintf("nodeadm takes nothing for the kubelet from %s%.40s", path, name)
			ignored.Remedy = "put flags in spec.kubelet.flags and settings in spec.kubelet.config"
		}
		r.Ignored = append(r.Ignored, ignored)
		if len(r.Ignored) > finding.MaxFaults {
			cause := fmt.Sprintf("nodeadm would ignore more than the limit of %d fields", finding.MaxFaults)
			r.Findings.Add(finding.Exceeded(ignored.Place, cause, "check the indentation"))
			return
		}
	}
}

// hasMention reports whether [isMention] holds for a key or a value of a tree.
func hasMention(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && isMention(n.Value) || slices.ContainsFunc(n.Content, hasMention)
}

// scalars appends the keys and values of a tree. An alias repeats what is elsewhere.
func scalars(texts []text.Text, f *document.File, n *yaml.Node) []text.Text {
	if n.Kind == yaml.ScalarNode {
		return append(texts, f.Text(n))
	}
	for _, child := range n.Content {
		texts = scalars(texts, f, child)
	}
	return texts
}
