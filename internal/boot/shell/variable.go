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

// A variable is a variable of a shell on one path.
type variable struct {
	state machine.State
	shape shape
	attributes
	// items has one item for a scalar. That of a variable which is not Given is a token, or is missing.
	items branch.List[field]
	// keys has the key of each item of an associative array.
	keys branch.List[string]
}

type shape uint8

const (
	scalar shape = iota
	indexed
	// sparse is an indexed array whose items are known, but not their indexes.
	sparse
	associative
	// reference is a variable whose value names another.
	reference
)

type attributes uint8

const (
	readOnly attributes = 1 << iota
	integer
	lowerCase
	upperCase
)

func given(t text.Text) variable {
	return variable{state: machine.Given, items: branch.ListOf(field{Text: t})}
}

func fromSetting(setting machine.Setting) variable {
	if !setting.IsSet() {
		return variable{state: setting.State}
	}
	v := given(setting.Value)
	v.state = setting.State
	return v
}

func (v variable) isReadOnly() bool { return v.attributes&readOnly != 0 }

func (v variable) isInteger() bool { return v.attributes&integer != 0 }

// lacksIndexes reports whether v is an array in which the position of an item does not tell its subscript.
func (v variable) lacksIndexes() bool { return v.shape == sparse || v.shape == associative }

// first returns the value of $NAME.
func (v variable) first() text.Text {
	if items := v.items.Items(); len(items) > 0 {
		return items[0].Text
	}
	return text.Text{}
}

// setting returns what a program that the shell starts gets of the variable, if that is exported.
func (v variable) setting() machine.Setting {
	if v.shape != scalar {
		return machine.Setting{State: machine.Absent}
	}
	return machine.Setting{State: v.state, Value: v.first()}
}

// doubted returns the variable with a value that only the machine knows.
func (v variable) doubted(token text.Text) variable {
	if v.isReadOnly() {
		return v
	}
	return variable{state: machine.Doubted, attributes: v.attributes, items: branch.ListOf(field{Text: token})}
}

// A slot holds a variable on all paths.
type slot struct {
	value branch.Value[variable]
	// doubts is the number of the shell's doubts that the value has taken in.
	doubts int
	// private is the condition that it is not exported.
	private branch.Condition
	// mayRefer says that it is a reference on some path.
	mayRefer bool
}

// slot returns a variable as it is now, on all paths.
func (s *shell) slot(name string) slot {
	v, ok := s.variables[name]
	var doubts []*machine.Doubt
	if !ok && s.inherited != nil && name != "IFS" {
		var setting branch.Value[machine.Setting]
		setting, doubts = s.inherited.Lookup(name, s.Limits)
		v.value = branch.Map(setting, fromSetting)
		if known, isConstant := setting.Constant(); !isConstant || known.IsSet() {
			v.private = branch.Never
		}
	}
	if len(doubts) > 0 {
		doubts = append(doubts, s.doubts[max(0, len(s.doubts)-limit.MaxNesting):]...)
	} else {
		doubts = s.doubts[v.doubts:]
	}
	if len(doubts) > 0 && name != "IFS" {
		when, token := machine.AnyDoubt(s.logic, s.unseen, doubts), doubts[len(doubts)-1].Of(name).Value
		v.value = branch.Either(s.logic, when, branch.Map(v.value, func(old variable) variable { return old.doubted(token) }), v.value)
	}
	v.doubts = len(s.doubts)
	return v
}

// store replaces a variable on all paths.
func (s *shell) store(name string, v slot) {
	wasExported := s.slot(name).private != branch.Always
	if s.subshells > 0 {
		old, had := s.variables[name]
		s.undo = append(s.undo, func() {
			s.variables[name] = old
			if !had {
				delete(s.variables, name)
			}
		})
	}
	s.Limits.Charge(limit.Step, 2, s.source)
	v.doubts = len(s.doubts)
	s.variables[name] = v
	if wasExported || v.private != branch.Always {
		absent := branch.Of(machine.Setting{State: machine.Absent})
		s.env = s.env.WithSetting(name, branch.Either(s.logic, v.private, absent, branch.Map(v.value, variable.setting)))
	}
}

// export says, on the present paths, whether the programs that the shell starts get a variable.
func (s *shell) export(name string, exported bool) {
	v := s.slot(name)
	private := s.joinedCondition(branch.Known(!exported), v.private)
	if private != v.private {
		v.private = private
		s.store(name, v)
	}
}

// lookup returns a variable on the present paths, through any references.
func (s *shell) lookup(name string) branch.Value[variable] {
	v := s.slot(name)
	if !v.mayRefer {
		return present(s, v.value, s.sketchOfVariable)
	}
	result := branch.Of(variable{}.doubted(s.NewToken("$"+name, s.source)))
	s.resolve(name, func(target string) { result = branch.Either(s.logic, s.when, s.slot(target).value, result) }, func() {})
	return result.Within(s.logic, s.when)
}

