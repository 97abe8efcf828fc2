package shell

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// testBuiltin follows test and [.
func (s *shell) testBuiltin(words branch.Value[[]field]) {
	s.status = status{ok: holds(s, words, func(args []field) branch.Condition {
		if len(args) > 1 && args[0].String() == "[" && args[len(args)-1].String() == "]" {
			return s.testWords(args[1 : len(args)-1])
		}
		if len(args) > 0 && path.Base(args[0].String()) == "test" {
			return s.testWords(args[1:])
		}
		return s.logic.Unknown()
	})}
	// A test that is not decided may be malformed, which has another code.
	if s.status.ok == branch.Never {
		s.status.code = 1
	}
}

// testWords returns the condition that the arguments of test are true. A test that is malformed, or
// may be, is taken for one that may go either way.
func (s *shell) testWords(args []field) branch.Condition {
	n := len(args)
	word := func(i int) string { return args[i].String() }
	if hasOpen(args) {
		// An unknown word outside quotes may be none or several, so its test may fail for that reason alone.
		return s.fact("test " + text.Join(textsOf(args), " ").String() + s.uniqueIfOfFiles(args))
	}
	switch {
	case n == 0:
		return branch.Never
	case n == 1:
		return s.equals(args[0].Text, text.Text{}).Not()
	case n == 3 && isComparison(word(1)):
		return s.compare(args[0].Text, word(1), args[2].Text)
	case n <= 4 && word(0) == "!":
		return s.testWords(args[1:]).Not()
	case n == 2:
		return s.testUnary(word(0), args[1].Text)
	case n == 7 && word(3) == "-a" && word(0) != "!":
		return s.logic.And(s.testWords(args[:3]), s.testWords(args[4:]))
	case n == 7 && word(3) == "-o" && word(0) != "!":
		return s.logic.Or(s.testWords(args[:3]), s.testWords(args[4:]))
	}
	return s.logic.Unknown()
}

// uniqueIfOfFiles returns a new token for a test of files, and "" for a test of strings. Files may
// change between two tests, so the token keeps them from sharing one [shell.fact].
func (s *shell) uniqueIfOfFiles(args []field) string {
	isOfFiles := slices.ContainsFunc(args, func(f field) bool {
		return machine.IsFlag(f.Text) && !isComparison(f.String()) && f.String() != "-z" && f.String() != "-n"
	})
	if isOfFiles {
		return s.NewToken("$_", args[0].Text).String()
	}
	return ""
}

var comparisons = map[string]func(order int) bool{
	"-eq": func(order int) bool { return order == 0 },
	"-ne": func(order int) bool { return order != 0 },
	"-lt": func(order int) bool { return order < 0 },
	"-le": func(order int) bool { return order <= 0 },
	"-gt": func(order int) bool { return order > 0 },
	"-ge": func(order int) bool { return order >= 0 },
}

func isComparison(op string) bool {
	return op == "=" || op == "==" || op == "!=" || comparisons[op] != nil
}

// plainNumber matches the numbers that test and [[ read alike.
var plainNumber = regexp.MustCompile(`^(?:0|-?[1-9]\d{0,17})$`)

func (s *shell) compare(a text.Text, op string, b text.Text) branch.Condition {
	switch {
	case op == "=" || op == "==":
		return s.equals(a, b)
	case op == "!=":
		return s.equals(a, b).Not()
	case s.isSure(a) && s.isSure(b) && plainNumber.MatchString(a.String()) && plainNumber.MatchString(b.String()):
		return branch.Known(comparisons[op](cmp.Compare(parseNumber(a).value, parseNumber(b).value)))
	}
	// An exit code that is not 0 is all that is known of an unknown number.
	if isZero, asked := s.facts.answers[equality(a.String(), "0")]; asked && isZero == branch.Never && b.String() == "0" {
		return branch.Known(comparisons[op](1))
	}
	return s.logic.Unknown()
}

func (s *shell) testUnary(op string, operand text.Text) branch.Condition {
	switch op {
	case "-z":
		return s.equals(operand, text.Text{})
	case "-n":
		return s.equals(operand, text.Text{}).Not()
	case "-v":
		return s.isSet(operand.String())
	case "-e", "-f", "-d", "-s":
		return holds(s, s.stat(branch.Of(operand)), func(stored machine.Stored) branch.Condition {
			switch f := stored.File; {
			case stored.Absent:
				return branch.Never
			case f == nil || stored.Changed || f.Link != "" || op == "-s" && (f.Partial || !isKnown(f.Content)):
				return s.logic.Unknown()
			default:
				return branch.Known(op != "-d" && (op != "-s" || f.Content.Len() > 0))
			}
		})
	}
	return s.logic.Unknown()
}

func (s *shell) isSet(name string) branch.Condition {
	if !sh.ValidName(name) {
		return s.logic.Unknown()
	}
	return holds(s, s.lookup(name), func(v variable) branch.Condition {
		if v.shape != scalar || v.state == machine.Inherited || v.state == machine.Doubted {
			return s.logic.Unknown()
		}
		return branch.Known(v.state == machine.Given)
	})
}

