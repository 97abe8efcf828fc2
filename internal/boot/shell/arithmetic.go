package shell

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/text"
)

// A number is the result of arithmetic.
type number struct {
	value int
	known bool
}

var numberSyntax = regexp.MustCompile(`^[-+]?(?:0[xX][0-9a-fA-F]+|\d+)$`)

// parseNumber reads an integer as arithmetic does, to which an empty text is 0.
func parseNumber(t text.Text) number {
	digits := strings.TrimSpace(t.String())
	if digits == "" {
		return number{0, true}
	}
	n, err := strconv.ParseInt(digits, 0, strconv.IntSize)
	return number{int(n), err == nil && numberSyntax.MatchString(digits)}
}

// numberText returns a number as a word.
func (s *shell) numberText(v branch.Value[number], at text.Text) branch.Value[text.Text] {
	unknown := s.lazyToken("$(…)", at)
	return branch.Map(v, func(n number) text.Text {
		if !n.known {
			return unknown.get()
		}
		return inPlaceOf(at, strconv.Itoa(n.value))
	})
}

func (s *shell) isTrue(v branch.Value[number]) branch.Condition {
	return holds(s, v, func(n number) branch.Condition {
		if !n.known {
			return s.logic.Unknown()
		}
		return branch.Known(n.value != 0)
	})
}

// numberOf returns what a word comes to, which is a number or the name of a variable that holds one.
func (s *shell) numberOf(word branch.Value[text.Text]) branch.Value[number] {
	sure := func(t text.Text) number {
		n := parseNumber(t)
		n.known = n.known && !s.facts.defaults.Overlaps(t)
		return n
	}
	name, isConstant := word.Constant()
	switch {
	case !isConstant || !sh.ValidName(name.String()):
		return branch.Map(word, sure)
	case dynamicVariables[name.String()]:
		return branch.Of(number{})
	}
	return branch.Map(s.lookup(name.String()), func(v variable) number {
		if v.state == machine.Inherited || v.lacksIndexes() {
			return number{}
		}
		return sure(v.first())
	})
}

// arithmetic works an expression out, and sets the variables that it assigns. The expression may be nil.
func (s *shell) arithmetic(expression sh.ArithmExpr) (result branch.Value[number]) {
	if !s.Limits.Charge(limit.Step, 1, s.source) {
		return result
	}
	switch x := expression.(type) {
	case nil:
		return branch.Of(number{0, true})
	case *sh.Word:
		return s.operandOf(x)
	case *sh.ParenArithm:
		s.nested(x, func() { result = s.arithmetic(x.X) })
	case *sh.UnaryArithm:
		s.nested(x, func() { result = s.unaryArithmetic(x) })
	case *sh.BinaryArithm:
		result = s.chainOfArithmetic(x)
	default:
		s.derail(s.from(x), "this kind of arithmetic")
	}
	return result
}

// operandOf returns the number of a word.
func (s *shell) operandOf(w *sh.Word) branch.Value[number] {
	word := s.word(w)
	value := word
	if name, ok := word.Constant(); ok && sh.ValidName(name.String()) {
		value = branch.Map(s.lookup(name.String()), variable.first)
	}
	if value.May(s.logic, s.when, isUnsafeOperand) && !strings.Contains(w.Lit(), "#") {
		s.derail(s.from(w), "arithmetic on this value")
	}
	return s.numberOf(word)
}

var plainExpression = regexp.MustCompile(`^\s*[-+]?\w*(?:\s*[-+*]\s*\w+)*\s*$`)

// isUnsafeOperand reports whether arithmetic on a value may assign a variable, or fail and so skip
// the rest of a command. One that only the machine knows is taken for a number.
func isUnsafeOperand(t text.Text) bool { return isKnown(t) && !plainExpression.MatchString(t.String()) }

func (s *shell) unaryArithmetic(x *sh.UnaryArithm) branch.Value[number] {
	operand := s.arithmetic(x.X)
	if x.Op != sh.Inc && x.Op != sh.Dec {
		return branch.Map(operand, func(n number) number { return calculate(&sh.UnaryArithm{Op: x.Op, X: numberWord(n)}, n.known) })
	}
	op := sh.Add
	if x.Op == sh.Dec {
		op = sh.Sub
	}
	changed := combined(op, operand, branch.Of(number{1, true}))
	s.assignNumber(x.X, changed)
	if x.Post {
		return operand
	}
	return changed
}

// compoundOperators has the operator of each assignment such as +=.
var compoundOperators = map[sh.BinAritOperator]sh.BinAritOperator{
	sh.AddAssgn: sh.Add, sh.SubAssgn: sh.Sub, sh.MulAssgn: sh.Mul, sh.QuoAssgn: sh.Quo, sh.RemAssgn: sh.Rem,
	sh.AndAssgn: sh.And, sh.OrAssgn: sh.Or, sh.XorAssgn: sh.Xor, sh.ShlAssgn: sh.Shl, sh.ShrAssgn: sh.Shr,
}

