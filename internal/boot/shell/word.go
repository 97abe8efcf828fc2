package shell

import (
	"slices"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// A field is one word of a command, or one item of an array.
type field struct {
	text.Text
	// open says that it holds something unknown which may make any number of words of it.
	open bool
}

func hasOpen(fields []field) bool {
	return slices.ContainsFunc(fields, func(f field) bool { return f.open })
}

// throughIndex returns the fields up to and including that of index i, which may be out of range.
func throughIndex(fields []field, i int) []field {
	return fields[:max(0, min(i, len(fields)-1)+1)]
}

func textsOf(fields []field) []text.Text {
	texts := make([]text.Text, len(fields))
	for i, f := range fields {
		texts[i] = f.Text
	}
	return texts
}

// A piece is a part of a word that has been expanded, and not yet split.
type piece struct {
	text.Text
	kind pieceKind
}

type pieceKind uint8

const (
	// literal is text of the script outside quotes. It may be a pattern, and is not split.
	literal pieceKind = iota
	quoted
	// expanded is a value outside quotes, which is split and may be a pattern.
	expanded
	// openItems is an unknown part of a list, which is any number of words even in quotes.
	openItems
	// gap parts two items of a list.
	gap
)

// A quoting says where a part of a word stands. Its value has the characters that a backslash escapes there.
type quoting string

const (
	unquoted   quoting = ""
	inQuotes   quoting = "\"\\$`"
	inDocument quoting = "\\$`"
)

// valueKind returns the kind of the piece that an expansion gives.
func (q quoting) valueKind() pieceKind {
	if q == unquoted {
		return expanded
	}
	return quoted
}

// fields returns the arguments that words become.
func (s *shell) fields(words []*sh.Word) branch.Value[[]field] {
	var all branch.Sequence[field]
	if len(words) == 0 || !s.Limits.Charge(limit.Step, len(words), s.source) {
		return all.Value()
	}
	all.Grow(len(words))
	for _, w := range words {
		if t, ok := s.plain(w); ok {
			all.Add(field{Text: t})
			continue
		}
		if isOneField(w) {
			all.AddValue(branch.Map(s.word(w), func(t text.Text) []field { return []field{{Text: t}} }))
			continue
		}
		alternatives, ok := expandBraces(w)
		if !ok {
			all.Add(field{s.NewToken("$(…)", s.from(w)), true})
		}
		for _, each := range alternatives {
			var pieces branch.Sequence[piece]
			s.addWord(&pieces, each, s.from(w))
			all.AddValue(s.splitFields(pieces.Value(), s.from(w)))
		}
	}
	return all.Value()
}

// isOneField reports whether a word is all in quotes, and has no list that would part it.
func isOneField(w *sh.Word) bool {
	inQuotes, ok := w.Parts[0].(*sh.DblQuoted)
	return ok && len(w.Parts) == 1 && !slices.ContainsFunc(inQuotes.Parts, func(part sh.WordPart) bool {
		p, ok := part.(*sh.ParamExp)
		return ok && (p.Index != nil || p.Excl || p.Exp != nil || p.Param == nil || p.Param.Value == "@")
	})
}

// word returns what a word becomes where it is not split.
func (s *shell) word(w *sh.Word) branch.Value[text.Text] {
	if t, ok := s.plain(w); ok {
		return branch.Of(t)
	}
	return branch.Map(s.pieces(w), s.joinPieces)
}

// usualParts is room for the parts of most words, which need then not be on the heap.
const usualParts = 8

func (s *shell) joinPieces(pieces []piece) text.Text {
	texts := make([]text.Text, 0, usualParts)
	for _, p := range pieces {
		if p.kind == gap {
			p.Text = inPlaceOf(p.Text, " ")
		}
		texts = append(texts, p.Text)
	}
	return s.concatenate(texts...)
}

// plain returns a word that stands for itself, as most do.
func (s *shell) plain(w *sh.Word) (t text.Text, ok bool) {
	if w == nil || len(w.Parts) != 1 {
		return t, false
	}
	lit, ok := w.Parts[0].(*sh.Lit)
	if !ok || lit.Value == "" {
		return t, false
	}
	for i := range len(lit.Value) {
		if isSpecial[lit.Value[i]] && lit.Value != "[" {
			return t, false
		}
	}
	return text.Align(lit.Value, s.at(lit.ValuePos)), true
}

// isSpecial has the bytes that may keep a word outside quotes from standing for itself.
var isSpecial = [256]bool{'\\': true, '~': true, '{': true, '*': true, '?': true, '[': true}

// pieces expands a word, which may be nil.
func (s *shell) pieces(w *sh.Word) branch.Value[[]piece] {
	var pieces branch.Sequence[piece]
	if w != nil {
		s.addWord(&pieces, w.Parts, s.from(w))
	}
	return pieces.Value()
}

// addWord expands the parts of a word that stands at the start of source.
func (s *shell) addWord(to *branch.Sequence[piece], parts []sh.WordPart, source text.Text) {
	if len(parts) > 0 {
		if lit, ok := parts[0].(*sh.Lit); ok && strings.HasPrefix(lit.Value, "~") {
			rest := *lit
			rest.Value = lit.Value[strings.IndexByte(lit.Value+"/", '/'):]
			to.Add(piece{inPlaceOf(source, placeholder.Token("$HOME")), quoted})
			parts = append([]sh.WordPart{&rest}, parts[1:]...)
		}
	}
	s.addParts(to, parts, unquoted, source)
}

// addParts expands parts of a word. One that braces have made has the place of source.
func (s *shell) addParts(to *branch.Sequence[piece], parts []sh.WordPart, q quoting, source text.Text) {
	for _, part := range parts {
		at := source
		if start := part.Pos(); start.IsValid() {
			at = s.at(start)
		}
		if !s.Limits.Charge(limit.Step, 1, at) {
			return
		}
		switch p := part.(type) {
		case *sh.Lit:
			addLiteral(to, text.Align(p.Value, at), q)
		case *sh.SglQuoted:
			to.Add(piece{s.singleQuoted(p, at), quoted})
		case *sh.DblQuoted:
			if len(p.Parts) == 0 {
				to.Add(piece{at.Slice(0, 0), quoted})
			}
			to.Grow(len(p.Parts))
			s.addParts(to, p.Parts, inQuotes, at)
		case *sh.ParamExp:
			if t, ok := s.plainValue(p); ok {
				to.Add(piece{t, q.valueKind()})
			} else {
				s.nested(p, func() { to.AddValue(s.parameter(p, q)) })
			}
		case *sh.CmdSubst:
			s.nested(p, func() { to.AddValue(asPieces(s.substitute(p), q.valueKind())) })
		case *sh.ArithmExp:
			s.nested(p, func() { to.AddValue(asPieces(s.numberText(s.arithmetic(p.X), at), quoted)) })
		case *sh.ProcSubst:
			s.nested(p, func() { to.Add(piece{s.substituteProcess(p), quoted}) })
		case *sh.ExtGlob, *sh.BraceExp:
			to.Add(piece{s.NewToken("$(…)", at), openItems})
		default:
			s.derail(at, "this kind of word")
		}
	}
}

func asPieces(v branch.Value[text.Text], kind pieceKind) branch.Value[[]piece] {
	return branch.Map(v, func(t text.Text) []piece { return []piece{{t, kind}} })
}

func (s *shell) singleQuoted(p *sh.SglQuoted, at text.Text) text.Text {
	if !p.Dollar {
		return text.Align(p.Value, at.From(min(len(`'`), at.Len())))
	}
	t, ok := interpretEscapes(text.Align(p.Value, at.From(min(len(`$'`), at.Len()))), inString)
	if !ok {
		return s.NewToken("$(…)", at)
	}
	return t
}

// addLiteral adds text of the script, less each backslash that escapes something there.
func addLiteral(to *branch.Sequence[piece], t text.Text, q quoting) {
	kind := quoted
	if q == unquoted {
		kind = literal
	}
	for {
		before, rest, ok := t.Cut(`\`)
		if !ok || rest.Len() == 0 {
			to.Add(piece{t, kind})
			return
		}
		to.Add(piece{before, kind})
		switch c := rest.String()[:1]; {
		case c == "\n":
		case q == unquoted || strings.Contains(string(q), c):
			to.Add(piece{rest.Slice(0, 1), quoted})
		default:
			to.Add(piece{t.Slice(before.Len(), before.Len()+2), quoted})
		}
		t = rest.From(1)
	}
}
