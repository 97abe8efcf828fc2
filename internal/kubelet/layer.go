package kubelet

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// The header of a kubelet's config.
const (
	ConfigAPIVersion = "kubelet.config.k8s.io/v1beta1"
	ConfigKind       = "KubeletConfiguration"
)

// labelsField does not exist, but people write it.
const labelsField = "nodeLabels"

// Layer is the config file or one drop-in.
type Layer struct {
	// dropIn is a drop-in's path in its directory, and "" for the config.
	dropIn string
	place  text.Place
	// file is nil if a launcher writes the layer, or if it cannot be parsed.
	file *document.File
	// braced says that the file starts with a brace, so a kubelet takes it for JSON.
	braced bool
	// parts has the file's documents, or what the launcher merges into one.
	parts  []Part
	faults []finding.Finding
	// unparsed has the fault of a later document, which no kubelet gets to.
	unparsed []finding.Finding
	// unread is why the kubelet is never pointed to a layer that its launcher writes, or "".
	unread string
}

// Part is a mapping of config fields, and the file that holds it.
type Part struct {
	File *document.File
	Node *yaml.Node
}

// Config returns the layer of a --config file.
func Config(file text.Text, templated bool) *Layer { return readLayer("", file, templated) }

// DropIns returns the layers of the files under --config-dir, which are given by
// their slash-separated path in it, in the order in which a kubelet applies them.
func DropIns(files map[string]text.Text, templated bool) []*Layer {
	var layers []*Layer
	// The kubelet walks the directory, so a/b.conf comes before a.conf.
	for _, path := range slices.SortedFunc(maps.Keys(files), func(a, b string) int {
		return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/"))
	}) {
		layers = append(layers, readLayer("/"+path, files[path], templated))
	}
	return layers
}

// Embedded returns the config that a launcher writes from mappings in its own files.
// The launcher gives it a header, and a later field replaces an earlier one.
func Embedded(parts ...Part) *Layer {
	l := &Layer{parts: slices.DeleteFunc(slices.Clone(parts), func(p Part) bool { return p.Node == nil })}
	if len(l.parts) > 0 {
		l.place = l.parts[0].File.Place(l.parts[0].Node)
	}
	return l
}

// EmbeddedDropIn is [Embedded] for a launcher that writes a drop-in, and that sees to
// it that the kubelet accepts one.
func EmbeddedDropIn(parts ...Part) *Layer {
	l := Embedded(parts...)
	l.dropIn = "/embedded.conf"
	return l
}

// UnreadDropIn is [EmbeddedDropIn] for one that the kubelet does not get, for a reason.
func UnreadDropIn(reason string, parts ...Part) *Layer {
	l := EmbeddedDropIn(parts...)
	l.unread = reason
	return l
}

func readLayer(dropIn string, file text.Text, templated bool) *Layer {
	dialect := document.Kubernetes
	if templated {
		dialect |= document.Templated
	}
	l := &Layer{dropIn: dropIn, braced: document.StartsAsJSON(file.String())}
	var err error
	l.file, err = document.Read(file, dialect)
	if l.file != nil {
		if !l.skipped() {
			l.unparsed = edge.Findings(err)
		}
		l.place = l.file.Whole()
		for _, root := range l.file.Roots {
			l.parts = append(l.parts, Part{l.file, root})
		}
	} else if !l.skipped() {
		l.faults = edge.Findings(err)
	}
	return l
}

func (l *Layer) isDropIn() bool { return l.dropIn != "" }

// skipped reports whether the kubelet passes over the file.
func (l *Layer) skipped() bool {
	return l.unread != "" || l.isDropIn() && !strings.HasSuffix(l.dropIn, ".conf")
}

// read returns the parts that the kubelet reads: of a file, the first document.
func (l *Layer) read() []Part {
	switch {
	case l.skipped():
		return nil
	case l.file != nil:
		return l.parts[:min(1, len(l.parts))]
	}
	return l.parts
}