// testExpression returns the condition that an expression of [[ … ]] is true.
func (s *shell) testExpression(expression sh.TestExpr) (result branch.Condition) {
	switch x := expression.(type) {
	case *sh.Word:
		return holds(s, s.word(x), func(t text.Text) branch.Condition { return s.equals(t, text.Text{}).Not() })
	case *sh.ParenTest:
		s.nested(x, func() { result = s.testExpression(x.X) })
	case *sh.UnaryTest:
		s.nested(x, func() { result = s.unaryTest(x) })
	case *sh.BinaryTest:
		result = s.binaryTest(x)
	default:
		s.derail(s.from(x), "this kind of test")
	}
	return result
}

func (s *shell) unaryTest(x *sh.UnaryTest) branch.Condition {
	if x.Op == sh.TsNot {
		return s.connected(x)
	}
	operand, ok := x.X.(*sh.Word)
	if !ok {
		return s.logic.Unknown()
	}
	return holds(s, s.word(operand), func(t text.Text) branch.Condition { return s.testUnary(x.Op.String(), t) })
}

func isConnective(op sh.BinTestOperator) bool { return op == sh.AndTest || op == sh.OrTest }

// connected returns the condition of tests that are negated, or joined by && and ||. The parser has
// them in a chain, and gives "!" all that follows. Bash binds "!" most tightly, and then &&.
func (s *shell) connected(x sh.TestExpr) branch.Condition {
	some, all := branch.Never, branch.Always
	for rest, negated := x, false; rest != nil && !s.Limits.Refused(); negated = false {
		for not, ok := rest.(*sh.UnaryTest); ok && not.Op == sh.TsNot; not, ok = rest.(*sh.UnaryTest) {
			rest, negated = not.X, !negated
		}
		term, op := rest, sh.OrTest
		rest = nil
		if link, ok := term.(*sh.BinaryTest); ok && isConnective(link.Op) {
			term, op, rest = link.X, link.Op, link.Y
		}
		result := branch.Never
		s.under(s.logic.And(some.Not(), all), func() { result = s.testExpression(term) })
		if negated {
			result = result.Not()
		}
		all = s.logic.And(all, result)
		if op == sh.OrTest {
			some, all = s.logic.Or(some, all), branch.Always
		}
	}
	return some
}

func (s *shell) binaryTest(x *sh.BinaryTest) branch.Condition {
	if isConnective(x.Op) {
		return s.connected(x)
	}
	left, leftIsWord := x.X.(*sh.Word)
	right, rightIsWord := x.Y.(*sh.Word)
	if !leftIsWord || !rightIsWord {
		s.derail(s.from(x), "this kind of test")
		return s.logic.Unknown()
	}
	subject := s.word(left)
	switch x.Op {
	case sh.TsMatch, sh.TsMatchShort:
		return s.matches(subject, s.pieces(right))
	case sh.TsNoMatch:
		return s.matches(subject, s.pieces(right)).Not()
	case sh.TsReMatch:
		return s.matchesExpression(subject, s.pieces(right), s.from(x))
	}
	pairs := branch.Combine(subject, s.word(right), func(a, b text.Text) [2]text.Text { return [2]text.Text{a, b} })
	return holds(s, pairs, func(pair [2]text.Text) branch.Condition {
		if op := x.Op.String(); isComparison(op) {
			return s.compare(pair[0], op, pair[1])
		}
		return s.logic.Unknown()
	})
}

// portableExpression matches the regular expressions that Go and the C library read alike.
var portableExpression = regexp.MustCompile(`^(?:[\w\s^$.*+?|()\[\]=,:/-]|\\[^\w<>'` + "`" + `])*$`)

// matchesExpression follows =~, which also sets BASH_REMATCH.
func (s *shell) matchesExpression(subject branch.Value[text.Text], pieces branch.Value[[]piece], at text.Text) branch.Condition {
	const groupsVariable = "BASH_REMATCH"
	t, subjectIsConstant := subject.Constant()
	parts, isConstant := pieces.Constant()
	var source strings.Builder
	for _, p := range parts {
		if p.kind == quoted {
			source.WriteString(regexp.QuoteMeta(p.String()))
		} else {
			source.WriteString(p.String())
		}
		isConstant = isConstant && !placeholder.HasToken(p.String())
	}
	isPlainSubject := subjectIsConstant && s.isSure(t) && isKnownASCII(t.String()) && !strings.Contains(t.String(), "\n")
	var expression *regexp.Regexp
	if isConstant && isPlainSubject && portableExpression.MatchString(source.String()) {
		expression = s.facts.compile(s.Limits, source.String(), regexp.CompilePOSIX)
	}
	s.facts.declared[groupsVariable] = true
	if expression == nil || !s.Limits.Charge(limit.Unpacked, t.Len()*source.Len(), t) {
		s.forget(groupsVariable, at)
		return s.logic.Unknown()
	}
	var groups []field
	for bounds := range slices.Chunk(expression.FindStringSubmatchIndex(t.String()), 2) {
		groups = append(groups, field{Text: t.Slice(max(0, bounds[0]), max(0, bounds[1]))})
	}
	s.update(groupsVariable, growth{}, func(variable) variable {
		return variable{state: machine.Given, shape: indexed, items: branch.ListOf(groups...)}
	})
	return branch.Known(groups != nil)
}
