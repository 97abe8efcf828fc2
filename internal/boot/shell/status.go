package shell

import (
	"strconv"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/text"
)

// A status is how a command has ended. The zero status is success.
type status struct {
	ok branch.Condition
	// code is the exit code where ok does not hold, or 0 if that is not known.
	code int
	// presumed says that the command is taken to succeed unless something looks at its status.
	// Unseen says that only the machine knows whether it does.
	presumed, unseen bool
}

var (
	success = status{}
	failure = status{ok: branch.Never, code: 1}
	// misuse is the status of a builtin that is called wrongly.
	misuse = status{ok: branch.Never, code: 2}
)

// statusOf returns the status of a test.
func statusOf(holds branch.Condition) status { return status{ok: holds, code: 1} }

func (s *shell) unknownStatus() status { return status{ok: s.logic.Unknown()} }

// unseenStatus returns that of a command of which only the machine knows whether it succeeds.
func (s *shell) unseenStatus() status { return status{ok: s.logic.Unknown(), unseen: true} }

// presumedStatus returns that of a command that fails only if a file is not as the script expects.
func (s *shell) presumedStatus() status { return status{ok: s.logic.Unknown(), presumed: true} }

// exit ends the process on the present paths, with the present status.
func (s *shell) exit() {
	if s.subshells == 0 && !s.callerTests {
		s.m.Fail(s.logic.And(s.when, s.status.ok.Not()), s.hasCaller)
	}
	s.leave()
}

// leave is [shell.exit] without telling the machine of a failure.
func (s *shell) leave() {
	s.runExitTrap()
	s.alive = s.logic.And(s.alive, s.when.Not())
	s.exited = s.merged(s.exited, s.take())
}

// finish ends the process at the end of its commands. All its paths then flow on in its parent.
func (s *shell) finish() {
	s.runExitTrap()
	s.resume(s.exited)
}

// checkFailure does what set -e and a trap of ERR do after a command.
func (s *shell) checkFailure() {
	if s.tested > 0 || s.status.ok == branch.Always || s.when == branch.Never {
		return
	}
	// Whoever boots the machine hears of it if the outermost script fails, so those paths need not be followed.
	isOutermost := !s.hasCaller && s.subshells == 0
	if s.errexit == branch.Always && (s.status.presumed || s.status.unseen && isOutermost) {
		s.status = success
		return
	}
	ended := s.status
	s.runErrorTrap(ended.ok.Not())
	s.status = ended
	if s.errexit != branch.Never {
		s.under(s.logic.And(s.errexit, ended.ok.Not()), func() {
			s.unwind()
			s.exit()
		})
	}
}

// lastCode returns the value of $?.
func (s *shell) lastCode(at text.Text) branch.Value[text.Text] {
	code := inPlaceOf(at, strconv.Itoa(s.status.code))
	if s.status.code == 0 && s.status.ok != branch.Always {
		code = s.NewToken("$(…)", at)
		s.facts.ruleOut(code.String(), "0")
	}
	return branch.Either(s.logic, s.status.ok, branch.Of(inPlaceOf(at, "0")), branch.Of(code)).Within(s.logic, s.when)
}

// statusFrom returns the status that the arguments of exit or return give.
func (s *shell) statusFrom(args []field) status {
	if len(args) == 0 {
		return status{ok: s.status.ok, code: s.status.code}
	}
	if n := parseNumber(args[0].Text); n.known {
		return status{ok: branch.Known(n.value&0xff == 0), code: n.value & 0xff}
	}
	return status{ok: s.equals(args[0].Text, text.Plain("0"))}
}
