package shell

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

const blanks = " \t\n"

// separators returns the value of IFS. It is a token if that is not known.
func (s *shell) separators() branch.Value[string] {
	v, isSet := s.variables["IFS"]
	if !isSet {
		return branch.Of(blanks)
	}
	return branch.Map(present(s, v.value, s.sketchOfVariable), func(v variable) string {
		if v.state == machine.Inherited || v.state == machine.Absent {
			return blanks
		}
		return v.first().String()
	})
}

// splitFields cuts the pieces of the word at into arguments.
func (s *shell) splitFields(pieces branch.Value[[]piece], at text.Text) branch.Value[[]field] {
	unknown := s.lazyToken("$(…)", at)
	return branch.Combine(pieces, s.separators(), func(pieces []piece, separators string) []field {
		c := cutter{s: s, separators: separators, unknown: unknown}
		for _, p := range pieces {
			c.add(p)
		}
		c.end()
		return c.fields
	})
}

// A cutter makes fields of pieces.
type cutter struct {
	s          *shell
	separators string
	unknown    *lazyToken
	fields     []field
	// parts are those of the field that has begun, and open is as in a field.
	parts []piece
	open  bool
	// afterBlank says that a blank has just ended a field. A separator after it ends no other.
	afterBlank bool
}

func (c *cutter) add(p piece) {
	switch p.kind {
	case gap:
		c.end()
	case expanded:
		c.addValue(p.Text)
	case literal:
		if p.Len() > 0 {
			c.write(p)
		}
	default:
		c.open = c.open || p.kind == openItems
		c.write(p)
	}
}

func (c *cutter) write(p piece) { c.parts, c.afterBlank = append(c.parts, p), false }

// addValue splits a value. A token is never cut, though what it stands for may be.
func (c *cutter) addValue(t text.Text) {
	if t.Len() > 0 && !isKnownASCII(c.separators) {
		c.add(piece{c.unknown.get(), openItems})
		return
	}
	c.s.Limits.Charge(limit.Copied, t.Len(), t)
	done := 0
	if placeholder.HasToken(t.String()) {
		for _, token := range placeholder.Tokens(t.String()) {
			c.addKnown(t.Slice(done, token[0]))
			c.add(piece{t.Slice(token[0], token[1]), openItems})
			done = token[1]
		}
	}
	c.addKnown(t.From(done))
}

func (c *cutter) addKnown(t text.Text) {
	for t.Len() > 0 && !c.s.Limits.Refused() {
		i := strings.IndexAny(t.String(), c.separators)
		if i < 0 {
			c.write(piece{t, expanded})
			return
		}
		if i > 0 {
			c.write(piece{t.Slice(0, i), expanded})
		}
		isBlank := strings.Contains(blanks, t.String()[i:i+1])
		if !isBlank && len(c.parts) == 0 && !c.afterBlank {
			c.write(piece{t.Slice(i, i), quoted})
		}
		c.afterBlank = isBlank && (c.afterBlank || len(c.parts) > 0)
		c.end()
		t = t.From(i + 1)
	}
}

func (c *cutter) end() {
	if len(c.parts) == 0 {
		return
	}
	f := field{c.s.joinPieces(c.parts), c.open}
	if c.s.Limits.Charge(limit.Step, 1, f.Text) && c.isPattern(f.String()) {
		f = field{c.withoutWildcards(), true}
	}
	c.fields, c.parts, c.open = append(c.fields, f), c.parts[:0], false
}

var wildcard = regexp.MustCompile(`[*?]+|\[[^/\]]+\]`)

// isPattern reports whether the field may match the names of files. No file is taken to be named
// like a flag or a label.
func (c *cutter) isPattern(whole string) bool {
	i := strings.IndexAny(whole, "*?[")
	if i < 0 || strings.HasPrefix(whole, "-") || strings.Contains(whole[:i], "=") || strings.Contains(whole, "://") {
		return false
	}
	return slices.ContainsFunc(c.parts, func(p piece) bool {
		return (p.kind == literal || p.kind == expanded) && wildcard.MatchString(p.String())
	})
}

// withoutWildcards returns the field with a token for each wildcard.
func (c *cutter) withoutWildcards() text.Text {
	var parts []text.Text
	for _, p := range c.parts {
		done := 0
		if p.kind == literal || p.kind == expanded {
			for _, at := range wildcard.FindAllStringIndex(p.String(), limit.MaxNesting) {
				parts = append(parts, p.Slice(done, at[0]), c.unknown.get())
				done = at[1]
			}
		}
		parts = append(parts, p.From(done))
	}
	return c.s.concatenate(parts...)
}
