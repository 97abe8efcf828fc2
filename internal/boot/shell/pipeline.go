package shell

import (
	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/branch"
)

// A stage is one of the commands of a pipeline, which all run at once.
type stage struct {
	// outer is the stage that the pipeline is in, if there is one.
	outer *stage
	index int
	// uses has, for each file that the pipeline has read or written, the first stage that has done so.
	uses map[fileUse]int
}

type fileUse struct {
	name   string
	writes bool
}

// races records that the stage uses a file. It reports whether another stage does too, and one of the two writes it.
func (st *stage) races(name string, writes bool) (raced bool) {
	for ; st != nil; st = st.outer {
		for _, other := range []fileUse{{name, true}, {name, !writes}} {
			first, used := st.uses[other]
			raced = raced || used && first != st.index
		}
		if _, used := st.uses[fileUse{name, writes}]; !used {
			st.uses[fileUse{name, writes}] = st.index
		}
	}
	return raced
}

func (s *shell) pipeline(links []*sh.BinaryCmd) {
	in, all, last := s.fds[stdin], success, s.status
	uses := map[fileUse]int{}
	for i := 0; i <= len(links) && !s.Limits.Refused(); i++ {
		st, out := links[0].X, s.fds[stdout]
		if i > 0 {
			st = links[i-1].Y
		}
		if i < len(links) {
			out = s.newBuffer()
		}
		s.status = last
		s.subshell(func() {
			s.fds[stdin], s.fds[stdout], s.stage = in, out, &stage{s.stage, i, uses}
			if i < len(links) && links[i].Op == sh.PipeAll {
				s.fds[stderr] = out
			}
			if _, isCall := st.Cmd.(*sh.CallExpr); isCall && !st.Negated {
				s.redirected(st)
			} else {
				s.stmt(st)
			}
		})
		if s.pipefail != branch.Never && s.status.ok != branch.Always {
			all = status{ok: s.logic.And(all.ok, s.status.ok), unseen: (s.status.unseen || s.status.presumed) && (all.unseen || all == success)}
		}
		in = out
	}
	if all != success {
		all.ok = s.logic.If(s.pipefail, all.ok, s.status.ok)
		s.status = all
	}
}