// chainOfArithmetic works out operators from left to right. However long, such a chain is one level.
func (s *shell) chainOfArithmetic(last *sh.BinaryArithm) branch.Value[number] {
	links := []*sh.BinaryArithm{last}
	for x, ok := last.X.(*sh.BinaryArithm); ok; x, ok = x.X.(*sh.BinaryArithm) {
		links = append(links, x)
	}
	var result branch.Value[number]
	if first := links[len(links)-1]; first.Op != sh.Assgn {
		result = s.arithmetic(first.X)
	}
	for _, x := range slices.Backward(links) {
		s.nested(x.Y, func() { result = s.binaryArithmetic(x, result) })
	}
	return result
}

func (s *shell) binaryArithmetic(x *sh.BinaryArithm, left branch.Value[number]) branch.Value[number] {
	zero, one := branch.Of(number{0, true}), branch.Of(number{1, true})
	right := func() branch.Value[number] { return s.arithmetic(x.Y) }
	truth := func() branch.Value[number] { return combined(sh.Neq, right(), zero) }
	switch x.Op {
	case sh.Assgn:
		value := right()
		s.assignNumber(x.X, value)
		return value
	case sh.Comma:
		return right()
	case sh.AndArit:
		return s.eitherNumber(left, truth, func() branch.Value[number] { return zero })
	case sh.OrArit:
		return s.eitherNumber(left, func() branch.Value[number] { return one }, truth)
	case sh.TernQuest:
		if arms, ok := x.Y.(*sh.BinaryArithm); ok && arms.Op == sh.TernColon {
			ifTrue := func() branch.Value[number] { return s.arithmetic(arms.X) }
			ifFalse := func() branch.Value[number] { return s.arithmetic(arms.Y) }
			return s.eitherNumber(left, ifTrue, ifFalse)
		}
	}
	op, assigns := compoundOperators[x.Op]
	if !assigns {
		op = x.Op
	}
	operand := right()
	if (op == sh.Quo || op == sh.Rem) && operand.May(s.logic, s.when, func(n number) bool { return n == number{0, true} }) {
		s.derail(s.from(x.Y), "a division by zero")
	}
	value := combined(op, left, operand)
	if assigns {
		s.assignNumber(x.X, value)
	}
	return value
}

// eitherNumber works out only the arm that a test leads to.
func (s *shell) eitherNumber(test branch.Value[number], ifTrue, ifFalse func() branch.Value[number]) branch.Value[number] {
	c := s.isTrue(test)
	var yes, no branch.Value[number]
	s.under(c, func() { yes = ifTrue() })
	s.under(c.Not(), func() { no = ifFalse() })
	return branch.Either(s.logic, c, yes, no).Within(s.logic, s.when)
}

func (s *shell) assignNumber(target sh.ArithmExpr, value branch.Value[number]) {
	w, _ := target.(*sh.Word)
	switch {
	case w != nil && sh.ValidName(w.Lit()):
		s.assign(w.Lit(), s.numberText(value, s.from(w)))
	case w != nil && len(w.Parts) == 1 && isItem(w.Parts[0]):
		s.forget(w.Parts[0].(*sh.ParamExp).Param.Value, s.from(w))
	default:
		s.doubtVariables(s.from(target))
	}
}

// isItem reports whether a part of arithmetic is name[index], with no dollar sign.
func isItem(part sh.WordPart) bool {
	p, ok := part.(*sh.ParamExp)
	return ok && p.Short && p.Index != nil
}

func combined(op sh.BinAritOperator, left, right branch.Value[number]) branch.Value[number] {
	return branch.Combine(left, right, func(a, b number) number {
		// The library knows no negative power, and shifts by any count.
		isNegativePower := op == sh.Pow && b.value < 0
		isShiftOutOfRange := (op == sh.Shl || op == sh.Shr) && (b.value < 0 || b.value >= strconv.IntSize)
		isFollowed := !isNegativePower && !isShiftOutOfRange && op != sh.TernQuest && op != sh.TernColon
		return calculate(&sh.BinaryArithm{Op: op, X: numberWord(a), Y: numberWord(b)}, a.known && b.known && isFollowed)
	})
}

func numberWord(n number) *sh.Word {
	return &sh.Word{Parts: []sh.WordPart{&sh.Lit{Value: strconv.Itoa(n.value)}}}
}

// calculate has package expand apply one operator to numbers.
func calculate(x sh.ArithmExpr, known bool) number {
	if !known {
		return number{}
	}
	n, err := expand.Arithm(&expand.Config{}, x)
	return number{n, err == nil}
}

// letClause follows let. An expression in quotes is parsed only once it has been expanded.
func (s *shell) letClause(c *sh.LetClause) {
	for _, x := range c.Exprs {
		if w, ok := x.(*sh.Word); ok {
			each(s, s.word(w), s.let, func() { s.unseenCode(s.from(w)) })
		} else {
			s.status = statusOf(s.isTrue(s.arithmetic(x)))
		}
	}
}

func (s *shell) letBuiltin(args []field) {
	for _, arg := range args[1:] {
		s.let(arg.Text)
	}
}

func (s *shell) let(expression text.Text) {
	s.run(text.Join([]text.Text{inPlaceOf(expression, "(( "), expression, inPlaceOf(expression, " ))")}, ""))
}
