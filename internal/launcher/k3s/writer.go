package k3s

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
)

// writer collects changes to the items of one file, and writes each in the form
// that its list has.
type writer struct {
	file      *document.File
	templated bool
	// lists are those of the file, and then those that are new.
	lists []*list
	// suffix is what the key of a new list ends in.
	suffix string
	// changed has the new text of items by their index. An empty one is removed.
	changed map[*list]map[int]string
	added   map[*list][]string
}

func newWriter(c *Config, appends bool) *writer {
	w := &writer{file: c.files[len(c.files)-1], templated: c.Templated, changed: map[*list]map[int]string{}, added: map[*list][]string{}}
	for _, l := range c.lists {
		if w.owns(l) {
			w.lists = append(w.lists, l)
		}
	}
	// A file that adds to any list is taken for a drop-in.
	if appends || len(w.file.Roots) > 0 && slices.ContainsFunc(document.Pairs(w.file.Roots[0]), func(p document.Pair) bool { return strings.HasSuffix(p.Key.Value, "+") }) {
		w.suffix = "+"
	}
	return w
}

func (w *writer) owns(l *list) bool { return l.file == w.file }

func (w *writer) remove(c cellID) { w.set(c, "") }

func (w *writer) set(c cellID, item string) {
	if w.changed[c.list] == nil {
		w.changed[c.list] = map[int]string{}
	}
	w.changed[c.list][c.index] = item
}

// add appends to the file's last list of that name, which no other in it can replace.
// A list that clears an earlier one stays empty, or that one would be meant again.
func (w *writer) add(name string, items ...string) {
	suffix := w.suffix
	for _, l := range slices.Backward(w.lists) {
		if l.name == name && l.clears {
			suffix = "+"
			break
		} else if l.name == name {
			w.added[l] = append(w.added[l], items...)
			return
		}
	}
	l := &list{name: name, place: w.file.Whole(), field: document.Pair{Key: document.String(name + suffix)}}
	w.lists, w.added[l] = append(w.lists, l), items
}

// editor returns the changes to the file. The error is a [finding.Finding].
func (w *writer) editor() (*document.Editor, error) {
	edit, uses := w.file.Edit(), map[string]int{}
	for _, l := range w.lists {
		uses[l.field.Key.Value]++
	}
	for _, l := range w.lists {
		switch key := l.field.Key.Value; {
		case len(w.changed[l])+len(w.added[l]) == 0:
			continue
		case len(w.file.Holes) > 0:
			return nil, finding.Refuse(w.file.Holes[0].Place(), "this placeholder may stand for more keys or items, or leave ours out", "fill it in first")
		case w.file.StartsEmpty:
			return nil, finding.Refuse(w.file.Whole(), "the first document is empty, and k3s reads no other", "remove the extra ---")
		case l.field.Value == nil && len(w.file.Roots) > 0 && document.Get(w.file.Roots[0], key) != nil:
			return nil, finding.Refuse(w.file.Place(document.Get(w.file.Roots[0], key)), key+" comes from a merge key, which k3s does not follow", "write it at the top of the file")
		case uses[key] > 1:
			return nil, finding.Refuse(l.place, key+" is given more than once in this file", "join its items into one list")
		case !document.IsSequence(l.field.Value) && len(l.items) > 0 && w.isPlaceholder(l.items[0].String()):
			return nil, finding.Refuse(l.place, "the placeholder in "+key+" may stand for a whole list", "fill it in first, or write it as an item of a list")
		}
		w.write(edit, l)
	}
	return edit, nil
}

// write makes the changes to one list. A single string stays one if it can.
func (w *writer) write(edit *document.Editor, l *list) {
	key, changed, added, isList := l.field.Key.Value, w.changed[l], w.added[l], document.IsSequence(l.field.Value)
	old := document.Items(l.field.Value)
	if !isList && l.field.Value != nil {
		old = []*yaml.Node{l.field.Value}
	}
	nodes, like := slices.Clone(old), (*yaml.Node)(nil)
	for i, n := range old {
		if item, ok := changed[i]; ok && item == "" {
			nodes[i] = nil
		} else if ok {
			nodes[i] = itemNode(item, n)
			nodes[i].LineComment = n.LineComment
		}
		like = n
	}
	for _, item := range added {
		nodes = append(nodes, itemNode(item, like))
	}
	if isList {
		for i, n := range nodes {
			if i >= len(old) || n != old[i] {
				edit.Set(nil, n, key, strconv.Itoa(i))
			}
		}
	} else if nodes = slices.DeleteFunc(nodes, func(n *yaml.Node) bool { return n == nil }); len(nodes) == 1 && document.Text(l.field.Value) != "" {
		edit.Set(nil, nodes[0], key)
	} else {
		// An empty list stays, since it may clear that of an earlier file.
		edit.Set(nil, document.Sequence(nodes...), key)
	}
}

// isPlaceholder reports whether a value starts with a placeholder.
func (w *writer) isPlaceholder(value string) bool {
	for p := range placeholder.All(value) {
		return w.templated && p.Start == 0
	}
	return false
}

// itemNode returns an item with the quotes of another, which may be nil.
func itemNode(item string, like *yaml.Node) *yaml.Node {
	n := document.String(item)
	switch {
	case placeholder.In(item):
	case document.IsNull(like):
		n.Style = yaml.DoubleQuotedStyle
	case like.Style == yaml.SingleQuotedStyle || like.Style == yaml.DoubleQuotedStyle:
		n.Style = like.Style
	}
	return n
}
