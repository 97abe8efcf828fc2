package shell

import (
	"slices"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/text"
)

// A declaration is a command such as export or local, with its options taken apart.
type declaration struct {
	variant text.Text
	// on and off are the attributes that it gives and takes.
	on, off attributes
	// exports and unexports say that it does one of those.
	exports, unexports bool
	shape              shape
	global             bool
	// inert says that it only prints, or is about functions.
	inert bool
}

var attributeOptions = map[rune]attributes{'r': readOnly, 'i': integer, 'l': lowerCase, 'u': upperCase}

func newDeclaration(variant text.Text) *declaration {
	d := &declaration{variant: variant}
	switch variant.String() {
	case "export":
		d.exports, d.global = true, true
	case "readonly":
		d.on, d.global = readOnly, true
	case "nameref":
		d.shape = reference
	}
	return d
}

// declareClause follows a declaration that the parser has recognised. All its words are expanded
// before any variable is set.
func (s *shell) declareClause(c *sh.DeclClause) {
	d := newDeclaration(span(s.source, c.Variant))
	var steps []func()
	for _, a := range c.Args {
		if a.Name != nil {
			expanded := s.expandAssignment(a)
			steps = append(steps, func() { s.declare(d, expanded) })
			continue
		}
		words := s.fields([]*sh.Word{a.Value})
		steps = append(steps, func() {
			each(s, words, func(words []field) { s.declareWords(d, words) }, func() { s.doubtVariables(d.variant) })
		})
	}
	s.status = success
	for _, step := range steps {
		step()
	}
	if len(c.Args) == 0 || d.inert {
		s.query()
	}
}

// declareBuiltin follows a declaration whose name has come from an expansion.
func (s *shell) declareBuiltin(args []field) {
	s.status = success
	s.declareWords(newDeclaration(args[0].Text), args[1:])
}

func (s *shell) declareWords(d *declaration, words []field) {
	for _, word := range words {
		if strings.IndexAny(word.String(), "-+") == 0 {
			s.declareOptions(d, word.Text)
			continue
		}
		name, value, hasValue := word.Cut("=")
		a := assignmentOf(strings.TrimSuffix(name.String(), "+"), branch.Of(value))
		a.at, a.bare, a.appends = word.Text, !hasValue, strings.HasSuffix(name.String(), "+")
		switch {
		case d.inert:
		case !sh.ValidName(a.name) || strings.HasPrefix(value.String(), "("):
			s.doubtVariables(word.Text)
		default:
			s.declare(d, a)
		}
	}
}

func (s *shell) declareOptions(d *declaration, word text.Text) {
	gives := word.String()[0] == '-'
	for _, option := range strings.TrimPrefix(word.String()[1:], "-") {
		attribute, isAttribute := attributeOptions[option]
		switch {
		case option == 'x':
			d.exports, d.unexports = gives, !gives
		case isAttribute && gives:
			d.on |= attribute
		case isAttribute:
			d.off |= attribute
		case option == 'n' && d.variant.String() == "export":
			d.exports, d.unexports = false, true
		case option == 'n' && gives:
			d.shape = reference
		case option == 'a' && gives:
			d.shape = indexed
		case option == 'A' && gives:
			d.shape = associative
		case option == 'g':
			d.global = true
		case option == 'f' && d.exports:
			d.inert = true
			s.facts.exportsFunctions = true
		case option == 'p' || option == 'f' || option == 'F':
			d.inert = true
		default:
			s.derail(word, "this option of "+d.variant.String())
		}
	}
}

func (s *shell) declare(d *declaration, a assignment) {
	variant, inFunction := d.variant.String(), s.functionFrame() != nil
	switch {
	case d.inert:
		return
	case variant == "local" && !inFunction:
		s.status = failure
		return
	case slices.Contains(s.temporary, a.name) && (d.global || a.bare || !inFunction):
		s.derail(a.at, "a declaration of a variable that is set for one command")
	case d.global && variant != "export" && variant != "readonly" && s.isShadowed(a.name):
		s.derail(a.at, "a global variable behind a local one")
	case s.facts.declared[a.name] && !d.global && s.lookup(a.name).May(s.logic, s.when, variable.isReadOnly):
		s.derail(a.at, "a new declaration of a read-only variable")
	case !d.global && inFunction:
		s.makeLocal(a.name)
	}
	if d.shape != scalar && s.slot(a.name).value.May(s.logic, s.when, d.cannotConvert) {
		s.derail(a.at, "a declaration that gives an array another kind")
	}
	if d.on != 0 || d.off != 0 || d.shape != scalar {
		s.facts.declared[a.name] = true
		if d.shape == indexed || d.shape == associative {
			s.facts.noteArray(a.name)
		}
		s.giveAttributes(d, a)
	}
	if d.exports || d.unexports {
		s.resolve(a.name, func(target string) { s.export(target, d.exports) }, func() {})
	}
	if !a.bare && d.shape != reference {
		s.apply(a)
	}
	if d.on&readOnly != 0 {
		s.update(a.name, growth{}, func(v variable) variable {
			v.attributes |= readOnly
			return v
		})
	}
}

// cannotConvert reports whether bash refuses to give a variable the shape of the declaration.
func (d *declaration) cannotConvert(v variable) bool {
	if v.shape == sparse {
		return d.shape != indexed
	}
	return (v.shape == indexed || v.shape == associative) && v.shape != d.shape
}

// giveAttributes gives a variable what a declaration says of it, but for being read-only.
func (s *shell) giveAttributes(d *declaration, a assignment) {
	if d.shape == reference {
		v := s.slot(a.name)
		v.mayRefer = true
		s.store(a.name, v)
		s.updateSlot(a.name, growth{}, func(branch.Value[variable]) branch.Value[variable] {
			return branch.Map(a.value, func(value assigned) variable {
				v := variable{state: machine.Given, shape: reference}
				if len(value.elements) == 1 {
					v.items = branch.ListOf(value.elements[0].field)
				}
				return v
			})
		})
		return
	}
	on, off, shape := d.on&^readOnly, d.off, d.shape
	if on&(lowerCase|upperCase) != 0 {
		off |= (lowerCase | upperCase) &^ on
	}
	s.update(a.name, a.growth, func(v variable) variable {
		v.attributes = v.attributes&^off | on
		if shape != scalar && v.shape == scalar && v.state != machine.Doubted {
			v.shape = shape
			if shape == associative && v.state == machine.Given {
				v.keys = branch.ListOf("0")
			}
			if v.state == machine.Inherited {
				v.state = machine.Absent
			}
		} else if shape == associative && v.state == machine.Doubted && !a.bare {
			v.shape = shape
		}
		return v
	})
}
