package shell

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// A selection is what a parameter stands for, before any operator.
type selection struct {
	// state is that of the parameter. Unless it is Given, items has a token or nothing.
	state machine.State
	items []field
	// isList says that it is all items of an array, or all positional parameters.
	isList bool
	// fails says that bash refuses the expansion, and mayFail that only the machine knows whether it does.
	fails, mayFail bool
}

func selected(t text.Text) selection {
	return selection{state: machine.Given, items: []field{{Text: t}}}
}

// An expansion is one ${…} that is being expanded.
type expansion struct {
	*sh.ParamExp
	s  *shell
	at text.Text
	q  quoting
	// unknown is the token for a result that only the machine knows.
	unknown *lazyToken
}

// plainValue returns the value of $NAME or ${NAME} if the script has set it, the same on all paths. Most are such.
func (s *shell) plainValue(p *sh.ParamExp) (text.Text, bool) {
	if p.Param == nil || p.Excl || p.Length || p.Width || p.Index != nil || p.Slice != nil || p.Repl != nil || p.Names != 0 || p.Exp != nil {
		return text.Text{}, false
	}
	slot := s.variables[p.Param.Value]
	v, isConstant := slot.value.Constant()
	isPlain := isConstant && v.state == machine.Given && v.shape == scalar && slot.doubts == len(s.doubts)
	return v.first(), isPlain && !dynamicVariables[p.Param.Value]
}

func (s *shell) parameter(p *sh.ParamExp, q quoting) branch.Value[[]piece] {
	at := span(s.source, p)
	e := &expansion{ParamExp: p, s: s, at: at, q: q, unknown: s.lazyToken(at.String(), at)}
	switch {
	case p.Param == nil || p.Width:
		return e.pieces(branch.Of(e.unknownSelection()))
	case placeholder.IsToken("$" + p.Param.Value):
		// It is a placeholder of a template, which the parser has taken for a variable.
		return branch.Of([]piece{{at, q.valueKind()}})
	}
	value := e.selection()
	if p.Exp != nil && isDefaultOperator(p.Exp.Op) {
		return e.withDefault(value)
	}
	e.checkSet(value)
	return e.pieces(e.operated(value))
}

// allItems returns "@" or "*" if the parameter stands for a whole list, and else "".
func (e *expansion) allItems() string {
	name := e.Param.Value
	if w, ok := e.Index.(*sh.Word); ok {
		name = w.Lit()
	}
	if name == "@" || name == "*" {
		return name
	}
	return ""
}

func (e *expansion) unknownSelection() selection {
	isList := e.Param != nil && (e.allItems() != "" || e.Names != 0) && !e.Length
	return selection{state: machine.Doubted, items: []field{{e.unknown.get(), isList}}, isList: isList}
}

func (e *expansion) selection() branch.Value[selection] {
	switch {
	case e.Names != 0:
		return branch.Of(e.unknownSelection())
	case e.Excl && e.allItems() != "" && e.Index != nil:
		return e.inAnyOrder(e.s.lookup(e.Param.Value), e.subscripts)
	case !e.Excl:
		return e.named(e.Param.Value, e.Index)
	}
	result := branch.Of(e.unknownSelection())
	each(e.s, e.named(e.Param.Value, e.Index), func(name selection) {
		if len(name.items) == 1 && parameterName.MatchString(name.items[0].String()) {
			result = branch.Either(e.s.logic, e.s.when, e.named(name.items[0].String(), nil), result)
		}
	}, func() {})
	return result.Within(e.s.logic, e.s.when)
}

var parameterName = regexp.MustCompile(`^\w+$`)

