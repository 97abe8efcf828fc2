package shell

import (
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/text"
)

var (
	shells = []string{"sh", "bash", "dash", "ash", "ksh", "zsh"}
	// scriptDirs are where a script that is named without a directory is looked for.
	scriptDirs = []string{"/usr/local/bin", "/usr/local/sbin", "/usr/bin", "/usr/sbin", "/bin", "/opt/bin"}
)

// maxScriptRecursion bounds how often a script is followed inside itself, be it run or sourced.
const maxScriptRecursion = 4

// runIfScript follows a shell, or a program that the input has as a script. It reports false for any other.
func (s *shell) runIfScript(sample programCall, calls branch.Value[programCall]) bool {
	program := sample.words[0].Text
	if slices.Contains(shells, sample.name()) {
		each(s, calls, s.startShell, func() { s.unknownProgram(calls) })
		return true
	}
	name := ""
	if strings.Contains(program.String(), "/") {
		name = resolvePath(sample.dir, program)
	} else {
		name = s.inPath(program.String())
	}
	if name == "" || !s.m.MayHaveScript(name) {
		return false
	}
	s.runScript(name, sample, calls)
	return true
}

// inPath returns the path of the script that the input has for a program, or "".
func (s *shell) inPath(program string) string {
	for _, dir := range scriptDirs {
		if s.m.MayHaveScripts(dir) && s.m.MayHaveScript(dir+"/"+program) {
			return dir + "/" + program
		}
	}
	return ""
}

// runScript follows the calls of a program that the input may have as a script.
func (s *shell) runScript(name string, sample programCall, calls branch.Value[programCall]) {
	program := sample.words[0].Text
	args := branch.Map(calls, func(in programCall) []field { return in.words[min(1, len(in.words)):] })
	_, isConstant := calls.Constant()
	if !isConstant && calls.May(s.logic, s.when, func(in programCall) bool { return in.dir != sample.dir || in.env != sample.env }) {
		each(s, calls, func(in programCall) { s.runProgram(in, branch.Of(in)) }, func() { s.unknownProgram(calls) })
		return
	}
	s.eachScript(text.Plain(name), func(f *machine.File) {
		if !machine.IsScript(f.Content) && (strings.HasPrefix(f.Content.String(), "#!") || !strings.HasSuffix(name, ".sh")) {
			s.unknownProgram(calls)
			s.changeNamed([]text.Text{f.Content}, sample.dir, program)
			return
		}
		s.m.WarnOfSaving(f)
		inner := s.child(sample, args)
		inner.obeyShebang(f.Content)
		s.await(inner, f)
	}, func() { s.unknownProgram(calls) })
}

// eachScript calls follow with each content that a file may have, and unseen where that is not known.
func (s *shell) eachScript(name text.Text, follow func(*machine.File), unseen func()) {
	each(s, s.stat(branch.Of(name)), func(stored machine.Stored) {
		switch {
		case isWhole(stored):
			follow(stored.File)
		case stored.File != nil && stored.File.Content.Len() > 0:
			// The input has only its end.
			unseen()
			follow(stored.File)
		default:
			unseen()
		}
	}, unseen)
}

// startShell follows sh and its like.
func (s *shell) startShell(in programCall) {
	if len(in.words) == 0 {
		return
	}
	inner := s.child(in, branch.Value[[]field]{})
	inner.bash = in.name() == "bash"
	// A long option, as in "curl … | sh -s --flag", is taken to be meant for the script, though a shell refuses it.
	args := in.words[1:]
	end := slices.IndexFunc(args, func(f field) bool { return strings.HasPrefix(f.String(), "--") && f.Len() > 2 })
	if end < 0 || slices.Contains(startupOptions, args[end].String()) {
		end = len(args)
	}
	letters, operands, _ := inner.setOptions(args[:end], "csl")
	operands = slices.Concat(operands, args[end:])
	unseen := func() { s.unknownProgram(branch.Of(in)) }
	switch {
	case strings.Contains(letters, "c") && len(operands) > 0:
		inner.args = branch.Of(operands[min(2, len(operands)):])
		s.await(inner, s.NewFile(operands[0].Text))
	case len(operands) == 0 || strings.Contains(letters, "s"):
		each(s, s.contentOf(s.fds[stdin]), func(input chunk) {
			if input.unknown {
				unseen()
				return
			}
			s.consume(emptyRest)
			again := s.sibling(inner, operands)
			again.fds[stdin] = nil
			s.await(again, s.NewFile(input.Text))
		}, unseen)
	default:
		s.eachScript(operands[0].Text, func(f *machine.File) { s.await(s.sibling(inner, operands[1:]), f) }, func() {
			// The launchers know a script by its name, however it is run.
			in.words = operands
			unseen()
		})
	}
}

