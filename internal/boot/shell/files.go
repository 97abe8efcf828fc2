package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
)

// filter follows a command that passes files or its input on.
func (s *shell) filter(c *machine.Command, in, out *stream) bool {
	name, operands := c.Name(), c.Operands()
	if !slices.Contains([]string{"cat", "tee", "envsubst", "base64", "gunzip", "zcat", "gzip"}, name) {
		return false
	}
	input := &stream{known: true}
	if len(operands) == 0 || name == "tee" || name == "envsubst" {
		operands = []text.Text{text.Plain("-")}
	}
	for _, operand := range operands {
		if operand.String() == "-" {
			input.write(in.parts...)
			s.Limits.Expand(in.text())
			input.unknown, input.from = input.unknown || !in.isWhole(), in.from
		} else {
			s.read(c.Path(operand), input)
		}
	}
	switch decodes := c.Has("-d", "--decode", "-D", "-dc", "-cd", "-di", "--decompress"); {
	case name == "tee":
		for _, target := range c.Operands() {
			s.save(target, input, c.Has("-a", "--append"))
		}
	case name == "envsubst":
		input.parts = []text.Text{s.substitute(input.text(), c.Env)}
	case name == "cat":
	case input.unknown || !decodes && (name == "base64" || name == "gzip"):
		input = &stream{unknown: true}
	case name == "base64":
		input = s.unbase64(input.text())
	default:
		input = s.gunzip(input.text())
	}
	for _, part := range input.parts {
		out.write(s.markConditional(part))
	}
	out.unknown, out.from = out.unknown || input.unknown, input.from
	return true
}

func (s *shell) unbase64(blob text.Text) *stream {
	if strings.Trim(blob.String(), "\r\n") == "" {
		return &stream{parts: []text.Text{s.Decoded(blob, "")}}
	}
	content, ok := userdata.Base64(blob)
	if !ok {
		return &stream{unknown: true}
	}
	return &stream{parts: []text.Text{s.Decoded(blob, content.String())}}
}

func (s *shell) gunzip(blob text.Text) *stream {
	content, err := s.Limits.Envelopes.Gunzip(blob)
	if err != nil {
		s.Limits.RefuseIfLimit(err)
		return &stream{unknown: true}
	}
	return &stream{parts: []text.Text{s.Decoded(blob, content.String())}}
}

var reference = regexp.MustCompile(`\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})`)

// substitute does what envsubst does, but leaves a variable that the input does not set.
func (s *shell) substitute(t text.Text, env *machine.Environment) text.Text {
	var b text.Builder
	done := 0
	for _, at := range reference.FindAllStringIndex(t.String(), -1) {
		if value, ok := env.Lookup(strings.Trim(t.String()[at[0]:at[1]], "${}"), s.Limits, t); ok {
			b.Write(t.Slice(done, at[0]))
			b.Write(s.Limits.Expand(value))
			done = at[1]
		}
	}
	b.Write(t.From(done))
	return b.Text()
}

func (s *shell) path(word text.Text) string { return (&machine.Command{Dir: s.dir}).Path(word) }

// read copies a file to a stream.
func (s *shell) read(name string, to *stream) {
	f := s.m.File(name)
	if f == nil || s.m.IsChanged(name) {
		to.unknown = true
	}
	if f != nil && s.Limits.Count(limit.Expanded, f.Content.Size(), f.Content) {
		to.write(f.Content)
	}
}

// save writes a stream to a file.
func (s *shell) save(target text.Text, from *stream, appends bool) {
	name := s.path(target)
	if strings.HasPrefix(name, "/dev/") {
		return
	}
	content := s.markConditional(from.text())
	if from.unknown || s.conditions > 0 && content.Len() == 0 {
		defer s.m.Change(name, target)
	}
	switch {
	case from.unknown && content.Len() == 0 && (appends || s.m.File(name) == nil):
	case appends:
		if s.loops > 0 {
			s.Flow.Looped.Add(content)
		}
		s.m.Append(name, content)
	default:
		s.m.Write(name, content)
	}
}

// fileCommand follows a command that copies, removes or changes files. It reports false
// for one that a launcher may want to see too.
func (s *shell) fileCommand(c *machine.Command) bool {
	switch c.Name() {
	case "cp", "mv", "install":
		operands := c.Operands("-m", "-o", "-g")
		for _, source := range operands[:max(0, len(operands)-1)] {
			target, content := operands[len(operands)-1], &stream{}
			if strings.HasSuffix(target.String(), "/") || len(operands) > 2 || s.m.IsDir(c.Path(target)) {
				target = inPlaceOf(target, path.Join(target.String(), path.Base(source.String())))
			}
			s.read(c.Path(source), content)
			s.save(target, content, false)
			if c.Name() == "mv" {
				s.remove(c, source)
			}
		}
	case "rm":
		for _, operand := range c.Operands() {
			// A script often removes a config after the launcher has read it.
			if s.Catalog.BearsOnNode(c.Path(operand)) {
				s.remove(c, operand)
			}
		}
	case "ln":
		if operands := c.Operands(); len(operands) == 2 && s.conditions == 0 {
			s.m.Symlink(c.Path(operands[1]), operands[0].String())
		}
	case "sed", "perl", "yq", "awk", "gawk":
		if slices.ContainsFunc(c.Words, func(word text.Text) bool { return inPlace.MatchString(word.String()) }) {
			for _, operand := range c.Operands() {
				s.m.Change(c.Path(operand), c.Words[0])
			}
			for _, word := range c.Words {
				s.Mentions.SetUnreadReason(word, "what "+c.Name()+" does to a file is not followed")
			}
		}
		return false
	case "curl", "wget":
		for _, option := range []string{"-o", "-O", "-Lo", "-sLo", "-sSLo", "-fsSLo", "-qO", "--output"} {
			if target, ok := c.Flag(option); ok {
				s.m.Change(c.Path(target), c.Words[0])
			}
		}
		return false
	default:
		return false
	}
	return true
}

// editors are the programs whose input is not yet what a launcher gets.
var editors = []string{"sed", "perl", "yq", "jq", "awk", "gawk", "tr", "grep"}

var inPlace = regexp.MustCompile(`^(?:-[a-zA-Z]*i|--in-?place)`)

func (s *shell) remove(c *machine.Command, operand text.Text) {
	if f := s.m.File(c.Path(operand)); f != nil && s.conditions > 0 {
		s.m.Change(f.Path, operand)
	} else if f != nil {
		s.m.Remove(f)
	}
}
