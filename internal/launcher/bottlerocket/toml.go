package bottlerocket

// This is the only file that uses go-toml's unstable package, which alone gives
// positions. It relies on those of keys, strings and opening braces, which every
// release has, and on the text of any other single value being a part of the input.

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// form is what a TOML value is, and for a table, how it was defined.
type form int

const (
	otherValue form = iota // a number, a boolean or a date
	stringValue
	arrayValue
	tableArray   // [[a]]
	headerTable  // [a]
	impliedTable // a, after [a.b]
	dottedTable  // a, after a.b = 1
	inlineTable  // a = { }
)

// span is a range of bytes in the file.
type span struct{ start, end int }

// value is a TOML value with its position.
type value struct {
	form form
	// key is the last part of the value's key, and name is where that is written.
	key  string
	name span
	// start is where the whole key begins, dotted parts included.
	start int
	// at is the whole of a single value, and the opening brace of an inline table.
	at span
	// within is the outermost inline table that holds the value, or nil.
	within *value

	// bare says that it is a placeholder without quotes, which may stand for any value.
	bare bool

	text    string            // of a string, or as any other single value is written
	members []*value          // of an array or a table, in the order of the file
	byKey   map[string]*value // of a large table
}

func (v *value) isTable() bool { return v.form >= headerTable }

// get returns the value under a path of keys, or nil.
func (v *value) get(path ...string) *value {
	for _, key := range path {
		v = v.find(key)
	}
	return v
}

func (v *value) find(key string) *value {
	if v == nil || !v.isTable() {
		return nil
	}
	if v.byKey != nil {
		return v.byKey[key]
	}
	for _, m := range v.members {
		if m.key == key {
			return m
		}
	}
	return nil
}

// tomlFault is a fault at an offset in the file.
type tomlFault struct {
	offset int
	cause  string
}

// parseTOML returns the root table. The library's decoder is not used, because it
// gives no line for a repeated key and its cost is quadratic in a table's keys.
// The parser is recursive and has no limit of its own, so the caller bounds nesting.
func parseTOML(src *source) (*value, *tomlFault) {
	data := src.shape
	var parser unstable.Parser
	parser.Reset(data)
	root := &value{form: headerTable}
	table := root
	for parser.NextExpression() {
		var err *tomlFault
		if n := parser.Expression(); n.Kind == unstable.KeyValue {
			err = table.assign(src, n)
		} else {
			table, err = root.open(src, n)
		}
		if err != nil {
			return nil, err
		}
	}
	var syntax *unstable.ParserError
	if !errors.As(parser.Error(), &syntax) {
		return root, nil
	}
	offset := len(data)
	if len(syntax.Highlight) > 0 {
		offset = cap(data) - cap(syntax.Highlight)
	}
	return nil, &tomlFault{min(max(offset, 0), len(data)), strings.TrimSpace(syntax.Message)}
}

const byteOrderMark = "\ufeff"

func spanOf(n *unstable.Node) span {
	return span{int(n.Raw.Offset), int(n.Raw.Offset + n.Raw.Length)}
}

// member returns what the table has under the key, and adds it in the given form
// if it is new.
func (v *value) member(src *source, key *unstable.Node, f form) (m *value, isNew bool) {
	name, _ := src.reveal(spanOf(key), key.Data)
	if known := v.find(name); known != nil {
		return known, false
	}
	m = &value{form: f, key: name, name: spanOf(key), start: spanOf(key).start, within: v.within}
	if m.within == nil && v.form == inlineTable {
		m.within = v
	}
	v.members = append(v.members, m)
	v.index()
	return m, true
}

// index enters the new members of a table in byKey, once it has too many to search one by one.
func (v *value) index() {
	const mostSearched = 32
	if len(v.members) <= mostSearched {
		return
	}
	if v.byKey == nil {
		v.byKey = map[string]*value{}
	}
	for _, m := range v.members[len(v.byKey):] {
		v.byKey[m.key] = m
	}
}

func redefined(key *unstable.Node, m *value) *tomlFault {
	return &tomlFault{spanOf(key).start, fmt.Sprintf("the key %.80q is defined twice", m.key)}
}

// open returns the table that a header names.
func (v *value) open(src *source, header *unstable.Node) (*value, *tomlFault) {
	for keys := header.Key(); keys.Next(); {
		m, isNew := v.member(src, keys.Node(), impliedTable)
		switch last, isArray := keys.IsLast(), header.Kind == unstable.ArrayTable; {
		case last && isArray && (isNew || m.form == tableArray):
			v = &value{form: headerTable}
			m.form, m.members = tableArray, append(m.members, v)
		case last && !isArray && m.form == impliedTable:
			m.form, m.name, v = headerTable, spanOf(keys.Node()), m
		case !last && m.form == tableArray:
			v = m.members[len(m.members)-1]
		case !last && m.isTable() && m.form != inlineTable:
			v = m
		default:
			return nil, redefined(keys.Node(), m)
		}
	}
	return v, nil
}

// assign adds a key and its value to the table.
func (v *value) assign(src *source, pair *unstable.Node) *tomlFault {
	start := -1
	for keys := pair.Key(); keys.Next(); {
		if start < 0 {
			start = spanOf(keys.Node()).start
		}
		m, isNew := v.member(src, keys.Node(), dottedTable)
		if !isNew && (keys.IsLast() || m.form != dottedTable && m.form != impliedTable) {
			return redefined(keys.Node(), m)
		}
		m.form, m.start, v = dottedTable, start, m
	}
	return v.fill(src, pair.Value())
}

// fill makes v the value of the node.
func (v *value) fill(src *source, n *unstable.Node) (err *tomlFault) {
	switch n.Kind {
	case unstable.String:
		v.form, v.at = stringValue, spanOf(n)
		v.text, _ = src.reveal(v.at, n.Data)
	case unstable.InlineTable:
		v.form, v.at = inlineTable, span{spanOf(n).start, spanOf(n).start + 1}
		for pairs := n.Children(); err == nil && pairs.Next(); {
			err = v.assign(src, pairs.Node())
		}
	case unstable.Array:
		v.form = arrayValue
		for items := n.Children(); err == nil && items.Next(); {
			item := &value{}
			v.members, err = append(v.members, item), item.fill(src, items.Node())
		}
	default:
		start := cap(src.shape) - cap(n.Data)
		v.at = span{start, start + len(n.Data)}
		v.text, v.bare = src.reveal(v.at, n.Data)
		v.form = otherValue
	}
	return err
}
