package shell

import (
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/text"
)

// options are those of set and shopt that are modelled. Each is the condition that it is on.
type options struct {
	errexit, nounset, pipefail, allexport branch.Condition
	// inheritsErrexit says that set -e holds in $(…) too, which in bash it does not by default.
	inheritsErrexit bool
}

var noOptions = options{errexit: branch.Never, nounset: branch.Never, pipefail: branch.Never, allexport: branch.Never}

var optionNames = map[rune]string{
	'e': "errexit", 'u': "nounset", 'a': "allexport", 'x': "xtrace", 'v': "verbose", 'E': "errtrace", 'T': "functrace",
	'f': "noglob", 'h': "hashall", 'm': "monitor", 'b': "notify", 'H': "histexpand", 'P': "physical",
}

// startupOptions say only which files a shell reads when it starts.
var startupOptions = []string{"--login", "--norc", "--noprofile"}

// setOption turns an option of set on or off, on the present paths.
func (s *shell) setOption(name string, on bool, at text.Text) {
	var option *branch.Condition
	switch name {
	case "errexit":
		option = &s.errexit
	case "nounset":
		option = &s.nounset
	case "pipefail":
		option = &s.pipefail
	case "allexport":
		option = &s.allexport
	case "xtrace", "verbose":
		// What they print goes where the errors go.
		s.writeUnknown(s.fds[stderr])
		return
	case "errtrace", "functrace", "noglob", "hashall", "monitor", "notify", "histexpand", "history", "physical":
		return
	default:
		s.derail(at, "this option of the shell")
		return
	}
	*option = s.joinedCondition(branch.Known(on), *option)
}

// setOptions follows the options with which some words start, and returns the other words. The letters
// of skip are left to the caller, and returned.
func (s *shell) setOptions(words []field, skip string) (skipped string, operands []field, ended bool) {
	for len(words) > 0 && strings.IndexAny(words[0].String(), "-+") == 0 {
		word := words[0].Text
		words = words[1:]
		if word.String() == "--" || word.String() == "-" {
			return skipped, words, word.String() == "--"
		}
		if slices.Contains(startupOptions, word.String()) {
			continue
		}
		for _, letter := range word.String()[1:] {
			name := optionNames[letter]
			if letter == 'o' && len(words) > 0 {
				name, words = words[0].String(), words[1:]
			}
			if strings.ContainsRune(skip, letter) {
				skipped += string(letter)
			} else {
				s.setOption(name, word.String()[0] == '-', word)
			}
		}
	}
	return skipped, words, false
}

func (s *shell) set(words branch.Value[[]field]) {
	s.status = success
	// The arguments of "set --" may have any number of cases.
	if !words.May(s.logic, s.when, func(all []field) bool { return len(all) < 2 || all[1].String() != "--" }) {
		s.setArgs(rest(rest(words)))
		return
	}
	perCase(func(s *shell, all []field) {
		if len(all) == 1 || len(all) == 2 && (all[1].String() == "-o" || all[1].String() == "+o") {
			s.query()
			return
		}
		_, operands, ended := s.setOptions(all[1:], "")
		if len(operands) > 0 && !ended && knownLength(operands[0].Text) == 0 {
			s.derail(all[0].Text, "set with an unknown word")
		}
		if len(operands) > 0 || ended {
			s.setArgs(branch.Of(operands))
		}
	})(s, words)
}

// harmlessShopts change only what patterns of files match, or what an interactive shell does.
var harmlessShopts = strings.Fields(`extglob nullglob dotglob globstar nocaseglob checkwinsize histappend cmdhist progcomp`)

func (s *shell) shopt(words []field) {
	letters, names := cutOptions(words[1:])
	if !strings.ContainsAny(letters, "su") {
		s.query()
		return
	}
	s.status = success
	for _, name := range names {
		switch {
		case strings.Contains(letters, "o"):
			s.setOption(name.String(), strings.Contains(letters, "s"), name.Text)
		case name.String() == "inherit_errexit" && s.when == s.alive:
			s.inheritsErrexit = strings.Contains(letters, "s")
		case !slices.Contains(harmlessShopts, name.String()):
			s.derail(name.Text, "this option of the shell")
		}
	}
}

// obeyShebang takes the shell and its options from the first line of a script that is run as a program.
func (s *shell) obeyShebang(script text.Text) {
	shebang := machine.Shebang(script)
	if shebang == "" {
		return
	}
	s.bash = strings.Contains(shebang, "bash")
	line, _, _ := script.From(len(shebang)).Cut("\n")
	var words []field
	for _, word := range machine.SplitWords(line) {
		words = append(words, field{Text: word})
	}
	s.setOptions(words, "l")
}
