package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/machine"
)

// housekeeping follows mkdir, touch, chmod, chown and sleep, which change the content of no file.
func (s *shell) housekeeping(in programCall) bool {
	s.status = success
	c, ok := parseOptions(in.words[1:], "pv", "m")
	switch in.name() {
	case "mkdir":
		for _, dir := range c.operands {
			s.m.MakeDir(resolvePath(in.dir, dir.Text))
		}
		if !ok || !c.has("p") {
			s.status = s.presumedStatus()
		}
		return !c.has("v")
	case "touch":
		for _, name := range c.operands {
			if ok {
				s.write(s.openOutput(branch.Of(name.Text), true, name.Text), branch.Of(chunk{}))
			}
		}
		return ok
	case "chmod", "chown":
		// They are taken to find a file that the script has written.
		if name := in.words[len(in.words)-1]; s.m.Revision(resolvePath(in.dir, name.Text)) == 0 {
			s.status = s.presumedStatus()
		}
	}
	return true
}

func (s *shell) makeTemporary(in programCall) bool {
	c, ok := parseOptions(in.words[1:], "dqt", "")
	if !ok {
		return false
	}
	at := in.words[0].Text
	name := "/tmp/tmp." + s.NewToken("$(…)", at).String()
	if c.has("d") {
		s.m.MakeDir(name)
	} else {
		s.edit(name, machine.Write, at.Slice(0, 0))
	}
	s.write(s.fds[stdout], branch.Of(chunkOf(inPlaceOf(at, name+"\n"))))
	s.status = success
	return true
}

// copyFiles follows cp, mv and install.
func (s *shell) copyFiles(in programCall) bool {
	options := map[string]string{"cp": "afprR", "mv": "f", "install": "Dcp"}
	c, ok := parseOptions(in.words[1:], options[in.name()], "mog")
	if !ok || len(c.operands) < 2 {
		s.changeOperands(in, in.words[1:])
		return false
	}
	last := c.operands[len(c.operands)-1].Text
	s.status = success
	for _, source := range c.operands[:len(c.operands)-1] {
		from, to := resolvePath(in.dir, source.Text), resolvePath(in.dir, last)
		if strings.HasSuffix(last.String(), "/") || len(c.operands) > 2 || s.m.IsDir(to) {
			to = path.Join(to, path.Base(source.String()))
		}
		if takesLink := in.name() == "mv" || strings.ContainsAny(c.letters, "arR"); takesLink && s.m.MayBeLink(from) {
			s.derail(source.Text, in.name()+" of a symbolic link")
		}
		stored := s.stat(branch.Of(source.Text))
		if stored.May(s.logic, s.when, func(stored machine.Stored) bool { return stored.File == nil }) {
			s.copyUnseen(in, from, to, stored)
		}
		s.under(holds(s, stored, func(stored machine.Stored) branch.Condition { return branch.Known(stored.File != nil) }), func() {
			if to == from {
				s.status = failure
				return
			}
			if in.name() != "cp" && s.m.MayBeLink(to) {
				s.edit(to, machine.Remove, last)
			}
			s.write(s.openOutput(branch.Of(inPlaceOf(last, to)), false, last), branch.Map(stored, contentOfFile))
			if in.name() == "mv" {
				s.edit(from, machine.Remove, source.Text)
			}
		})
	}
	return true
}

// copyUnseen follows the copy of a directory, or of a file that the input lacks.
func (s *shell) copyUnseen(in programCall, from, to string, stored branch.Value[machine.Stored]) {
	at := in.words[0].Text
	s.under(holds(s, stored, func(stored machine.Stored) branch.Condition { return branch.Known(stored.File == nil) }), func() {
		s.changeTree(to, at)
		s.edit(to, machine.Change, at)
		if in.name() == "mv" {
			s.changeTree(from, at)
		}
		s.status = s.presumedStatus()
	})
}

// changeOperands changes each file that a word may name, be the word only a placeholder.
func (s *shell) changeOperands(in programCall, words []field) {
	for _, word := range words {
		if !machine.IsFlag(word.Text) {
			s.changeTree(resolvePath(in.dir, word.Text), in.words[0].Text)
		}
	}
}