// child returns the shell that a command starts.
func (s *shell) child(in programCall, args branch.Value[[]field]) *shell {
	inner := s.newShell(in.env, s.when)
	inner.args, inner.dir = args, branch.Of(in.dir)
	inner.fds, inner.stage = s.fds, s.stage
	inner.background = s.background || in.detached
	inner.hasCaller = s.hasCaller || !s.replaced || s.subshells > 0
	inner.callerTests = s.callerTests || s.tested > 0 || s.subshells > 0
	if s.facts.exportsFunctions && len(s.defined) > 0 {
		s.derail(in.words[0].Text, "a function that is exported to another shell")
	}
	return inner
}

// sibling returns a shell that is started as another was, on the present paths.
func (s *shell) sibling(other *shell, args []field) *shell {
	inner := s.newShell(other.inherited, s.when)
	inner.process, inner.bash = other.process, other.bash
	inner.alive, inner.args = s.when, branch.Of(args)
	return inner
}

// await follows a script in another shell, and goes on with its status.
func (s *shell) await(inner *shell, script *machine.File) {
	s.m.MarkRun(script)
	s.countSubshells(1)
	followed := s.enter(script.Content, maxScriptRecursion, func() {
		s.m.Inside(script.Content, func() { inner.exitAbandoned(inner.follow(script.Content)) })
		inner.finish()
		s.when, s.status = inner.when, inner.status
	})
	s.countSubshells(-1)
	switch args, isConstant := inner.args.Constant(); {
	case followed:
	case s.replaced && isConstant && len(args) == 0 && inner.inherited == s.inherited:
		// The script only starts afresh, as it has done before.
		s.diverge()
	default:
		s.changeNamed([]text.Text{script.Content}, "/", script.Content)
		s.query()
	}
}

// releaseFiles have only variables that describe the machine's system.
var (
	releaseFiles     = []string{"/etc/os-release", "/usr/lib/os-release", "/etc/lsb-release"}
	releaseVariables = strings.Fields(`NAME ID ID_LIKE PRETTY_NAME CPE_NAME VARIANT VARIANT_ID VERSION VERSION_ID VERSION_CODENAME BUILD_ID
		IMAGE_ID IMAGE_VERSION PLATFORM_ID UBUNTU_CODENAME HOME_URL SUPPORT_URL SUPPORT_END BUG_REPORT_URL ANSI_COLOR LOGO VENDOR_NAME
		DISTRIB_ID DISTRIB_RELEASE DISTRIB_CODENAME DISTRIB_DESCRIPTION`)
)

func (s *shell) sourceBuiltin(words []field) {
	if len(words) < 2 {
		s.status = misuse
		return
	}
	name := words[1].Text
	unseen := func() {
		if !slices.Contains(releaseFiles, name.String()) {
			s.unseenCode(name)
			s.status.unseen = true
			return
		}
		for _, each := range releaseVariables {
			s.forget(each, name)
		}
		s.status = s.presumedStatus()
	}
	s.eachScript(name, func(f *machine.File) {
		s.m.MarkRun(f)
		outer := s.args
		if len(words) > 2 {
			s.args = branch.Of(words[2:])
		}
		followed := s.enter(f.Content, maxScriptRecursion, func() {
			s.inFrame(nil, func() { s.run(f.Content) })
		})
		if !followed {
			unseen()
		}
		if len(words) > 2 {
			s.args = outer
		}
	}, unseen)
}
