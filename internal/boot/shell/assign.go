package shell

import (
	"slices"
	"strconv"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/text"
)

// An assignment is one whose words have been expanded.
type assignment struct {
	name    string
	at      text.Text
	appends bool
	// isOfArray says that it has a list or a subscript.
	isOfArray bool
	// bare says that it only names a variable, as in "export NAME".
	bare bool
	// growth says whether it only adds to what the variable has.
	growth growth
	value  branch.Value[assigned]
}

// assigned is what an assignment gives a variable: one item, with or without a subscript, or a list.
type assigned struct {
	elements []element
	isList   bool
}

func (a assigned) hasUnsafeOperand() bool {
	return slices.ContainsFunc(a.elements, func(e element) bool { return isUnsafeOperand(e.Text) })
}

// An element is an item with its subscript, if it has one.
type element struct {
	field
	subscript *subscript
}

// A subscript is read as a key or as an index, by the kind of its array.
type subscript struct {
	key   text.Text
	index number
}

func assignmentOf(name string, value branch.Value[text.Text]) assignment {
	return assignment{name: name, value: branch.Map(value, func(t text.Text) assigned {
		return assigned{elements: []element{{field: field{Text: t}}}}
	})}
}

// assign gives a variable a value.
func (s *shell) assign(name string, value branch.Value[text.Text]) {
	a := assignmentOf(name, value)
	a.at = s.source
	s.apply(a)
}

// expandAssignment expands an assignment that has a name.
func (s *shell) expandAssignment(a *sh.Assign) assignment {
	result := assignment{name: a.Name.Value, at: s.from(a), appends: a.Append, bare: a.Naked, isOfArray: a.Array != nil || a.Index != nil}
	if a.Naked {
		return result
	}
	var elements branch.Sequence[element]
	if a.Array == nil {
		elements.AddValue(s.element(a.Index, a.Value))
	} else {
		s.arrayExpression(a.Array, &elements)
	}
	result.value = branch.Map(elements.Value(), func(all []element) assigned { return assigned{all, a.Array != nil} })
	if len(s.loopChanges) > 0 {
		result.growth = growthOf(a, span(s.source, a).String())
		if result.growth.appended {
			s.Looped.Add(span(s.source, a))
		}
	}
	return result
}

func (s *shell) arrayExpression(array *sh.ArrayExpr, elements *branch.Sequence[element]) {
	for _, item := range array.Elems {
		if item.Index != nil {
			elements.AddValue(s.element(item.Index, item.Value))
			continue
		}
		elements.AddValue(branch.Map(s.fields([]*sh.Word{item.Value}), func(fields []field) []element {
			each := make([]element, len(fields))
			for i, f := range fields {
				each[i].field = f
			}
			return each
		}))
	}
}

func (s *shell) element(index sh.ArithmExpr, w *sh.Word) branch.Value[[]element] {
	var at branch.Value[*subscript]
	if index != nil {
		at = s.subscript(index)
	}
	return branch.Combine(s.word(w), at, func(t text.Text, at *subscript) []element { return []element{{field{Text: t}, at}} })
}

// subscript expands what stands between the brackets of an array.
func (s *shell) subscript(index sh.ArithmExpr) branch.Value[*subscript] {
	w, isWord := index.(*sh.Word)
	if !isWord {
		// The parser has read a key such as a-b as a difference.
		key := span(s.source, index)
		if strings.ContainsAny(key.String(), "$`\"'\\") {
			key = s.NewToken("$(…)", key)
		}
		return branch.Map(s.arithmetic(index), func(n number) *subscript { return &subscript{key, n} })
	}
	key := s.word(w)
	return branch.Combine(key, s.numberOf(key), func(key text.Text, n number) *subscript { return &subscript{key, n} })
}

// growthOf tells from its spelling whether an assignment appends, as in A+=x and A="$A x".
func growthOf(a *sh.Assign, spelling string) growth {
	_, value, _ := strings.Cut(spelling, "=")
	value = strings.TrimLeft(value, `"'`)
	g := growth{appended: a.Append && a.Index == nil}
	for _, own := range []string{"${" + a.Name.Value + "}", "$" + a.Name.Value} {
		rest, ok := strings.CutPrefix(value, own)
		if ok && !a.Append && a.Index == nil && (own[1] == '{' || rest == "" || !sh.ValidName("_"+rest[:1])) {
			g.appended, value = true, strings.TrimLeft(rest, `"'`)
			break
		}
	}
	if strings.IndexAny(value, ", ") == 0 {
		g.separator = value[:1]
	}
	return g
}

// apply carries an assignment out.
func (s *shell) apply(a assignment) {
	unknown := s.lazyToken("$"+a.name, a.at)
	s.updateBy(a.name, a.growth, func(old branch.Value[variable]) branch.Value[variable] {
		_, isConstant := old.Constant()
		switch isDeclared := s.facts.declared[a.name]; {
		case isDeclared && old.May(s.logic, s.when, variable.isReadOnly):
			// bash then skips the rest of the line, or of the compound command.
			s.derail(a.at, "an assignment to a read-only variable")
		case isDeclared && old.May(s.logic, s.when, variable.isInteger) && s.mayMeetUnsafeOperand(a, old):
			s.derail(a.at, "arithmetic on this value")
		case !isDeclared && !isConstant && !a.appends && !a.isOfArray:
			// The new value need not depend on the conditions of the old one.
			old = branch.Of(variable{})
		}
		if a.isOfArray {
			s.facts.noteArray(a.name)
		}
		return branch.Combine(old, a.value, func(v variable, value assigned) variable {
			// A plain assignment sets only the first item of an array.
			keepsUnknownItems := v.state == machine.Doubted && s.facts.arrays[a.name] && !value.isList && !a.bare
			if changed, ok := s.afterAssignment(v, value, a.appends); ok && !keepsUnknownItems {
				return changed
			}
			return v.doubted(unknown.get())
		})
	})
}

