package shell

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/expand"
	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
)

// operated applies the operator of the expansion, if it has one. Those that ask whether a parameter
// is set are left to [expansion.withDefault].
func (e *expansion) operated(value branch.Value[selection]) branch.Value[selection] {
	switch {
	case e.Length:
		return branch.Map(value, e.length)
	case e.Slice != nil:
		value = e.sliced(value, e.Slice)
		if value.May(e.s.logic, e.s.when, func(v selection) bool { return v.fails || v.mayFail }) {
			e.s.abandonIf(holds(e.s, value, e.failure))
		}
	case e.Repl != nil:
		return e.replaced(value, e.Repl)
	case e.Exp != nil:
		return e.trimmedOrCased(value, e.Exp)
	}
	return value
}

// failure returns the condition that bash refuses the expansion.
func (e *expansion) failure(v selection) branch.Condition {
	if v.mayFail {
		return e.s.logic.Unknown()
	}
	return branch.Known(v.fails)
}

func (e *expansion) length(v selection) selection {
	n := len(v.items)
	switch {
	case v.isList && hasOpen(v.items):
		return e.unknownSelection()
	case v.isList || n == 0:
	case !isKnownASCII(v.items[0].String()) || e.s.facts.defaults.Overlaps(v.items[0].Text):
		return e.unknownSelection()
	default:
		n = v.items[0].Len()
	}
	return selected(inPlaceOf(e.at, strconv.Itoa(n)))
}

func (e *expansion) sliced(value branch.Value[selection], slice *sh.Slice) branch.Value[selection] {
	length := branch.Of(number{math.MaxInt32, true})
	offset := e.s.arithmetic(slice.Offset)
	if slice.Length != nil {
		length = e.s.arithmetic(slice.Length)
	}
	bounds := branch.Combine(offset, length, func(offset, length number) [2]number { return [2]number{offset, length} })
	lacksIndexes := e.Index != nil && e.s.lookup(e.Param.Value).May(e.s.logic, e.s.when, variable.lacksIndexes)
	return branch.Combine(value, bounds, func(v selection, bounds [2]number) selection {
		from, n, size := bounds[0].value, bounds[1].value, len(v.items)
		switch {
		case size == 0:
			return v
		case v.isList && bounds[1].known && n < 0:
			return selection{fails: true}
		case !bounds[0].known || !bounds[1].known || !v.isList && !isKnownASCII(v.items[0].String()):
			unknown := e.unknownSelection()
			unknown.mayFail = mayEndBeforeStart(v, bounds[0], bounds[1])
			return unknown
		case v.isList && (lacksIndexes || e.Index == nil && from == 0):
			return e.unknownSelection()
		case !v.isList:
			size = v.items[0].Len()
		case e.Index == nil && from > 0:
			from-- // The positional parameters count from 1.
		}
		if v.isList && hasOpen(v.items) && (from < 0 || slice.Length != nil || hasOpen(v.items[:min(from, size)])) {
			return e.unknownSelection()
		}
		if from < 0 {
			from += size
		}
		if from < 0 && v.isList {
			return e.unknownSelection()
		}
		if from < 0 || from > size {
			from, n = size, 0
		}
		to := from + min(n, size-from)
		if n < 0 {
			to = size + n
		}
		switch {
		case to < from:
			return selection{fails: true}
		case v.isList:
			return selection{state: v.state, items: v.items[from:to], isList: true}
		}
		return selected(v.items[0].Slice(from, to))
	})
}

// mayEndBeforeStart reports whether a slice may fail. Only one with a negative length can, since that counts from the end.
func mayEndBeforeStart(v selection, offset, length number) bool {
	switch {
	case length.known && length.value >= 0:
		return false
	case !length.known || !offset.known:
		return true
	case offset.value < 0:
		return length.value < offset.value
	}
	// The known bytes are at least this many characters, in any locale.
	least := knownLength(v.items[0].Text)
	if strings.ContainsFunc(v.items[0].String(), func(r rune) bool { return r >= utf8.RuneSelf }) {
		least /= utf8.UTFMax
	}
	return least+length.value < offset.value
}

