package bottlerocket

import (
	"maps"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/syntax"
)

// table is node-labels or node-taints as it should be.
type table struct {
	name string
	// want has the strings of each key: a label's value, or a key's taints.
	want map[string][]string
}

func newTable(name string, entries []kubelet.Entry) table {
	t := table{name, make(map[string][]string, len(entries))}
	for _, e := range entries {
		key, value := syntax.CutLabel(e.Item())
		t.want[key] = append(t.want[key], value)
	}
	return t
}

func (t table) path() []string { return []string{"settings", "kubernetes", t.name} }

// add writes what the file lacks, in the form that its neighbours have. It removes
// nothing, so that each addition still has its neighbour to go by.
func (t table) add(l *lines, root *value) {
	old := root.get(t.path()...)
	var last *value
	if old != nil {
		for _, last = range old.members {
			t.update(l, last)
		}
	}
	var added []string
	for _, key := range slices.Sorted(maps.Keys(t.want)) {
		if old.get(key) == nil {
			added = append(added, t.entry(l, key, last))
		}
	}
	switch {
	case len(added) == 0:
	case last != nil && last.within != nil:
		s, _ := l.extent(last)
		l.addElements(s, added)
	case last != nil:
		s, _ := l.extent(last)
		l.addLines(s, added)
	case old == nil:
		t.create(l, root, added)
	case old.form == inlineTable:
		addFirst(l, old, strings.Join(added, ", "))
	default:
		l.insert(l.endOfLine(old.name.end), l.newline+strings.Join(added, l.newline))
	}
}

// entry returns a new key and its value, with the dotted prefix and the quotes of
// the neighbour, which may be nil. A valid label or taint needs no escape.
func (t table) entry(l *lines, key string, neighbour *value) string {
	prefix, quote := "", `"`
	if neighbour != nil {
		prefix, quote = l.text[neighbour.start:neighbour.name.start], quoteOf(l, neighbour.strings()[0])
	}
	text := strings.Join(quoted(quote, t.want[key]), ", ")
	if t.name == taintsTable {
		text = "[" + text + "]"
	}
	return prefix + quote + key + quote + " = " + text
}

func quoteOf(l *lines, s *value) string { return l.text[s.at.start : s.at.start+1] }

func quoted(quote string, texts []string) []string {
	out := make([]string, len(texts))
	for i, s := range texts {
		out[i] = quote + s + quote
	}
	return out
}

// strings returns the items of an array, or a string as its own only item.
func (v *value) strings() []*value {
	if v.form == arrayValue {
		return v.members
	}
	return []*value{v}
}

// update gives an entry the strings that it lacks. A new value takes the place of
// the old one with the same effect.
func (t table) update(l *lines, entry *value) {
	want, items := t.want[entry.key], entry.strings()
	has := map[string]bool{}
	for _, item := range items {
		has[item.text] = true
	}
	missing := slices.DeleteFunc(slices.Clone(want), func(s string) bool { return has[s] })
	if len(missing) == 0 {
		return
	}
	last := items[len(items)-1]
	quote := quoteOf(l, last)
	if entry.form == stringValue {
		texts := quoted(quote, missing)
		if len(missing) < len(want) {
			texts = slices.Insert(texts, 0, l.text[last.at.start:last.at.end])
		}
		if len(texts) > 1 {
			texts = []string{"[" + strings.Join(texts, ", ") + "]"}
		}
		l.replace(last.at, texts[0])
		return
	}
	for _, item := range items {
		i := slices.IndexFunc(missing, func(s string) bool { return effectOf(s) == effectOf(item.text) })
		if i >= 0 && !slices.Contains(want, item.text) {
			l.replace(item.at, quote+missing[i]+quote)
			missing = slices.Delete(missing, i, i+1)
		}
	}
	if len(missing) > 0 {
		l.addElements(last.at, quoted(quote, missing))
	}
}

func effectOf(taint string) string { return taint[strings.LastIndexByte(taint, ':')+1:] }

// create adds the table. It goes at the end of the file, unless an inline table is
// above it, which nothing outside may extend.
func (t table) create(l *lines, root *value, added []string) {
	path := t.path()
	for n := len(path) - 1; n > 0; n-- {
		if parent := root.get(path[:n]...); parent != nil && parent.form == inlineTable {
			addFirst(l, parent, strings.Join(path[n:], ".")+" = { "+strings.Join(added, ", ")+" }")
			return
		}
	}
	addTable(l, path, added)
}

// addTable adds a header and its entries at the end, below an empty line.
func addTable(l *lines, path, entries []string) {
	text := strings.Join(append([]string{"[" + strings.Join(path, ".") + "]"}, entries...), l.newline) + l.newline
	switch body := strings.TrimPrefix(l.text, byteOrderMark); {
	case body == "", strings.HasSuffix(body, "\n"+l.newline):
	case strings.HasSuffix(body, "\n"):
		text = l.newline + text
	default:
		text = l.newline + l.newline + text
	}
	l.insert(len(l.text), text)
}

// addFirst puts text at the start of an inline table.
func addFirst(l *lines, inline *value, text string) {
	next := l.skipBlanks(inline.at.end)
	if len(inline.members) == 0 {
		l.replace(span{inline.at.end, next}, " "+text+" ")
	} else {
		l.insert(next, text+", ")
	}
}

// prune removes the keys and strings that are not wanted.
func (t table) prune(l *lines, root *value) {
	old := root.get(t.path()...)
	if old == nil {
		return
	}
	for _, entry := range old.members {
		wanted := map[string]bool{}
		for _, s := range t.want[entry.key] {
			wanted[s] = true
		}
		if len(wanted) > 0 {
			for _, item := range entry.strings() {
				if !wanted[item.text] {
					l.remove(item.at)
				}
				delete(wanted, item.text)
			}
			continue
		}
		l.removeEntry(entry)
	}
}