// resolve calls found with the variable that a name leads to on each path, or lost where that is not known.
func (s *shell) resolve(name string, found func(target string), lost func()) {
	const maxReferences = 4
	var follow func(name string, depth int)
	follow = func(name string, depth int) {
		v := s.slot(name)
		if !v.mayRefer {
			found(name)
			return
		}
		each(s, present(s, v.value, s.sketchOfVariable), func(v variable) {
			switch target := v.first().String(); {
			case v.shape != reference && v.state != machine.Doubted:
				found(name)
			case v.shape == reference && sh.ValidName(target) && depth < maxReferences:
				follow(target, depth+1)
			default:
				lost()
			}
		}, lost)
	}
	follow(name, 0)
}

// update changes a variable on the present paths, through any references.
func (s *shell) update(name string, g growth, change func(variable) variable) {
	s.updateBy(name, g, func(old branch.Value[variable]) branch.Value[variable] { return branch.Map(old, change) })
}

// updateBy is [shell.update] for a change that may itself differ between paths.
func (s *shell) updateBy(name string, g growth, change func(branch.Value[variable]) branch.Value[variable]) {
	s.resolve(name, func(target string) { s.updateSlot(target, g, change) }, func() { s.doubtVariables(s.source) })
}

// updateSlot is [shell.updateBy] for the variable itself, even if it is a reference.
func (s *shell) updateSlot(name string, g growth, change func(branch.Value[variable]) branch.Value[variable]) {
	v := s.slot(name)
	v.value = joinedAndSummarised(s, change(v.value.Within(s.logic, s.when)), v.value, s.sketchOfVariable)
	if s.allexport != branch.Never {
		v.private = s.joinedCondition(s.logic.And(v.private, s.allexport.Not()), v.private)
	}
	s.store(name, v)
	s.assignments++
	s.trackChange(true, func(c *changes) {
		if old, changedBefore := c.variables[name]; !changedBefore || old.appended {
			c.variables[name] = g
		}
	})
}

// forget gives a variable a value that only the machine knows.
func (s *shell) forget(name string, at text.Text) {
	token := s.NewToken("$"+name, at)
	s.update(name, growth{}, func(v variable) variable { return v.doubted(token) })
}

// grown returns a variable to which something unknown has been appended.
func (s *shell) grown(v variable, separator string, more text.Text) variable {
	switch {
	case v.state != machine.Given || v.shape == associative || v.isInteger():
		return v.doubted(more)
	case v.shape == scalar:
		v.items = branch.ListOf(field{Text: s.concatenate(v.first(), inPlaceOf(more, separator), more)})
	default:
		v.items = s.appendItems(v.items, field{more, true})
	}
	return v
}

// doubtVariables records that unseen code may set any variable, though not IFS.
func (s *shell) doubtVariables(at text.Text) {
	d := &machine.Doubt{When: s.logic.And(s.when, s.unseen), Token: s.NewToken("$_", at)}
	s.doubts, s.env = append(s.doubts, d), s.env.WithDoubt(d)
}

// unset removes a variable, or an item of an array.
func (s *shell) unset(word text.Text) {
	name, index, isItem := strings.Cut(strings.TrimSuffix(word.String(), "]"), "[")
	switch {
	case !sh.ValidName(name):
		s.doubtVariables(word)
	case isItem:
		token := s.NewToken("$"+name, word)
		s.update(name, growth{}, func(v variable) variable { return s.withoutItem(v, index, token) })
	case s.isShadowedByCaller(name) || slices.Contains(s.temporary, name):
		// That would bring the hidden variable to light.
		s.derail(word, "unsetting a variable that hides another")
	default:
		s.update(name, growth{}, func(v variable) variable {
			if v.isReadOnly() {
				return v
			}
			return variable{state: machine.Absent}
		})
		s.resolve(name, func(target string) { s.export(target, false) }, func() {})
	}
}

func (s *shell) isShadowedByCaller(name string) bool {
	if !s.isShadowed(name) {
		return false
	}
	_, isOwn := s.functionFrame().locals[name]
	return !isOwn
}

func (s *shell) withoutItem(v variable, index string, token text.Text) variable {
	items, at := v.items.Items(), -1
	s.Limits.Charge(limit.Step, len(items), token)
	switch n, err := strconv.Atoi(index); {
	case v.state != machine.Given || hasOpen(items) || v.isReadOnly():
		return v.doubted(token)
	case v.shape == associative && !strings.ContainsAny(index, `$"'\`):
		at = slices.Index(v.keys.Items(), index)
		if at >= 0 {
			v.keys = branch.ListOf(slices.Delete(slices.Clone(v.keys.Items()), at, at+1)...)
		}
	case v.shape != indexed || err != nil || n < 0 || index != strconv.Itoa(n):
		return v.doubted(token)
	case n < len(items):
		at = n
		if n < len(items)-1 {
			v.shape = sparse
		}
	}
	if at >= 0 {
		v.items = branch.ListOf(slices.Delete(slices.Clone(items), at, at+1)...)
	}
	return v
}

func (s *shell) setArgs(args branch.Value[[]field]) {
	s.args = joinedAndSummarised(s, args, s.args, s.sketchOfFields)
	s.trackChange(true, func(c *changes) { c.args = true })
}

func (s *shell) setDir(dir branch.Value[string]) {
	s.dir = joinedAndSummarised(s, dir, s.dir, s.sketchOfDir)
	s.trackChange(true, func(c *changes) { c.dir = true })
}
