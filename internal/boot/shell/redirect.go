package shell

import (
	"slices"
	"strconv"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/text"
)

// redirected follows the command of a statement with its redirections.
func (s *shell) redirected(st *sh.Stmt) {
	if call, ok := st.Cmd.(*sh.CallExpr); ok {
		s.simple(call, st.Redirs)
		return
	}
	s.withRedirections(st.Redirs, func() { s.command(st.Cmd) })
}

// withRedirections calls follow with other descriptors. What exec does to those that are not
// redirected here lasts.
func (s *shell) withRedirections(redirections []*sh.Redirect, follow func()) {
	if len(redirections) == 0 {
		follow()
		return
	}
	outer := s.fds
	touched, failed := s.redirect(redirections)
	if s.when != branch.Never {
		follow()
	}
	s.resume(failed)
	for _, fd := range touched {
		s.fds[fd] = outer[fd]
	}
}

// redirectForGood follows the redirections of exec, which last only on the present paths.
func (s *shell) redirectForGood(redirections []*sh.Redirect) {
	outer := s.fds
	touched, failed := s.redirect(redirections)
	s.status = success
	s.resume(failed)
	for _, fd := range touched {
		if s.when != s.alive && s.fds[fd] != outer[fd] {
			s.fds[fd] = &stream{choices: []branch.Case[*stream]{{When: s.when, Value: s.fds[fd]}, {When: s.when.Not(), Value: outer[fd]}}}
		}
	}
}

// redirect changes descriptors, and returns their numbers. The paths on which a redirection
// fails skip the command, and are returned too.
func (s *shell) redirect(redirections []*sh.Redirect) (touched []int, failed flow) {
	assignments, outer := s.assignments, s.takeAbandoned(noFlow)
	failed = noFlow
	for _, r := range redirections {
		fd := stdout
		if strings.HasPrefix(r.Op.String(), "<") {
			fd = stdin
		}
		var to *stream
		if r.Op == sh.RdrIn {
			var missing flow
			to, missing = s.openInput(s.target(r.Word))
			failed = s.merged(failed, missing)
		} else {
			to = s.streamOf(r)
		}
		if r.N != nil {
			n, err := strconv.Atoi(r.N.Value)
			if err != nil || n >= len(s.fds) {
				s.redirectUnfollowed(r, to)
				continue
			}
			fd = n
		}
		s.fds[fd], touched = to, append(touched, fd)
		if r.Op == sh.RdrAll || r.Op == sh.AppAll {
			s.fds[stderr], touched = to, append(touched, stderr)
		}
	}
	if abandoned := s.takeAbandoned(outer); abandoned.when != branch.Never {
		// A program's redirections are expanded in its own process, so only that fails. A builtin's are not.
		isProgram := s.logic.Unknown()
		failed = s.merged(failed, flow{s.logic.And(abandoned.when, isProgram), failure})
		s.abandoned = s.merged(outer, flow{s.logic.And(abandoned.when, isProgram.Not()), failure})
	}
	if s.assignments != assignments {
		// It lasts for a builtin, and not for a program.
		s.derail(s.from(redirections[0]), "an assignment in a redirection")
	}
	return touched, failed
}

// openInput opens a file for reading. One that the input lacks is taken to be there, unless the script tests that.
func (s *shell) openInput(word branch.Value[text.Text]) (in *stream, missing flow) {
	if name, ok := word.Constant(); ok && name.String() == "/dev/stdin" {
		return s.fds[stdin], noFlow
	}
	stored := s.stat(word)
	missing = s.split(holds(s, stored, func(each machine.Stored) branch.Condition {
		if each.File == nil && !each.Absent && s.tested > 0 {
			return s.logic.Unknown()
		}
		return branch.Known(!each.Absent)
	}))
	missing.status = failure
	return s.bufferOf(branch.Map(stored, contentOfFile)), missing
}

// redirectUnfollowed stands for a descriptor that has a name or a high number. Anything may be written to it.
func (s *shell) redirectUnfollowed(r *sh.Redirect, to *stream) {
	s.writeUnknown(to)
	if name := strings.Trim(r.N.Value, "{}"); sh.ValidName(name) {
		s.forget(name, s.from(r))
	}
}

// streamOf follows any redirection but "<".
func (s *shell) streamOf(r *sh.Redirect) *stream {
	switch r.Op {
	case sh.Hdoc, sh.DashHdoc:
		return s.bufferOf(branch.Map(s.hereDocument(r), chunkOf))
	case sh.WordHdoc:
		at := s.from(r)
		return s.bufferOf(branch.Map(s.word(r.Word), func(t text.Text) chunk { return chunkOf(s.concatenate(t, inPlaceOf(at, "\n"))) }))
	case sh.RdrOut, sh.ClbOut, sh.RdrAll, sh.AppOut, sh.AppAll:
		return s.openOutput(s.target(r.Word), r.Op == sh.AppOut || r.Op == sh.AppAll, s.from(r.Word))
	case sh.DplIn, sh.DplOut:
		return s.duplicate(r)
	case sh.RdrInOut:
		if r.N != nil && r.N.Value == "1" {
			// Inside $(…), bash 5.2 takes this for "0<>", and leaves the output where it was.
			s.writeUnknown(s.fds[stdout])
		}
		to := s.openOutput(s.target(r.Word), true, s.from(r.Word))
		s.writeUnknown(to)
		return to
	}
	s.derail(s.from(r), "this kind of redirection")
	return nil
}

// target returns the file that a redirection names.
func (s *shell) target(w *sh.Word) branch.Value[text.Text] {
	return branch.Map(s.fields([]*sh.Word{w}), func(fields []field) text.Text { return text.Join(textsOf(fields), " ") })
}

func (s *shell) duplicate(r *sh.Redirect) *stream {
	name := r.Word.Lit()
	n, err := strconv.Atoi(name)
	switch {
	case name == "-" || err == nil && n >= len(s.fds):
		return nil
	case err == nil && n >= 0:
		return s.fds[n]
	case r.Op == sh.DplIn:
		return nil
	}
	// It is a file, or a descriptor that only the machine knows.
	to := s.openOutput(s.target(r.Word), true, s.from(r.Word))
	for _, each := range append(slices.Clone(s.fds[stdout:]), to) {
		s.writeUnknown(each)
	}
	return nil
}

var descriptorFiles = map[string]int{
	"/dev/stdin": stdin, "/dev/stdout": stdout, "/dev/stderr": stderr, "/dev/fd/0": stdin, "/dev/fd/1": stdout, "/dev/fd/2": stderr,
}

// openOutput opens the file that a word names for writing.
func (s *shell) openOutput(word branch.Value[text.Text], appends bool, at text.Text) *stream {
	var choices []branch.Case[*stream]
	opens := func(name string) {
		var to *stream
		if fd, ok := descriptorFiles[name]; ok {
			to = s.fds[fd]
		} else if !strings.HasPrefix(name, "/dev/") {
			to = s.openFile(name, at, appends)
		}
		choices = append(choices, branch.Case[*stream]{When: s.when, Value: to})
	}
	before := s.status
	s.eachFile(word, opens, at)
	s.status = before
	if len(choices) == 1 {
		return choices[0].Value
	}
	if len(choices) == 0 {
		return nil
	}
	return &stream{choices: choices}
}
