package machine

import (
	"path"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/systemd"
	"github.com/nodemark/nodemark/internal/text"
)

// A Command is a program that the machine runs.
type Command struct {
	// Words has the program and its arguments, with no quoting, and with no wrapper
	// such as sudo. It is never empty. A word may hold placeholders.
	Words []text.Text
	Env   *Environment
	// Dir is the working directory.
	Dir string
	// Stdin is its standard input if the input shows that, and Upstream is the command
	// before it in a pipeline, such as the curl of "curl … | sh -s -".
	Stdin    *File
	Upstream *Command
	// Service is the unit that runs it, directly or through scripts, if one does.
	Service *Service
}

// A Service is a unit of systemd with its drop-ins, or something unseen that runs a script.
type Service struct {
	Name string
	// Settings has the values of each setting since it was last reset. It is nil if there
	// is no unit.
	Settings map[string][]text.Text
	// Findings hold for each Node that its commands give.
	Findings []finding.Finding
	// Reads has the paths of the files that its commands depend on.
	Reads []string
}

// Name returns the program without its directory.
func (c *Command) Name() string { return path.Base(c.Words[0].String()) }

// Path returns the absolute path that a word of the command names.
func (c *Command) Path(word text.Text) string {
	if path.IsAbs(word.String()) {
		return path.Clean(word.String())
	}
	return path.Join("/", c.Dir, word.String())
}

// Flag returns the last value of a flag, which is given as --name=value or as
// --name value. The name has its dashes.
func (c *Command) Flag(name string) (value text.Text, ok bool) {
	for i, word := range c.Words {
		before, after, hasValue := word.Cut("=")
		switch {
		case before.String() != name:
		case hasValue:
			value, ok = after, true
		case i+1 < len(c.Words):
			value, ok = c.Words[i+1], true
		}
	}
	return value, ok
}

// Has reports whether any of the words is an argument.
func (c *Command) Has(words ...string) bool {
	return slices.ContainsFunc(c.Words[1:], func(word text.Text) bool { return slices.Contains(words, word.String()) })
}

// Operands returns the arguments that are no options, nor values of those listed.
func (c *Command) Operands(takeValues ...string) []text.Text {
	var operands []text.Text
	for i := 1; i < len(c.Words); i++ {
		if s := c.Words[i].String(); slices.Contains(takeValues, s) {
			i++
		} else if s == "-" || !IsFlag(c.Words[i]) {
			operands = append(operands, c.Words[i])
		}
	}
	return operands
}

// IsFlag reports whether a word starts with a dash.
func IsFlag(word text.Text) bool { return strings.HasPrefix(word.String(), "-") }

// SplitWords cuts a list at its blanks, and takes the quotes off its words. Each placeholder
// stays whole.
func SplitWords(list text.Text) []text.Text {
	return systemd.SplitVariable(placeholder.ConcealSpaced(list), nil)
}

// ConcealEach keeps the commands in the words' placeholders, which may be secret, out of
// findings. It changes the words, and returns them.
func ConcealEach(words []text.Text) []text.Text {
	for i, word := range words {
		words[i] = placeholder.ConcealSpaced(word)
	}
	return words
}

// An Environment is a list of variables, the latest first. Commands share its tail, so
// none needs a copy. The nil Environment is empty.
type Environment struct {
	name  string
	value text.Text
	rest  *Environment
}

// With returns the environment with one more variable.
func (e *Environment) With(name string, value text.Text) *Environment {
	return &Environment{name, value, e}
}

// Get returns the value of a variable, if the input gives it one.
func (e *Environment) Get(name string) (value text.Text, ok bool) {
	for ; e != nil; e = e.rest {
		if e.name == name {
			return e.value, true
		}
	}
	return text.Text{}, false
}

// Lookup is [Environment.Get] for a reference in the text at. An input may have any number
// of those, so it counts the variables that it passes.
func (e *Environment) Lookup(name string, limits *limit.Meter, at text.Text) (value text.Text, ok bool) {
	for ; e != nil && limits.Count(limit.Expanded, 1, at); e = e.rest {
		if e.name == name {
			return e.value, true
		}
	}
	return text.Text{}, false
}

// Values returns the latest value of each variable.
func (e *Environment) Values() map[string]text.Text {
	values := map[string]text.Text{}
	for ; e != nil; e = e.rest {
		if _, ok := values[e.name]; !ok {
			values[e.name] = e.value
		}
	}
	return values
}
