package kubelet

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/version"
)

// This file models how a kubelet loads one file, before it looks at any field. It
// takes a file that starts with a brace for JSON. Of any other it converts the first
// YAML document to JSON. It then looks for the header.

// checkLayer fails on a file that the kubelet cannot load, whatever taints it lists.
// With rendered set, it passes over what [Reading.Write] replaces.
func (k *kubelet) checkLayer(l *Layer, rendered bool) {
	if l.file == nil || l.skipped() {
		return
	}
	for _, f := range l.unparsed {
		if rendered {
			k.faults.Add(f)
		} else {
			k.Doubts = append(k.Doubts, finding.Warn(finding.Invalid, f.Place, "a kubelet never reads this far, so whatever is listed here is lost: "+f.Cause, f.Remedy))
		}
	}
	switch {
	case l.braced && !l.file.JSON && !k.unresolved(l.file.Content().String()):
		k.fail(l.place, "a kubelet reads a file that starts with a brace as JSON, which this is not, and will not start",
			"quote every key, and drop any trailing comma, comment or second document; or put --- on a line above it")
	case l.file.StartsEmpty && len(l.parts) > 0:
		k.fail(l.place, "a kubelet reads only the first document of a file, and will not start since that is empty", "drop the extra ---")
	case len(l.parts) == 0:
		k.checkHeader(l, nil)
	default:
		k.checkHeader(l, l.parts[0].Node)
		c := keyCheck{kubelet: k, layer: l, strict: k.patches(l), rendered: rendered}
		c.value(l.parts[0].Node)
	}
	// Writing a flow mapping may drop what stands above it, and so make it JSON, in
	// which a repeated key is decoded in another order.
	if rendered && !l.braced && !k.patches(l) && len(l.parts) > 0 && l.parts[0].Node.Style&yaml.FlowStyle != 0 {
		for _, name := range []string{"apiVersion", "kind", registerNodeField} {
			if uses := pairsNamed(document.Pairs(l.parts[0].Node), name); len(uses) > 1 {
				k.fail(l.file.Place(uses[1].Key), name+" is given twice, and an edit could change which one counts", "keep one")
			}
		}
	}
}

// patches reports whether the kubelet applies a layer as a merge patch. It decodes
// any other as a whole config.
func (k *kubelet) patches(l *Layer) bool {
	return l.isDropIn() && k.Minor.Supports(version.MergedDropIns)
}

// asWritten reports whether the kubelet's decoder gets the file's own bytes, in which
// a key may come twice. Every other layer goes through a Go map first.
func (k *kubelet) asWritten(l *Layer) bool { return l.braced && !k.patches(l) }

// decoderOrder returns some pairs of one of a layer's mappings in the order in which
// the kubelet decodes them. A Go map keeps the last of each key, and is written sorted.
func (k *kubelet) decoderOrder(l *Layer, pairs []document.Pair) []document.Pair {
	if len(pairs) < 2 || k.asWritten(l) {
		return pairs
	}
	slices.Reverse(pairs)
	slices.SortStableFunc(pairs, func(a, b document.Pair) int { return strings.Compare(a.Key.Value, b.Key.Value) })
	return slices.CompactFunc(pairs, func(a, b document.Pair) bool { return a.Key.Value == b.Key.Value })
}

// pairsNamed returns the pairs whose key is name, in any case.
func pairsNamed(pairs []document.Pair, name string) (named []document.Pair) {
	for _, p := range pairs {
		if strings.EqualFold(p.Key.Value, name) {
			named = append(named, p)
		}
	}
	return named
}

// checkHeader fails unless the kubelet accepts the file's apiVersion and kind. It
// finds those of a config without regard to case, and those of a patch by exact name.
func (k *kubelet) checkHeader(l *Layer, root *yaml.Node) {
	pairs, wellFormed := document.Pairs(root), true
	read := func(name string) (value string) {
		var exact string
		for _, p := range k.decoderOrder(l, pairsNamed(pairs, name)) {
			wellFormed = wellFormed && document.IsString(p.Value)
			if !document.IsNull(p.Value) {
				value = p.Value.Value
			}
			if p.Key.Value == name {
				exact = document.Text(p.Value)
			}
		}
		wellFormed = wellFormed && (name == "kind" || strings.Count(value, "/") < 2)
		if k.patches(l) {
			return exact
		}
		return value
	}
	apiVersion, kind := read("apiVersion"), read("kind")
	anyKind := k.patches(l) && k.Minor.Supports(version.OverlaidDropIns) && strings.Count(apiVersion, "/") < 2
	accepted := apiVersion == ConfigAPIVersion && kind == ConfigKind || anyKind && kind != ""
	if !wellFormed || !accepted {
		k.fail(l.place, "a kubelet will not start with a file of another kind, or of none", fmt.Sprintf("begin it with %q and %q", "apiVersion: "+ConfigAPIVersion, "kind: "+ConfigKind))
	}
}

// keyCheck looks through a document for keys that stop a kubelet.
type keyCheck struct {
	*kubelet
	layer *Layer
	// strict says that a key twice is fatal. In a config it is only logged.
	strict, rendered bool
}

func (c keyCheck) value(n *yaml.Node) {
	n = unalias(n)
	if n.Kind == yaml.MappingNode {
		var seen map[string]bool
		if c.strict {
			seen = make(map[string]bool, len(n.Content)/2)
		}
		c.mapping(n, seen, c.rendered && n == c.layer.parts[0].Node)
		return
	}
	for _, item := range n.Content {
		c.value(item)
	}
}

// mapping checks the pairs that n has or merges in. With rewritten set, n is the
// root, whose own lists of taints and labels are about to be replaced.
func (c keyCheck) mapping(n *yaml.Node, seen map[string]bool, rewritten bool) {
	for i := 0; i < len(n.Content) && !c.faults.Full(); i += 2 {
		key, value := unalias(n.Content[i]), unalias(n.Content[i+1])
		fail := func(message, fix string) { c.fail(c.layer.file.Place(key), message, fix) }
		switch {
		case key.Tag == "!!merge":
			merged := []*yaml.Node{value}
			if document.IsSequence(value) {
				merged = document.Items(value)
			}
			for _, m := range merged {
				switch {
				case !document.IsMapping(m):
					fail("a kubelet will not start unless << merges a map, or a list of maps", "mend it, or drop it")
				case rewritten && c.strict && document.Get(m, syntax.TaintsField) != nil:
					fail("a drop-in cannot override the "+syntax.TaintsField+" that << merges in", "write that field in the drop-in itself")
				default:
					c.mapping(m, seen, false)
				}
			}
			continue
		case rewritten && (strings.EqualFold(key.Value, syntax.TaintsField) || strings.EqualFold(key.Value, labelsField)):
			continue
		case c.in.Templated && !document.IsScalar(key):
		case !document.IsScalar(key) || document.IsNull(key):
			fail("a kubelet will not start with a key that is null or nested", "quote it")
		case seen[key.Value]:
			fail(fmt.Sprintf("a kubelet will not start with a drop-in that has %q twice, even through <<", firstWord(key.Value)), "keep one")
		case c.strict:
			seen[key.Value] = true
		}
		c.value(value)
	}
}

func unalias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