// named returns a parameter, or an item of it.
func (e *expansion) named(name string, index sh.ArithmExpr) branch.Value[selection] {
	s := e.s
	position, err := strconv.Atoi(name)
	switch {
	case name == "?":
		return branch.Map(s.lastCode(e.at), selected)
	case name == "@" || name == "*" || name == "#" || err == nil && position > 0:
		return branch.Map(present(s, s.args, s.sketchOfFields), func(args []field) selection { return e.positional(args, name, position) })
	case name == "$":
		return branch.Of(selected(inPlaceOf(e.at, ownProcess)))
	case !sh.ValidName(name) || dynamicVariables[name]:
		return branch.Of(e.unknownSelection())
	case index != nil && e.allItems() != "":
		return e.inAnyOrder(s.lookup(name), func(v variable) selection { return e.items(name, v) })
	}
	var at branch.Value[*subscript]
	if index != nil {
		at = s.subscript(index)
	}
	return branch.Combine(s.lookup(name), at, func(v variable, at *subscript) selection { return e.item(name, v, at) })
}

// dynamicVariables are those that bash sets by itself, whatever is assigned to them.
var dynamicVariables = setOf(`_ RANDOM SRANDOM SECONDS EPOCHSECONDS EPOCHREALTIME LINENO BASHPID BASH_COMMAND BASH_SUBSHELL
	BASH_SOURCE BASH_LINENO FUNCNAME PIPESTATUS DIRSTACK PWD OLDPWD UID EUID PPID HOSTNAME BASH BASH_VERSION BASH_VERSINFO OSTYPE`)

func (e *expansion) positional(args []field, name string, position int) selection {
	isInherited := len(args) == 1 && args[0].String() == inheritedArgs
	switch {
	case name == "@" || name == "*":
		if isInherited {
			args = []field{{inPlaceOf(e.at, inheritedArgs), true}}
		}
		return selection{state: machine.Given, items: args, isList: true}
	case isInherited && name != "#":
		return e.inherited(name)
	case name == "#" && hasOpen(args), hasOpen(args[:min(position, len(args))]):
		return e.unknownSelection()
	case name == "#":
		return selected(inPlaceOf(e.at, strconv.Itoa(len(args))))
	case position > len(args):
		return selection{state: machine.Absent}
	}
	return selected(args[position-1].Text)
}

// inherited returns a parameter that the input does not set. Its token is the same wherever it is used.
func (e *expansion) inherited(name string) selection {
	return selection{items: []field{{Text: inPlaceOf(e.at, placeholder.Token(e.spelt(name)))}}}
}

// spelt returns a name with braces if the expansion has them.
func (e *expansion) spelt(name string) string {
	if e.Short {
		return "$" + name
	}
	return "${" + name + "}"
}

func (e *expansion) item(name string, v variable, at *subscript) selection {
	items, i := v.items.Items(), 0
	switch {
	case v.state == machine.Inherited && at == nil:
		return e.inherited(name)
	case v.state == machine.Absent:
		return selection{state: machine.Absent}
	case v.state == machine.Doubted && at == nil:
		return selection{state: v.state, items: []field{{Text: inPlaceOf(e.at, placeholder.Renamed(v.first().String(), e.spelt(name)))}}}
	case v.state != machine.Given || v.shape == sparse:
		return e.unknownSelection()
	case v.shape == associative:
		key := text.Plain("0")
		if at != nil {
			key = at.key
		}
		if !isKnown(key) || !e.s.Limits.Charge(limit.Copied, 4*len(items), key) {
			return e.unknownSelection()
		}
		i = slices.Index(v.keys.Items(), key.String())
	case at != nil && !at.index.known:
		return e.unknownSelection()
	case at != nil:
		i = at.index.value
	}
	certain := throughIndex(items, i)
	if i < 0 && v.shape == indexed {
		i, certain = i+len(items), items
	}
	switch {
	case !e.s.Limits.Charge(limit.Copied, len(certain), e.at) || hasOpen(certain):
		return e.unknownSelection()
	case i < 0 || i >= len(items):
		return selection{state: machine.Absent}
	}
	return selected(items[i].Text)
}

func (e *expansion) items(name string, v variable) selection {
	switch v.state {
	case machine.Inherited:
		return selection{items: []field{{inPlaceOf(e.at, placeholder.Token("${"+name+"}")), true}}, isList: true}
	case machine.Doubted:
		return selection{state: v.state, items: []field{{e.unknown.get(), true}}, isList: true}
	}
	return selection{state: v.state, items: v.items.Items(), isList: true}
}

