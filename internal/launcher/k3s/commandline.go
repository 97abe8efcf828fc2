package k3s

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// The parser of the command line changed in the patch releases of 2025, so these two ranges overlap.
// Each stops at the first word that belongs to no flag. The old one first moves most such words to the end.
var (
	hasOldParser = launcher.Until("1.32")
	hasNewParser = launcher.Since("1.30")
)

// A start is a command that starts k3s or RKE2.
type start struct {
	// isK3sAgent says that it is known to be "k3s agent", which refuses the flags of a server.
	isK3sAgent bool
	// words follow "server" or "agent".
	words []text.Text
}

// A commandLine is what one of the parsers makes of a start.
type commandLine struct {
	uses []use
	// unread has the words that the parser does not take for flags, and why completes "this is lost, because".
	unread []text.Text
	why    string
	// findings has the fault that keeps k3s from starting, or notes on what the words may add. Each
	// of doubts may undo what was read.
	findings, doubts []finding.Finding
	// helps says that k3s only prints its help.
	helps bool
}

// A use is one flag with its value.
type use struct {
	name        string
	flag, value text.Text
}

func flagName(word text.Text) (name string, isFlag bool) {
	flag, _, _ := strings.Cut(word.String(), "=")
	return strings.TrimLeft(flag, "-"), strings.HasPrefix(flag, "-") && word.String() != "-" && word.String() != "--"
}

// refuses reports whether every release is known to lack a flag.
func (s start) refuses(name string) bool {
	return listName(name) != "" && listName(name) != name || s.isK3sAgent && serverFlags[name] != unknownFlag
}

// parseOld is [start.parse] by the old parser. That keeps a word in its place only if it is a flag,
// or follows one that has no "=", be that a switch.
func (s start) parseOld() commandLine {
	var kept, moved []text.Text
	mayBeValue := false
	for i, word := range s.words {
		name, isFlag := flagName(word)
		isFlag = isFlag && !s.refuses(name)
		if word.String() == "--" && !mayBeValue {
			moved = slices.Concat(s.words[i:i+1], moved, s.words[i+1:])
			break
		}
		if isFlag || mayBeValue || placeholder.In(word.String()) {
			kept = append(kept, word)
		} else {
			moved = append(moved, word)
		}
		mayBeValue = isFlag && !strings.Contains(word.String(), "=")
	}
	return s.parse(append(kept, moved...))
}

// parseNew is [start.parse] by the new parser, which also trims each value.
func (s start) parseNew() commandLine {
	line := s.parse(s.words)
	for i, u := range line.uses {
		line.uses[i].value = u.value.TrimSpace()
	}
	return line
}

// parse reads words as Go's package flag does.
func (s start) parse(words []text.Text) (line commandLine) {
	for len(words) > 0 && !line.helps {
		word := words[0]
		name, isFlag := flagName(word)
		switch {
		case isFlag:
			rest, fault := s.readFlag(&line, name, words)
			if fault != nil {
				return commandLine{unread: s.words, findings: []finding.Finding{*fault}}
			}
			words = rest
		case placeholder.In(word.String()):
			line.findings = append(line.findings, machine.Unresolved(word.Place(), "this placeholder may stand for more labels or taints", "give its value"))
			words = words[1:]
		default:
			line.unread, words = append(line.unread, words...), nil
			if line.why == "" {
				line.why = fmt.Sprintf("the word at %s belongs to no flag, and k3s reads no flag from there on", word.Place())
			}
		}
	}
	return line
}

// readFlag reads the flag that the words start with, and returns the rest.
func (s start) readFlag(line *commandLine, name string, words []text.Text) (rest []text.Text, fault *finding.Finding) {
	flag, value, hasValue := words[0].Cut("=")
	rest, kind := words[1:], kindOf(name)
	refuse := func(cause, remedy string) ([]text.Text, *finding.Finding) {
		f := finding.Fault(flag.Place(), cause+", and will not start", remedy)
		return nil, &f
	}
	_, notBool := strconv.ParseBool(value.String())
	switch {
	case name == "help" || name == "h":
		line.helps = true
	case name == "" || strings.HasPrefix(flag.String(), "---"):
		return refuse("k3s takes no flag with three dashes or with no name", "write --name=value")
	case s.refuses(name) && listName(name) != "":
		return refuse("k3s has no flag --"+name, "write --"+listName(name))
	case s.refuses(name):
		return refuse("k3s agent has no flag --"+name, "give it only to servers")
	case kind == switchFlag && hasValue && notBool != nil && !placeholder.In(value.String()):
		return refuse("k3s takes only true or false for --"+name, "write one of those")
	case hasValue:
	case kind == switchFlag:
		value = text.At(flag.Place(), "true")
	case kind == valuedFlag && len(rest) == 0:
		return refuse("k3s gets no value for --"+name, "give it one, or drop it")
	case kind == valuedFlag:
		value, rest = rest[0], rest[1:]
		if machine.IsFlag(value) && listName(name) == "" && line.why == "" {
			line.unread, line.why = append(line.unread, value), "--"+name+" has no value, so k3s takes the flag after it for one"
		}
	case len(rest) > 0 && !machine.IsFlag(rest[0]):
		value, rest = rest[0], rest[1:]
		if value.String() == "true" || value.String() == "false" {
			line.doubts = append(line.doubts, machine.Unresolved(flag.Place(), "if this flag is a switch, k3s reads no flag after it", `put "=" before its value`))
		}
	}
	line.uses = append(line.uses, use{name, flag, value})
	return rest, nil
}

// sameEffect reports whether two readings give the same Node.
func (line commandLine) sameEffect(other commandLine) bool {
	bearing := func(l commandLine) (effects []string) {
		for _, u := range l.uses {
			if listName(u.name) != "" || u.name == agentlessKey || u.name == dataDirKey {
				effects = append(effects, u.name+"="+u.value.String())
			}
		}
		return append(effects, fmt.Sprint(l.helps, slices.ContainsFunc(l.findings, func(f finding.Finding) bool { return f.Severity == finding.Error })))
	}
	return slices.Equal(bearing(line), bearing(other))
}

// read returns the command line as the Node's release reads it. Where the releases that the Node
// may have differ, that is the old parser's reading, and nothing of the Node is certain.
func (s start) read(n *machine.Node) commandLine {
	v, guessed := n.Minor()
	older, newer := s.parseOld(), s.parseNew()
	switch {
	case !guessed && !hasOldParser.Has(v), older.sameEffect(newer):
		return newer
	case guessed || hasNewParser.Has(v):
		at := n.At
		if len(newer.unread) > 0 {
			at = newer.unread[0]
		}
		n.Doubt(machine.Unresolved(at.Place(), "releases of k3s differ in how they read this command line; those from 2025 stop at a word that belongs to no flag",
			`give each item a flag of its own, and each switch its value after "="`))
	}
	return older
}