func (s *shell) remove(in programCall) bool {
	c, ok := parseOptions(in.words[1:], "frR", "")
	if !ok {
		s.changeOperands(in, in.words[1:])
		return false
	}
	s.status = success
	for _, operand := range c.operands {
		name := resolvePath(in.dir, operand.Text)
		if !c.has("f") && s.m.Stat(name).May(s.logic, s.when, func(stored machine.Stored) bool { return stored.File == nil }) {
			s.status = s.presumedStatus()
		}
		s.changeMatching(name, operand.Text)
		if strings.ContainsAny(c.letters, "rR") {
			for _, under := range s.m.PathsUnder(name) {
				s.edit(under, machine.Remove, operand.Text)
			}
			s.changeUnderMatching(name, operand.Text)
		}
		if !operand.open {
			s.edit(name, machine.Remove, operand.Text)
		}
	}
	return true
}

var symbolicOption = regexp.MustCompile(`^(?:-[a-zA-Z]*s|--symbolic$)`)

func (s *shell) link(in programCall) bool {
	if !slices.ContainsFunc(in.words[1:], func(word field) bool { return symbolicOption.MatchString(word.String()) }) {
		// From here on, a write to either name changes both.
		s.derail(in.words[0].Text, "a hard link")
		return false
	}
	c, ok := parseOptions(in.words[1:], "sfnT", "")
	if !ok || !c.has("s") || len(c.operands) != 2 || !isKnown(c.operands[1].Text) {
		return false
	}
	target, name := c.operands[0].Text, resolvePath(in.dir, c.operands[1].Text)
	if strings.HasSuffix(c.operands[1].String(), "/") || s.m.IsDir(name) {
		name = path.Join(name, path.Base(target.String()))
	}
	// Without -f it fails if the name is taken. Through a link to a directory, files have names that we do not follow.
	if !c.has("f") && s.m.Revision(name) > 0 || s.m.IsDir(resolvePath(path.Dir(name), target)) {
		return false
	}
	s.edit(name, machine.Link, target)
	s.status = s.presumedStatus()
	return true
}

var inPlace = regexp.MustCompile(`^(?:-[a-zA-Z]*i|--in-?place)`)

// textEditor follows sed and its like, which change a file only if they are told to.
func (s *shell) textEditor(in programCall) bool {
	args := in.words[1:]
	if !slices.ContainsFunc(args, func(word field) bool { return inPlace.MatchString(word.String()) }) {
		// The programs of the others can write files by themselves.
		if in.name() != "sed" && in.name() != "yq" && slices.ContainsFunc(args, func(word field) bool { return strings.Contains(word.String(), ">") }) {
			return false
		}
		s.consume(unknownRest)
		s.query()
		return true
	}
	// The first operand is the program, or else the value of an option.
	program := slices.IndexFunc(args, func(word field) bool { return !machine.IsFlag(word.Text) })
	s.changeOperands(in, args[min(program+1, len(args)-1):])
	for _, word := range args {
		s.Mentions.SetUnreadReason(word.Text, "what "+in.name()+" does to a file is not followed")
	}
	s.query()
	return true
}

func isOutputOption(word string) bool {
	if long, isLong := strings.CutPrefix(word, "--"); isLong {
		return long == "output" || long == "output-document"
	}
	return strings.HasPrefix(word, "-") && (strings.HasSuffix(word, "o") || strings.HasSuffix(word, "O"))
}

// download follows curl and wget, to the file that they write. It leaves the rest to [shell.unknownProgram].
func (s *shell) download(in programCall) bool {
	for i, word := range in.words[:len(in.words)-1] {
		target := in.words[i+1].Text
		if isOutputOption(word.String()) && !machine.IsFlag(target) && !strings.Contains(target.String(), "://") {
			s.writeUnknown(s.openOutput(branch.Of(target), true, in.words[0].Text))
		}
	}
	return false
}

// unpack follows programs that fill a directory, which may be the root or the working directory.
func (s *shell) unpack(in programCall) bool {
	hasTarget := slices.ContainsFunc(in.words, func(word field) bool {
		return word.String() == "-C" || word.String() == "-d" || strings.HasPrefix(word.String(), "--dir")
	})
	if slices.ContainsFunc(in.words, func(word field) bool { return word.String() == "/" }) {
		s.changeTree("/", in.words[0].Text)
	} else if !hasTarget && in.name() != "rsync" && in.dir != "" {
		s.changeTree(in.dir, in.words[0].Text)
	}
	return false
}

func (s *shell) systemctl(in programCall) bool {
	c := machine.Command{Words: textsOf(in.words)}
	operands := c.Operands()
	if len(operands) > 0 && (strings.HasSuffix(operands[0].String(), "start") || operands[0].String() == "enable" && c.Has("--now")) {
		for _, unit := range operands[1:] {
			s.m.StartUnit(strings.TrimSuffix(unit.String(), ".service") + ".service")
		}
	}
	return false
}
