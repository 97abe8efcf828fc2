package quote

import (
	"fmt"

	"github.com/nodemark/nodemark/internal/systemd"
)

const (
	errVariableName     reason = "not a name for a variable; use ASCII letters, digits and underscores, and no digit first"
	errVariableAbsent   reason = "the text does not assign it; check the name, and that the assignment has no prefix such as export"
	errVariableUnfilled reason = "systemd fills in no variable or command in the value of a variable, so the kubelet would get it as text; " +
		"fill it in first, or put the flag in ExecStart= with ${NAME}"
	errVariableTooLong reason = "here the variable outgrows the 128 KiB that Linux passes to a program; spread the arguments over several variables"
)

// maxVariable is the longest NAME=value that Linux passes to a program when
// pages are of 4 KiB, the smallest size.
const maxVariable = 128<<10 - len("\x00")

func errorInVariable(name string, err error) error {
	return fmt.Errorf("variable %q: %w", name, err)
}

// joinVariable returns, quoted by outer, the value for which $name in an
// ExecStart= line expands to args.
func joinVariable(name string, args []string, fill filler, outer func(value string) string) (string, error) {
	if !systemd.IsName(name) {
		return "", errorInVariable(name, errVariableName)
	}
	return writer{
		word:      variableWord,
		fill:      fill,
		findUnfit: findUnfitForSystemd,
		outer:     outer,
		limit:     max(0, maxVariable-len(name+"=")),
		tooLong:   errVariableTooLong,
	}.join(args)
}

// variableWord prefers single quotes because the outer layer uses double ones.
func variableWord(arg string) string {
	if madeOf(arg, inert) {
		return arg
	}
	return enclose(arg,
		func(s string) string { return `'` + prefixEach(s, `'\`, '\\') + `'` },
		func(s string) string { return `"` + prefixEach(s, `"\`, '\\') + `"` })
}
