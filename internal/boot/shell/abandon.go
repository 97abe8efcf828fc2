package shell

import (
	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/branch"
)

// When an expansion fails, bash abandons all that it is running, also under set -e. It goes on with
// the next line of the innermost script, sourced file or eval. A subshell ends instead.

// abandonIf does that on the paths where c holds.
func (s *shell) abandonIf(c branch.Condition) {
	s.under(c, func() {
		s.writeUnknown(s.fds[stderr])
		s.status = failure
		s.abandoned = s.merged(s.abandoned, s.take())
	})
}

// takeAbandoned returns the paths that have been abandoned, and puts others in their place.
func (s *shell) takeAbandoned(others flow) flow {
	abandoned := s.abandoned
	s.abandoned = others
	return abandoned
}

// lines follows the outermost commands of a source. It returns the paths that have abandoned the last line.
func (s *shell) lines(list []*sh.Stmt) flow {
	if s.subshells > 0 {
		s.stmts(list)
		return noFlow
	}
	outer := s.takeAbandoned(noFlow)
	for i, st := range list {
		if i > 0 && st.Pos().Line() > list[i-1].End().Line() {
			s.resume(s.takeAbandoned(noFlow))
		}
		s.stmt(st)
	}
	return s.takeAbandoned(outer)
}

// exitAbandoned ends the process on the paths that have abandoned the last line of its script.
func (s *shell) exitAbandoned(last flow) {
	if last.when == branch.Never {
		return
	}
	others := s.take()
	s.resume(last)
	s.exit()
	s.resume(others)
}