// isEmpty reports whether the layer is a file that [Reading.Write] gives a header.
func (l *Layer) isEmpty() bool {
	return l.file != nil && !l.skipped() && (len(l.parts) == 0 || document.IsMapping(l.parts[0].Node) && len(l.parts[0].Node.Content) == 0)
}

// configField is a field of a layer in which someone listed taints or labels.
type configField struct {
	layer *Layer
	Part
	document.Pair
	// taints has one item for each of the list's entries, if those are taints.
	taints []configTaint
}

// miscased reports whether the field's name is in another case than the API's.
// That matters in the config, but a kubelet decodes drop-ins without regard to it.
func (f *configField) miscased() bool { return f.Key.Value != syntax.TaintsField }

func (f *configField) misspelt() string {
	return fmt.Sprintf("the kubelet ignores %s; the field is spelt %s", f.Key.Value, syntax.TaintsField)
}

func (r *Reading) fieldLists(layer *Layer) []*list {
	var lists []*list
	for i, part := range layer.parts {
		for _, pair := range document.Pairs(part.Node) {
			labels := strings.EqualFold(pair.Key.Value, labelsField)
			if !labels && !strings.EqualFold(pair.Key.Value, syntax.TaintsField) {
				continue
			}
			f := &configField{layer: layer, Part: part, Pair: pair}
			l := &list{kind: nodemeta.Taint, place: part.File.Place(pair.Key), field: f}
			switch {
			case labels:
				l.kind, l.ignored = nodemeta.Label, "the kubelet's config has no field for labels; use --"+syntax.LabelsFlag
			case layer.unread != "":
				l.ignored = layer.unread
			case layer.skipped():
				l.ignored = "the kubelet skips a drop-in whose name does not end in .conf"
			case i >= len(layer.read()):
				l.ignored = "the kubelet reads only the first document of a file"
			case f.miscased() && !layer.isDropIn():
				l.ignored = f.misspelt()
			}
			if labels {
				l.entries = r.cut(l, f.labelItems)
			} else {
				r.readTaints(l)
			}
			lists = append(lists, l)
		}
	}
	return lists
}

// labelItems yields the items of a field of labels, whether it is a map, a list or
// a comma list.
func (f *configField) labelItems(yield func(text.Text) bool) {
	for _, pair := range document.Pairs(f.Value) {
		if !yield(text.At(f.File.Place(pair.Key), pair.Key.Value+"="+document.Text(pair.Value))) {
			return
		}
	}
	for _, n := range append(document.Items(f.Value), f.Value) {
		for item := range syntax.Items(f.File.Text(n), true) {
			if !yield(item) {
				return
			}
		}
	}
}

// configTaint is one item of registerWithTaints.
type configTaint struct {
	node                          *yaml.Node
	key, value, effect, timeAdded *yaml.Node
	unknown                       []document.Pair
}

// readTaints gives a field's list its entries, with the text as it was typed.
func (r *Reading) readTaints(l *list) {
	f := l.field
	items := document.Items(f.Value)
	f.taints, l.entries = make([]configTaint, len(items)), make([]Entry, len(items))
	for i, item := range items {
		t := &f.taints[i]
		t.node = item
		for _, pair := range document.Pairs(item) {
			if field := t.field(pair.Key.Value, f.layer.isDropIn()); field != nil {
				*field = pair.Value
			} else {
				t.unknown = append(t.unknown, pair)
			}
		}
		e := &l.entries[i]
		if s := document.Text(item); r.unresolved(s) {
			*e = NewEntry(nodemeta.Taint, f.File.Text(item), true)
			continue
		}
		e.Key = nodemeta.Key{Kind: nodemeta.Taint, Name: document.Text(t.key), Effect: corev1.TaintEffect(document.Text(t.effect))}
		e.Value, e.Place = document.Text(t.value), f.File.Place(item)
		e.Unresolved = r.unresolved(e.Item())
	}
	if s := document.Text(f.Value); r.unresolved(s) {
		f.taints, l.entries = []configTaint{{node: f.Value}}, []Entry{NewEntry(nodemeta.Taint, f.File.Text(f.Value), true)}
	}
}
