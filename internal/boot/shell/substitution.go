package shell

import (
	"fmt"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/text"
)

// This file has the parts of words that come from commands, and here-documents.

// substitute returns the output of $(…).
func (s *shell) substitute(p *sh.CmdSubst) branch.Value[text.Text] {
	out, before := s.newBuffer(), s.status
	s.subshell(func() {
		s.fds[stdout] = out
		if s.bash && !s.inheritsErrexit {
			s.errexit = branch.Never
		}
		if len(p.Stmts) != 1 || p.Stmts[0].Cmd != nil || len(p.Stmts[0].Redirs) != 1 || p.Stmts[0].Redirs[0].Op != sh.RdrIn {
			s.stmts(p.Stmts)
			return
		}
		// It is $(<file).
		each(s, s.target(p.Stmts[0].Redirs[0].Word), func(name text.Text) {
			s.status = success
			s.write(out, s.input(name))
		}, s.query)
	})
	s.substituted = s.status
	// From here on, $? is that status in bash. In dash it is still the one before.
	if !s.bash && s.status != before {
		s.status = s.unknownStatus()
	}
	at := s.from(p)
	unknown := s.lazyToken("$(…)", at)
	return branch.Map(s.contentOf(out), func(c chunk) text.Text {
		if c.unknown {
			return unknown.get()
		}
		return c.Slice(0, len(strings.TrimRight(c.String(), "\n")))
	})
}

// substituteProcess returns the name of the pipe of <(…) or >(…).
func (s *shell) substituteProcess(p *sh.ProcSubst) text.Text {
	at, before := s.from(p), s.status
	s.facts.pipes++
	name := fmt.Sprint(pipePrefix, s.facts.pipes)
	if p.Op == sh.CmdIn {
		out := s.openFile(name, at, false)
		s.subshell(func() {
			s.fds[stdout] = out
			s.stmts(p.Stmts)
		})
	} else {
		s.inBackground(func() {
			s.fds[stdin] = nil
			s.stmts(p.Stmts)
		})
	}
	s.status = before
	return inPlaceOf(at, name)
}

// pipePrefix starts the names of the pipes of process substitutions.
const pipePrefix = "/dev/fd/6"

func (s *shell) hereDocument(r *sh.Redirect) branch.Value[text.Text] {
	if r.Hdoc == nil {
		return branch.Of(span(s.source, r.Word).Slice(0, 0))
	}
	isLiteral := strings.ContainsAny(span(s.source, r.Word).String(), `'"\`)
	var pieces branch.Sequence[piece]
	pieces.Grow(len(r.Hdoc.Parts))
	for i, part := range r.Hdoc.Parts {
		lit, ok := part.(*sh.Lit)
		if !ok {
			s.addParts(&pieces, r.Hdoc.Parts[i:i+1], inDocument, s.from(part))
			continue
		}
		t := text.Align(lit.Value, s.from(lit))
		if r.Op == sh.DashHdoc {
			t = withoutTabs(t, i == 0)
		}
		if isLiteral {
			pieces.Add(piece{t, quoted})
		} else {
			addLiteral(&pieces, t, inDocument)
		}
	}
	return branch.Map(pieces.Value(), s.joinPieces)
}

// withoutTabs returns t less the tabs at the start of its lines. Its first line may be the rest of another.
func withoutTabs(t text.Text, startsLine bool) text.Text {
	var b text.Builder
	for line := range t.Lines() {
		if startsLine {
			line = line.From(line.Len() - len(strings.TrimLeft(line.String(), "\t")))
		}
		b.Write(line)
		startsLine = true
	}
	return b.Text()
}
