package shell

import (
	"path"
	"strings"
	"unicode"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// resolvePath returns the absolute path that a word names in a directory.
func resolvePath(dir string, word text.Text) string {
	if placeholder.IsToken(word.String()) {
		dir = "/" // What the token stands for may well be absolute.
	}
	return (&machine.Command{Dir: dir}).Path(word)
}

// unknownDir returns a new working directory that only the machine knows.
func (s *shell) unknownDir(at text.Text) string { return "/" + s.NewToken("$PWD", at).String() }

func (s *shell) pathOf(word branch.Value[text.Text]) branch.Value[string] {
	if t, ok := word.Constant(); ok && path.IsAbs(t.String()) {
		return branch.Of(path.Clean(t.String()))
	}
	return branch.Combine(present(s, s.dir, s.sketchOfDir), word, resolvePath)
}

// eachFile calls follow with the path of the file that a word leads to, through any links.
func (s *shell) eachFile(word branch.Value[text.Text], follow func(name string), at text.Text) {
	anywhere := func() { follow("/" + s.NewToken("$(…)", at).String()) }
	var through func(name string, links int)
	through = func(name string, links int) {
		if !s.m.MayBeLink(name) {
			follow(name)
			return
		}
		standing := s.m.Stat(name).Within(s.logic, s.when)
		each(s, standing, func(stored machine.Stored) {
			switch {
			case stored.File == nil && standing.IsSketched():
				anywhere() // A sketch does not say where a link leads.
			case stored.File == nil || stored.File.Link == "":
				follow(name)
			case links < maxLinks:
				through(stored.File.Link, links+1)
			default:
				anywhere()
			}
		}, anywhere)
	}
	each(s, s.pathOf(word), func(name string) { through(name, 0) }, anywhere)
}

const maxLinks = 4

// stat returns what stands where a word leads.
func (s *shell) stat(word branch.Value[text.Text]) branch.Value[machine.Stored] {
	var result branch.Value[machine.Stored]
	entry, before := s.when, s.status
	s.eachFile(word, func(name string) {
		if s.m.Revision(name) > 0 && s.stage.races(name, false) {
			s.edit(name, machine.Change, s.source)
		}
		stored := present(s, s.m.Stat(name), sketchOfStored)
		if s.background && s.m.Revision(name) > 0 {
			s.facts.readInBackground[name] = true
		}
		if name == "/dev/null" {
			stored = branch.Of(machine.Stored{File: &machine.File{Link: name}})
		}
		if s.when == entry {
			result = stored
		} else {
			result = branch.Either(s.logic, s.when, stored, result)
		}
	}, s.source)
	s.status = before
	return result
}

func contentOfFile(stored machine.Stored) chunk {
	if stored.File == nil {
		return chunk{unknown: !stored.Absent}
	}
	return chunk{Text: stored.File.Content, unknown: !isWhole(stored)}
}

// isWhole reports whether there is a file of which all is known. One that has been changed is
// whole on the paths where the change has left it as it was.
func isWhole(stored machine.Stored) bool { return stored.File != nil && !stored.File.Partial }

func (s *shell) edit(name string, kind machine.EditKind, t text.Text) {
	s.editBy(name, branch.Of(machine.Edit{Kind: kind, Text: t}))
}

func (s *shell) editBy(name string, edit branch.Value[machine.Edit]) {
	if s.when == branch.Never {
		return
	}
	s.m.Edit(name, s.when, edit)
	if s.facts.readInBackground[name] {
		before := s.status
		s.derail(s.source, "a write to a file that a command in the background reads")
		s.status = before
	}
	if s.stage.races(name, true) || s.background {
		// What runs beside this command may come by the file before or after.
		s.m.Edit(name, s.when, branch.Of(machine.Edit{Kind: machine.Change, Text: s.source}))
	}
	// Another round of a loop would have other tokens, and other pipes.
	if !placeholder.HasToken(name) && !strings.HasPrefix(name, pipePrefix) {
		s.trackChange(false, func(c *changes) { c.paths[name] = true })
	}
}

// changeMatching changes each file that a path with placeholders may stand for.
func (s *shell) changeMatching(name string, at text.Text) {
	var literals []string
	done := 0
	for p := range placeholder.All(name) {
		literals, done = append(literals, name[done:p.Start]), p.End
	}
	if literals == nil {
		return
	}
	literals = append(literals, name[done:])
	// The "x" stands for the first placeholder, so that this is the directory which holds it.
	for _, other := range s.m.PathsUnder(path.Dir(literals[0] + "x")) {
		// Two different placeholders are taken to name different files.
		if !placeholder.HasToken(other) && other != name && hasInOrder(other, literals) {
			s.edit(other, machine.Change, at)
		}
	}
}

// changeUnderMatching changes each file under the directories that a path with placeholders may stand for.
func (s *shell) changeUnderMatching(dir string, at text.Text) {
	if placeholder.InFinal(dir) {
		s.changeMatching(dir+"/"+anyPath, at)
	}
}

// anyPath is a token that stands for the rest of a path. Its spelling is never shown.
var anyPath = placeholder.Token("$@")

// hasInOrder reports whether name starts with the first of the literals, ends with the last, and has the others in between.
func hasInOrder(name string, literals []string) bool {
	rest, ok := strings.CutPrefix(name, literals[0])
	for _, literal := range literals[1 : len(literals)-1] {
		var found bool
		_, rest, found = strings.Cut(rest, literal)
		ok = ok && found
	}
	return ok && strings.HasSuffix(rest, literals[len(literals)-1])
}

// changeTree changes the file at a path, those under it, and those that it may stand for.
func (s *shell) changeTree(name string, at text.Text) {
	if s.m.Revision(name) > 0 || s.Catalog.BearsOnNode(name) {
		s.eachFile(branch.Of(text.Plain(name)), func(target string) { s.edit(target, machine.Change, at) }, at)
	}
	for _, under := range s.m.PathsUnder(name) {
		s.edit(under, machine.Change, at)
	}
	if placeholder.InFinal(name) {
		s.changeMatching(name, at)
	}
	s.changeUnderMatching(name, at)
}

func isPathRune(r rune) bool {
	return r == '/' || r == '.' || r == '-' || r == '_' || r == '$' || r == '@' || r == '+' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

// changeNamed changes each file that the words of an unknown program name, anywhere in them. It
// is taken to change no other.
func (s *shell) changeNamed(words []text.Text, dir string, at text.Text) {
	for _, word := range words {
		isOption := machine.IsFlag(word) && !strings.ContainsAny(word.String(), "=/")
		isURL := strings.Contains(word.String(), "://") && !strings.ContainsAny(word.String(), blanks)
		if isOption || !s.Limits.Charge(limit.Unpacked, word.Len(), word) || isURL {
			continue
		}
		for name := range strings.FieldsFuncSeq(word.String(), func(r rune) bool { return !isPathRune(r) }) {
			if slash := strings.IndexByte(name, '/'); name[0] == '-' && slash > 0 {
				name = name[slash:] // The path follows its option, as in -o/etc/x.
			}
			// A placeholder alone names no file, and the root is named for much else than its files.
			if knownLength(text.Plain(name)) == 0 || name[0] == '-' {
				continue
			}
			if full := resolvePath(dir, text.Plain(name)); full != "/" && (isKnown(text.Plain(name)) || strings.Contains(name, "/") || s.m.Revision(full) > 0) {
				s.changeTree(full, at)
			}
		}
	}
}