// mayMeetUnsafeOperand is for an assignment to an integer. One with += works the old value out too.
func (s *shell) mayMeetUnsafeOperand(a assignment, old branch.Value[variable]) bool {
	isUnsafe := func(v variable) bool { return isUnsafeOperand(v.first()) }
	return a.value.May(s.logic, s.when, assigned.hasUnsafeOperand) || a.appends && old.May(s.logic, s.when, isUnsafe)
}

// afterAssignment returns a variable after an assignment, and reports whether that is known.
func (s *shell) afterAssignment(v variable, value assigned, appends bool) (variable, bool) {
	switch {
	case v.isReadOnly() || len(value.elements) == 0 && !value.isList:
		return v, true
	case value.isList && !appends:
		v.state, v.items, v.keys = machine.Given, branch.List[field]{}, branch.List[string]{}
		if v.shape != associative {
			v.shape = indexed
		}
	case v.state == machine.Doubted && value.isList:
		v.state, v.shape, v.items = machine.Given, sparse, branch.ListOf(field{v.first(), true})
	case v.state == machine.Doubted && (value.elements[0].subscript != nil || v.shape == associative):
		// One item is set, and the others stay unknown.
		return v, false
	case v.shape == scalar && (value.isList || value.elements[0].subscript != nil):
		v.shape = indexed
	}
	for _, e := range value.elements {
		var ok bool
		switch {
		case value.isList && e.subscript == nil && v.shape != associative:
			e.Text, ok = v.converted(text.Text{}, e.Text)
			v.items = s.appendItems(v.items, e.field)
		case value.isList && e.subscript == nil:
			// A list of keys and values in turn is not followed.
		default:
			v, ok = s.withItem(v, e, appends && !value.isList)
		}
		if !ok {
			return v, false
		}
	}
	v.state = machine.Given
	return v, true
}

// withItem returns a variable with one item set or appended to. Without a subscript that is the first.
func (s *shell) withItem(v variable, e element, appends bool) (variable, bool) {
	items, at := v.items.Items(), subscript{text.Plain("0"), number{known: true}}
	if e.subscript != nil {
		at = *e.subscript
	}
	i := at.index.value
	switch {
	case v.shape == scalar || v.shape == reference:
	case v.shape == associative && isKnown(at.key):
		s.Limits.Charge(limit.Copied, 4*len(items), e.Text)
		i = slices.Index(v.keys.Items(), at.key.String())
		if i < 0 {
			i = len(items)
			v.keys, _ = v.keys.Append(at.key.String())
		}
	case v.shape != indexed || !at.index.known || i < 0 || hasOpen(throughIndex(items, i)):
		return v, false
	case i > len(items):
		v.shape, i = sparse, len(items)
	}
	var old text.Text
	if appends && i < len(items) {
		old = items[i].Text
	}
	t := e.Text
	if !v.isInteger() && old.Len() > 0 {
		t = s.concatenate(old, t)
	}
	t, ok := v.converted(old, t)
	switch {
	case len(items) <= 1 && i == 0:
		v.items = branch.ListOf(field{Text: t})
	case i == len(items):
		v.items = s.appendItems(v.items, field{Text: t})
	case s.Limits.Charge(limit.Step, len(items), t):
		items = slices.Clone(items)
		items[i] = field{Text: t}
		v.items = branch.ListOf(items...)
	}
	return v, ok
}

// converted returns a value as the attributes of the variable make it. An integer is added to old.
func (v variable) converted(old, t text.Text) (text.Text, bool) {
	switch {
	case v.isInteger():
		a, b := parseNumber(old), parseNumber(t)
		return inPlaceOf(t, strconv.Itoa(a.value+b.value)), a.known && b.known
	case v.attributes&(lowerCase|upperCase) == 0:
		return t, true
	case v.attributes&lowerCase != 0:
		return inPlaceOf(t, strings.ToLower(t.String())), isKnownASCII(t.String())
	}
	return inPlaceOf(t, strings.ToUpper(t.String())), isKnownASCII(t.String())
}

func (s *shell) appendItems(items branch.List[field], more ...field) branch.List[field] {
	items, copied := items.Append(more...)
	s.Limits.Charge(limit.Step, copied, s.source)
	return items
}

// concatenate joins texts within the budget.
func (s *shell) concatenate(parts ...text.Text) text.Text {
	if len(parts) == 1 {
		return parts[0]
	}
	size := 0
	for _, part := range parts {
		size += part.Size()
	}
	if !s.Limits.Charge(limit.Copied, 2*size, s.source) {
		return text.Text{}
	}
	return text.Join(parts, "")
}