// mapped returns a selection with each item changed. Change reports false for one that it cannot tell.
func (e *expansion) mapped(v selection, change func(text.Text) (text.Text, bool)) selection {
	items := make([]field, len(v.items))
	for i, item := range v.items {
		changed, ok := change(item.Text)
		if !ok || v.isList && !isKnown(changed) {
			return e.unknownSelection()
		}
		if e.s.facts.defaults.Overlaps(item.Text) {
			e.s.facts.defaults.Add(changed)
		}
		items[i].Text = changed
	}
	return selection{state: v.state, items: items, isList: v.isList}
}

func (e *expansion) replaced(value branch.Value[selection], repl *sh.Replace) branch.Value[selection] {
	type operands struct {
		glob glob
		with text.Text
	}
	both := branch.Combine(e.s.pieces(repl.Orig), e.s.word(repl.With), func(p []piece, with text.Text) operands { return operands{globOf(p), with} })
	return branch.Combine(value, both, func(v selection, o operands) selection {
		return e.mapped(v, func(t text.Text) (text.Text, bool) {
			// The library knows no anchors and no "&", and finds an empty match between all characters.
			if strings.IndexAny(o.glob.pattern, "#%") == 0 || strings.ContainsAny(o.with.String(), `&\`) || strings.Trim(o.glob.pattern, "*") == "" {
				return t, false
			}
			replacement := &sh.Replace{All: repl.All, Orig: variableWord("pattern"), With: variableWord("with")}
			return e.s.byLibrary(&sh.ParamExp{Repl: replacement}, t, o.glob, o.with)
		})
	})
}

func (e *expansion) trimmedOrCased(value branch.Value[selection], exp *sh.Expansion) branch.Value[selection] {
	return branch.Combine(value, e.s.pieces(exp.Word), func(v selection, pieces []piece) selection {
		g := globOf(pieces)
		return e.mapped(v, func(t text.Text) (text.Text, bool) {
			switch op := exp.Op.String(); {
			case exp.Op == sh.OtherParamOps, (op[0] == '^' || op[0] == ',') && g.pattern != "":
				return t, false
			case g.isLiteral && (op[0] == '#' || op[0] == '%'):
				return e.withoutAffix(t, g.literal, op[0] == '#')
			}
			return e.s.byLibrary(&sh.ParamExp{Exp: &sh.Expansion{Op: exp.Op, Word: variableWord("pattern")}}, t, g, text.Text{})
		})
	})
}

// withoutAffix takes a prefix or a suffix off t, of which only that end need be known.
func (e *expansion) withoutAffix(t text.Text, affix string, isPrefix bool) (text.Text, bool) {
	head, tail := knownEnds(t.String())
	switch {
	case isPrefix && strings.HasPrefix(head, affix):
		return t.From(len(affix)), true
	case !isPrefix && strings.HasSuffix(tail, affix):
		return t.Slice(0, t.Len()-len(affix)), true
	case len(head) == t.Len():
		return t, true
	case isPrefix:
		return t, !strings.HasPrefix(affix, head)
	}
	return t, !strings.HasSuffix(affix, tail)
}

func variableWord(name string) *sh.Word {
	return &sh.Word{Parts: []sh.WordPart{&sh.ParamExp{Param: &sh.Lit{Value: name}}}}
}

// byLibrary has package expand apply an operator to a known value. The operator finds its words in
// the variables "pattern" and "with".
func (s *shell) byLibrary(operator *sh.ParamExp, t text.Text, g glob, with text.Text) (text.Text, bool) {
	work := (t.Len() + 1) * (len(g.pattern) + with.Len() + 1)
	if operator.Repl != nil && !g.isLiteral {
		work *= t.Len() + 1 // Each match may have searched to the end.
	}
	if !isKnownASCII(t.String()) || strings.Contains(t.String(), "\n") || work > maxLoopWork/int(limit.Unpacked) || s.compileGlob(g) == nil {
		return t, false
	}
	if !s.Limits.Charge(limit.Unpacked, work, t) {
		return t, false
	}
	operator.Param = &sh.Lit{Value: "value"}
	env := expand.ListEnviron("value="+t.String(), "pattern="+g.pattern, "with="+with.String())
	result, err := expand.Literal(&expand.Config{Env: env}, &sh.Word{Parts: []sh.WordPart{operator}})
	return text.Align(result, t), err == nil
}
