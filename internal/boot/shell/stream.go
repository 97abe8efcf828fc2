package shell

import (
	"cmp"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/text"
)

// The standard descriptors.
const (
	stdin = iota
	stdout
	stderr
)

// descriptors has what each descriptor leads to. Nil stands for something outside the input: what
// is written there is gone, and what is read from there is unknown.
type descriptors [10]*stream

// A chunk is what commands have written.
type chunk struct {
	text.Text
	// unknown says that they have written something else too.
	unknown bool
	// from is the last program whose output we cannot see.
	from *machine.Command
}

// A stream is a file that is open for writing, a choice between other streams, or else a buffer.
type stream struct {
	// path is that of a file. If overwrites is set, it was opened with ">" and has an offset of its own. That
	// is at the end of the file only while nothing else has written to it, and so changed its revision.
	path       string
	overwrites bool
	revision   int
	at         text.Text

	choices []branch.Case[*stream]

	// chunks is the content of a buffer, on the paths of opened.
	chunks branch.Value[branch.List[chunk]]
	opened branch.Condition
	// loops is the number of loops that were running when it was made, and background is as in the process that made it.
	loops      int
	background bool
}

func (st *stream) isBuffer() bool { return st != nil && st.path == "" && st.choices == nil }

func (s *shell) newBuffer() *stream {
	return &stream{opened: s.when, loops: len(s.loopChanges), background: s.background}
}

// bufferOf returns a stream to read from.
func (s *shell) bufferOf(content branch.Value[chunk]) *stream {
	buffer := s.newBuffer()
	buffer.chunks = branch.Map(content, func(c chunk) branch.List[chunk] { return branch.ListOf(c) })
	return buffer
}

func chunkOf(t text.Text) chunk { return chunk{Text: t} }

// openFile opens the file of an absolute path for writing. One that holds a token may be any that it matches.
func (s *shell) openFile(name string, at text.Text, appends bool) *stream {
	s.changeMatching(name, at)
	if appends {
		return &stream{path: name, at: at}
	}
	s.edit(name, machine.Write, at.Slice(0, 0))
	return &stream{path: name, overwrites: true, revision: s.m.Revision(name), at: at}
}

func (s *shell) write(to *stream, content branch.Value[chunk]) {
	switch {
	case to == nil || s.when == branch.Never || !s.Limits.Charge(limit.Step, 1, s.source):
	case to.choices != nil:
		before := s.status
		for _, choice := range to.choices {
			s.under(choice.When, func() { s.write(choice.Value, content) })
		}
		s.status = before
	case to.path != "":
		s.writeFile(to, content)
	default:
		isRacing := s.background && !to.background
		appended := func(chunks branch.List[chunk], c chunk) branch.List[chunk] {
			c.unknown = c.unknown || isRacing
			chunks, copied := chunks.Append(c)
			s.Limits.Charge(limit.Step, copied, c.Text)
			return chunks
		}
		s.setContent(to, branch.Combine(to.chunks.Within(s.logic, s.when), content, appended))
	}
}

// writeUnknown writes something that only the machine knows.
func (s *shell) writeUnknown(to *stream) { s.write(to, branch.Of(chunk{unknown: true})) }

func (s *shell) setContent(buffer *stream, chunks branch.Value[branch.List[chunk]]) {
	chunks = branch.Summarise(s.logic, chunks, s.when, sketchOfChunks)
	if s.when != buffer.opened {
		chunks = branch.Either(s.logic, s.when, chunks, branch.Summarise(s.logic, buffer.chunks, buffer.opened, sketchOfChunks))
	}
	buffer.chunks = chunks
	// A buffer that a loop has made does not last into its next round.
	for _, c := range s.loopChanges[min(buffer.loops, len(s.loopChanges)):] {
		c.streams[buffer] = true
		c.count++
	}
}

func (s *shell) writeFile(to *stream, content branch.Value[chunk]) {
	isOverwriting := to.overwrites && to.revision != s.m.Revision(to.path)
	if c, ok := content.Constant(); !ok || c.Len() > 0 || !c.unknown {
		s.editBy(to.path, branch.Map(content, func(c chunk) machine.Edit { return machine.Edit{Kind: machine.Append, Text: c.Text} }))
	}
	isUnknown := branch.Map(content, func(c chunk) bool { return c.unknown || isOverwriting })
	if isUnknown.May(s.logic, s.when, func(is bool) bool { return is }) {
		s.editBy(to.path, branch.Map(isUnknown, func(is bool) machine.Edit {
			if is {
				return machine.Edit{Kind: machine.Change, Text: to.at}
			}
			return machine.Edit{Kind: machine.Append}
		}))
	}
	to.revision = s.m.Revision(to.path)
}

// contentOf returns what can be read from a stream.
func (s *shell) contentOf(from *stream) branch.Value[chunk] {
	if !from.isBuffer() {
		return branch.Of(chunk{unknown: true})
	}
	return branch.Map(present(s, from.chunks, sketchOfChunks), func(chunks branch.List[chunk]) (all chunk) {
		texts := make([]text.Text, len(chunks.Items()))
		for i, c := range chunks.Items() {
			texts[i] = c.Text
			all.unknown = all.unknown || c.unknown
			all.from = cmp.Or(c.from, all.from)
		}
		all.Text = s.concatenate(texts...)
		return all
	})
}

// consume returns the standard input, and leaves rest of it for the next command.
func (s *shell) consume(rest func(chunk) chunk) branch.Value[chunk] {
	in := s.fds[stdin]
	content := s.contentOf(in)
	if in.isBuffer() {
		s.setContent(in, branch.Map(content, func(c chunk) branch.List[chunk] { return branch.ListOf(rest(c)) }))
	}
	return content
}

// emptyRest is what a command leaves of an input that it reads to the end.
func emptyRest(chunk) chunk { return chunk{} }

// unknownRest is what a command leaves of an input of which it may read any part.
func unknownRest(c chunk) chunk { return chunk{unknown: c.unknown || c.Len() > 0} }