// subscripts returns the keys or the indexes of an array.
func (e *expansion) subscripts(v variable) selection {
	items := v.items.Items()
	if v.state == machine.Inherited || v.state == machine.Doubted || v.shape == sparse || !e.s.Limits.Charge(limit.Step, len(items), e.at) || hasOpen(items) {
		return e.unknownSelection()
	}
	keys := make([]field, len(items))
	for i, item := range items {
		key := strconv.Itoa(i)
		if v.shape == associative {
			key = v.keys.Items()[i]
		}
		keys[i].Text = inPlaceOf(item.Text, key)
	}
	return selection{state: v.state, items: keys, isList: true}
}

// inAnyOrder returns a list that is made of an array. The order of an associative array is bash's
// own, so ours is only one of those that it may have.
func (e *expansion) inAnyOrder(array branch.Value[variable], list func(variable) selection) branch.Value[selection] {
	ours := branch.Map(array, list)
	if e.Length || !array.IsSketched() && !array.May(e.s.logic, e.s.when, variable.hasSeveralKeys) {
		return ours
	}
	anyOrder := branch.Either(e.s.logic, e.s.unseen, branch.Of(e.unknownSelection()), ours)
	return branch.Select(array, func(v variable) int {
		if v.hasSeveralKeys() {
			return 1
		}
		return 0
	}, ours, anyOrder)
}

func (v variable) hasSeveralKeys() bool { return len(v.keys.Items()) > 1 }

// pieces returns a selection as the part of a word that it is.
func (e *expansion) pieces(value branch.Value[selection]) branch.Value[[]piece] {
	separators := branch.Of("")
	joins := e.Param != nil && e.allItems() == "*" && e.q != unquoted
	if joins {
		separators = e.s.separators()
	}
	return branch.Combine(value, separators, func(value selection, separators string) []piece {
		if len(value.items) == 0 && (!value.isList || joins) {
			return []piece{{e.at.Slice(0, 0), e.q.valueKind()}}
		}
		if !e.s.Limits.Charge(limit.Step, len(value.items), e.at) {
			return nil
		}
		between := piece{e.at.Slice(0, 0), gap}
		if joins && placeholder.InFinal(separators) {
			return []piece{{e.unknown.get(), quoted}}
		} else if joins {
			between = piece{inPlaceOf(e.at, separators[:min(1, len(separators))]), quoted}
		}
		pieces := make([]piece, 0, 2*len(value.items)-min(1, len(value.items)))
		for i, item := range value.items {
			if i > 0 {
				pieces = append(pieces, between)
			}
			p := piece{item.Text, e.q.valueKind()}
			if item.open && p.kind == quoted && !joins {
				p.kind = openItems
			}
			pieces = append(pieces, p)
		}
		return pieces
	})
}

// usualVariables are in the environment of nearly every process.
var usualVariables = strings.Fields("PATH HOME USER LOGNAME SHELL LANG TERM SHLVL IFS OPTIND")

// checkSet does what set -u does. A variable that the input does not set ends the script as it
// stands, which is no failure that the script tests for. One in braces may be a template's.
func (e *expansion) checkSet(value branch.Value[selection]) {
	s, name := e.s, e.Param.Value
	if s.nounset == branch.Never || e.allItems() != "" {
		return
	}
	isUnset := holds(s, value, func(v selection) branch.Condition {
		if v.state == machine.Inherited && e.Short && sh.ValidName(name) && !slices.Contains(usualVariables, name) {
			return s.fact("unset " + name)
		}
		return branch.Known(v.state == machine.Absent)
	})
	before := s.status
	s.under(s.logic.And(s.nounset, isUnset), func() {
		s.writeUnknown(s.fds[stderr])
		s.unwind()
		s.status = failure
		s.leave()
	})
	s.status = before
}
