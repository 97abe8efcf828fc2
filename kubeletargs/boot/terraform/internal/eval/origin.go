package eval

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/zclconf/go-cty/cty"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
)

// A finding must stand where the user wrote the entry, but cty's strings know no place, and its marks do not
// stay on keys, or on the items of a set. What cty does keep is the Go string itself. So each string that
// an expression makes is known by the address of its bytes, which also tells two equal literals apart.

// A stringID is the identity of a string that is not empty.
type stringID struct {
	data *byte
	size int
}

// idOf only compares the address, and never reads or writes through it.
func idOf(s string) stringID { return stringID{unsafe.StringData(s), len(s)} }

// An origin says how a string came about.
type origin struct {
	// text is the string with the origin of each byte, once trace has been called and cleared. Most strings are never asked.
	text  text.Text
	trace func() text.Text
	// files has the names of those that it was read from.
	files []string
	// plain is the string of which it is the base64, if it is that.
	plain string
}

// String returns a value for a text, which keeps the text's origins.
func (e *Evaluator) String(t text.Text) cty.Value {
	return e.newString(t.String(), nil, func() text.Text { return t })
}

// newString returns a value for a string that is made of some parts.
func (e *Evaluator) newString(s string, parts []string, trace func() text.Text) cty.Value {
	if !e.Limits.Charge(limit.Copied, 256+len(s), text.Text{}) {
		return cty.DynamicVal
	}
	// Go has one address for all strings of the same single byte.
	if len(s) == 1 {
		s = strings.Clone(s)
	}
	v := cty.StringVal(s)
	s = v.AsString()
	if s == "" {
		return v
	}
	o := &origin{trace: trace}
	for _, part := range parts {
		for _, file := range e.FilesOf(part) {
			if !slices.Contains(o.files, file) {
				o.files = append(o.files, file)
			}
		}
	}
	e.origins[idOf(s)] = o
	return v
}

// concatenate returns a value for the strings one after another. One of no known origin is taken to be from a place.
func (e *Evaluator) concatenate(parts []string, at text.Text) cty.Value {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	if !e.Limits.Charge(limit.Copied, size+16*len(parts), at) {
		return cty.DynamicVal
	}
	if i := slices.IndexFunc(parts, func(part string) bool { return len(part) == size }); i >= 0 && e.origins[idOf(parts[i])] != nil {
		return cty.StringVal(parts[i])
	}
	return e.newString(strings.Join(parts, ""), parts, func() text.Text {
		var b text.Builder
		for _, part := range parts {
			b.Write(e.TextOf(part, at))
		}
		return b.Text()
	})
}

// TextOf returns a string of a value with its origins. One that has none is taken to be from a place.
func (e *Evaluator) TextOf(s string, at text.Text) text.Text {
	o := e.origins[idOf(s)]
	if o == nil || e.Limits.Refused() {
		return text.At(at.Place(), s)
	}
	if o.trace != nil {
		// A literal has escapes, and cty composes accents.
		o.text, o.trace = text.Align(s, o.trace()), nil
		e.Limits.Charge(limit.Copied, o.text.Size(), text.Text{})
	}
	return o.text
}

// FilesOf returns the names of the files that a string has been read from.
func (e *Evaluator) FilesOf(s string) []string {
	if o := e.origins[idOf(s)]; o != nil {
		return o.files
	}
	return nil
}

// Decoded returns the string of which a function has made this one in base64, or else the string itself.
func (e *Evaluator) Decoded(s string) string {
	if o := e.origins[idOf(s)]; o != nil && o.plain != "" {
		return e.Decoded(o.plain)
	}
	return s
}

// traced returns the result of a function with an origin for each new string, from the words of its arguments.
func (e *Evaluator) traced(result cty.Value, arguments []cty.Value, at text.Text) cty.Value {
	sources := sync.OnceValue(func() []string { return Strings(cty.TupleVal(arguments)) })
	words := sync.OnceValue(func() wordIndex { return e.indexWords(sources(), at) })
	var trace func(v cty.Value) cty.Value
	trace = func(v cty.Value) cty.Value {
		switch {
		case IsString(v) && e.origins[idOf(v.AsString())] == nil:
			e.Limits.Charge(limit.Copied, 8*len(sources()), at)
			return e.newString(v.AsString(), sources(), func() text.Text { return words().trace(v.AsString(), at) })
		case IsMap(v) || IsList(v):
			// The strings are only entered, and stay the same. One of a single byte gets no origin then.
			for key, item := range v.Elements() {
				trace(key)
				trace(item)
			}
		}
		return v
	}
	return trace(result)
}

// Strings returns those of a value, its keys too, in order.
func Strings(v cty.Value) []string { return appendStrings(nil, v) }

func appendStrings(all []string, v cty.Value) []string {
	if IsString(v) {
		return append(all, v.AsString())
	}
	if IsMap(v) || IsList(v) {
		for key, item := range v.Elements() {
			if IsMap(v) {
				all = append(all, key.AsString())
			}
			all = appendStrings(all, item)
		}
	}
	return all
}

// A wordIndex has the uses of each word in some texts, in order.
type wordIndex map[string][]text.Text

// word matches one, or an escape, whose letter belongs to none.
var word = regexp.MustCompile(`[\w-]+|\\.`)

func (e *Evaluator) indexWords(sources []string, at text.Text) wordIndex {
	index := wordIndex{}
	for _, s := range sources {
		if e.origins[idOf(s)] == nil || !e.Limits.Charge(limit.Unpacked, 8*len(s), at) {
			continue
		}
		t := e.TextOf(s, at)
		for _, span := range word.FindAllStringIndex(s, -1) {
			index[s[span[0]:span[1]]] = append(index[s[span[0]:span[1]]], t.Slice(span[0], span[1]))
		}
	}
	return index
}

// trace gives each word of a string the origin of its next use. Other bytes have the place of the word before them.
func (index wordIndex) trace(s string, at text.Text) text.Text {
	var b text.Builder
	done := 0
	for _, span := range word.FindAllStringIndex(s, -1) {
		uses := index[s[span[0]:span[1]]]
		if len(uses) == 0 {
			continue
		}
		if done == 0 {
			at = uses[0]
		}
		b.WriteAt(at, s[done:span[0]])
		at, done = uses[0], span[1]
		b.Write(at)
		if len(uses) > 1 {
			index[at.String()] = uses[1:]
		}
	}
	b.WriteAt(at, s[done:])
	return b.Text()
}
