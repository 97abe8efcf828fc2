package shell

import (
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/systemd"
)

// A wrapper is a program that only runs another.
type wrapper struct {
	// switches and valued are its options that change nothing for us, without and with a value.
	switches, valued []string
	// operands is the number of words between its options and the program.
	operands int
	// clears says that the program gets none of the caller's variables, and detaches that nothing waits for it.
	clears, detaches bool
}

var wrappers = map[string]wrapper{
	"sudo":        {switches: []string{"-E", "--preserve-env", "-H", "-n", "-S"}, valued: []string{"-u", "-g"}, clears: true},
	"env":         {switches: []string{"-i", "-"}, valued: []string{"-u"}},
	"exec":        {valued: []string{"-a"}},
	"nohup":       {},
	"setsid":      {switches: []string{"-w"}},
	"nice":        {valued: []string{"-n"}},
	"ionice":      {valued: []string{"-c", "-n"}},
	"stdbuf":      {switches: []string{"-oL", "-eL", "-o0", "-e0"}},
	"timeout":     {switches: []string{"--foreground", "--preserve-status"}, valued: []string{"-s", "-k"}, operands: 1},
	"systemd-run": {switches: []string{"--collect", "--no-block"}, valued: []string{"-u", "--unit", "-p", "--property"}, clears: true, detaches: true},
}

// unwrap takes the wrappers off a command. One with an option that is not followed stays.
func unwrap(in programCall) programCall {
	for len(in.words) > 0 {
		w, ok := wrappers[in.name()]
		if !ok {
			break
		}
		inner, ok := w.unwrap(in)
		if !ok {
			break
		}
		in = inner
	}
	return in
}

func (w wrapper) unwrap(outer programCall) (in programCall, ok bool) {
	in, words := outer, outer.words[1:]
	in.detached = in.detached || w.detaches
	if w.clears {
		in.env, in.cleared = nil, outer.env
	}
	for ; len(words) > 0 && machine.IsFlag(words[0].Text); words = words[1:] {
		option, _, hasValue := strings.Cut(words[0].String(), "=")
		switch {
		case option == "--":
		case slices.Contains(w.valued, option) && !hasValue && len(words) > 1:
			words = words[1:]
			if outer.name() == "env" {
				in.env = in.env.WithSetting(words[0].String(), branch.Of(machine.Setting{State: machine.Absent}))
			}
		case slices.Contains(w.valued, option):
		case !slices.Contains(w.switches, option) || hasValue:
			return outer, false
		case option == "-E" || option == "--preserve-env":
			in.env, in.cleared = outer.env, outer.cleared
		case outer.name() == "env":
			in.env, in.cleared = nil, outer.env
		}
	}
	words = words[min(w.operands, len(words)):]
	for ; len(words) > 0; words = words[1:] {
		name, value, isAssignment := words[0].Cut("=")
		if !isAssignment || !systemd.IsName(name.String()) {
			break
		}
		in.env = in.env.With(name.String(), value)
	}
	in.words = words
	return in, len(words) > 0
}
