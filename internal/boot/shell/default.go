package shell

import (
	"slices"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/text"
)

// This file has the operators that ask whether a parameter is set.

func isDefaultOperator(op sh.ParExpOperator) bool {
	return sh.AlternateUnset <= op && op <= sh.AssignUnsetOrNull
}

// withDefault expands ${X:-word} and the other operators that ask whether a parameter is set.
func (e *expansion) withDefault(value branch.Value[selection]) branch.Value[[]piece] {
	s, name := e.s, e.Param.Value
	op := strings.TrimPrefix(e.Exp.Op.String(), ":")
	// A name such as ${node-pool} is more likely Terraform's than a default.
	if e.Exp.Op == sh.DefaultUnset && name != strings.ToUpper(name) && value.May(s.logic, s.when, selection.isInherited) {
		return e.pieces(branch.Of(e.unknownSelection()))
	}
	own := func() branch.Value[[]piece] { return e.pieces(value) }
	switch op {
	case "+":
		return e.choose(value, false, func() branch.Value[[]piece] { return e.pieces(branch.Of(selection{})) }, e.operand)
	case "?":
		return e.choose(value, false, func() branch.Value[[]piece] {
			s.writeUnknown(s.fds[stderr])
			s.unwind()
			s.status = failure
			s.exit()
			return own()
		}, own)
	}
	// A variable that the input does not set gets its default. No test is decided by that, though,
	// since the default is there for an environment that may as well set the variable.
	return e.choose(value, e.Exp.Word != nil, func() branch.Value[[]piece] {
		word := e.operand()
		if value.May(s.logic, s.when, selection.isInherited) {
			word = e.markedAsDefault(word)
		}
		if op == "=" && (e.Index != nil || e.Excl || !sh.ValidName(name)) {
			s.doubtVariables(e.at)
		} else if op == "=" {
			s.assign(name, branch.Map(word, s.joinPieces))
			return asPieces(branch.Map(s.lookup(name), variable.first), e.q.valueKind())
		}
		return word
	}, own)
}

func (v selection) isInherited() bool { return v.state == machine.Inherited }

// markedAsDefault marks a word as a default, one that no test can rely on.
func (e *expansion) markedAsDefault(word branch.Value[[]piece]) branch.Value[[]piece] {
	return branch.Map(word, func(pieces []piece) []piece {
		pieces = slices.Clone(pieces)
		for i, p := range pieces {
			// The bytes of a variable's value may be in other words too.
			if !e.s.Mentions.In(p.Text) {
				pieces[i].Text = inPlaceOf(p.Text, p.String())
			}
			e.s.facts.defaults.Add(pieces[i].Text)
		}
		return pieces
	})
}

// operand expands the word of an operator, whose text outside quotes is split as a value is.
func (e *expansion) operand() branch.Value[[]piece] {
	var pieces branch.Sequence[piece]
	if e.q != unquoted {
		pieces.Add(piece{e.at.Slice(0, 0), quoted})
	}
	if e.Exp.Word == nil {
		return pieces.Value()
	}
	for i, part := range e.Exp.Word.Parts {
		lit, isLiteral := part.(*sh.Lit)
		_, isSingleQuoted := part.(*sh.SglQuoted)
		switch {
		case isLiteral && (strings.Contains(lit.Value, `\`) || strings.HasPrefix(lit.Value, "~")), isSingleQuoted && e.q != unquoted:
			pieces.Add(piece{e.unknown.get(), e.q.valueKind()})
		case isLiteral:
			pieces.Add(piece{text.Align(lit.Value, e.s.from(lit)), e.q.valueKind()})
		default:
			e.s.addParts(&pieces, e.Exp.Word.Parts[i:i+1], e.q, e.at)
		}
	}
	return pieces.Value()
}

// choose expands ifMissing where the operator takes the parameter to be missing, and ifSet elsewhere.
// If takesDefault is set, a parameter that the input does not set is missing.
func (e *expansion) choose(value branch.Value[selection], takesDefault bool, ifMissing, ifSet func() branch.Value[[]piece]) branch.Value[[]piece] {
	s, orEmpty := e.s, strings.HasPrefix(e.Exp.Op.String(), ":")
	// isMissing reports false for known if it depends on what a token stands for.
	isMissing := func(v selection) (missing, known bool) {
		switch {
		case len(v.items) == 0, v.state == machine.Inherited && takesDefault:
			return true, true
		case v.state == machine.Given && !orEmpty:
			return false, !v.items[0].open
		case v.state == machine.Given && len(v.items) > 1:
			return false, !hasOpen(v.items) && e.allItems() == "@" || knownLength(v.items[0].Text) > 0
		}
		return v.items[0].Len() == 0, v.state == machine.Given && (v.items[0].Len() == 0 || knownLength(v.items[0].Text) > 0)
	}
	missing := holds(s, value, func(v selection) branch.Condition {
		switch missing, known := isMissing(v); {
		case known:
			return branch.Known(missing)
		case orEmpty && len(v.items) == 1:
			return s.equals(v.items[0].Text, text.Text{})
		}
		return s.logic.Unknown()
	})
	var onMissing, onSet branch.Value[[]piece]
	before := s.status
	s.under(missing, func() { onMissing = ifMissing() })
	s.under(missing.Not(), func() { onSet = ifSet() })
	s.status = before
	either := branch.Either(e.s.logic, missing, onMissing, onSet).Within(s.logic, s.when)
	if _, few := value.Cases(s.logic, s.when); few && !value.IsSketched() {
		return either
	}
	// The condition then says little, but each path can still tell for itself.
	return branch.Select(value, func(v selection) int {
		switch missing, known := isMissing(v); {
		case !known:
			return 0
		case missing:
			return 1
		}
		return 2
	}, either, onMissing, onSet)
}
