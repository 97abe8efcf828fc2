package shell

import (
	"cmp"
	"slices"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// A readCall is the options and the variables of the builtin read.
type readCall struct {
	raw       bool
	delimiter string
	array     string
	names     []string
}

// readOptions reports false for options that are not followed. It then has every word that may name a variable.
func readOptions(words []field) (r readCall, ok bool) {
	r.delimiter, ok = "\n", true
	for i := 0; i < len(words); i++ {
		word := words[i].String()
		if !machine.IsFlag(words[i].Text) {
			r.names, ok = append(r.names, word), ok && sh.ValidName(word)
			continue
		}
		r.raw = r.raw || strings.HasPrefix(word, "-r")
		switch option := strings.TrimPrefix(word[1:], "r"); {
		case option == "":
		case option == "d" && i+1 < len(words) && words[i+1].Len() <= 1:
			i++
			r.delimiter = cmp.Or(words[i].String(), "\x00")
		case option == "a" && i+1 < len(words) && sh.ValidName(words[i+1].String()):
			i++
			r.array = words[i].String()
		default:
			ok = false
		}
	}
	return r, ok && (r.array == "" || r.names == nil)
}

func (s *shell) read(words []field) {
	r, ok := readOptions(words[1:])
	at := words[0].Text
	if r.array != "" {
		s.facts.noteArray(r.array)
	}
	if !ok {
		// An option that is not followed may be -a, with others.
		if slices.ContainsFunc(words[1:], func(f field) bool { return machine.IsFlag(f.Text) && strings.Contains(f.String(), "a") }) {
			for _, name := range r.names {
				s.facts.noteArray(name)
			}
		}
		s.readUnknown(r, at)
		return
	}
	type input struct {
		chunk
		separators string
	}
	in := branch.Combine(s.contentOf(s.fds[stdin]), s.separators(), func(c chunk, separators string) input { return input{c, separators} })
	each(s, in, func(in input) {
		line, rest, found := in.Cut(r.delimiter)
		// A placeholder in the line may stand for separators, and for more lines.
		if in.unknown || !isKnown(line) || !r.raw && strings.Contains(line.String(), `\`) || !isKnownASCII(in.separators) {
			s.readUnknown(r, at)
			return
		}
		s.consume(func(chunk) chunk { return chunkOf(rest) })
		s.readLine(r, line, in.separators)
		s.status = statusOf(branch.Known(found))
	}, func() { s.readUnknown(r, at) })
}

func (s *shell) readUnknown(r readCall, at text.Text) {
	s.consume(unknownRest)
	for _, name := range append(r.names, cmp.Or(r.array, "REPLY")) {
		if sh.ValidName(name) {
			s.forget(name, at)
		} else if placeholder.InFinal(name) && knownLength(text.Plain(name)) == 0 || strings.HasSuffix(name, "]") {
			s.doubtVariables(at)
		}
	}
	s.status = s.unseenStatus()
}

// readLine gives the variables of read their parts of a line.
func (s *shell) readLine(r readCall, line text.Text, separators string) {
	blankSeparators := strings.Map(func(c rune) rune {
		if strings.ContainsRune(blanks, c) {
			return c
		}
		return -1
	}, separators)
	trimLeft := func(t text.Text) text.Text {
		return t.From(t.Len() - len(strings.TrimLeft(t.String(), blankSeparators)))
	}
	// next returns the first field of t, and what follows its separator.
	next := func(t text.Text) (first, rest text.Text) {
		i := strings.IndexAny(t.String(), separators)
		if i < 0 {
			return t, t.From(t.Len())
		}
		rest = trimLeft(t.From(i))
		if rest.Len() > 0 && strings.Contains(separators, rest.String()[:1]) {
			rest = trimLeft(rest.From(1))
		}
		return t.Slice(0, i), rest
	}
	if r.array == "" && r.names == nil {
		s.assign("REPLY", branch.Of(line))
		return
	}
	line = trimLeft(line.Slice(0, len(strings.TrimRight(line.String(), blankSeparators))))
	if r.array != "" {
		list := assigned{isList: true}
		for line.Len() > 0 && s.Limits.Charge(limit.Step, 1, line) {
			var item text.Text
			item, line = next(line)
			list.elements = append(list.elements, element{field: field{Text: item}})
		}
		s.apply(assignment{name: r.array, at: line, isOfArray: true, value: branch.Of(list)})
		return
	}
	for i, name := range r.names {
		value, rest := next(line)
		// The last variable gets the rest of the line, unless that is one field with its separator.
		if i == len(r.names)-1 && rest.Len() > 0 {
			value = line
		}
		s.assign(name, branch.Of(value))
		line = rest
	}
}
