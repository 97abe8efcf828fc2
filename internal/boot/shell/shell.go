// Package shell follows shell scripts, and never runs one. It works out their variables,
// the files that they write and the commands that they run, and tells those to a [Machine].
//
// It passes over a script once. A condition on known values is decided. Of any other, both arms
// are read, each under its [branch.Condition], and what they assign or write becomes a value that
// depends on that condition. What only the machine knows is a token of package placeholder.
//
// Every kind of node and every builtin is either modelled, or makes unknown all that it could change.
package shell

import (
	"fmt"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// Machine is what a script acts on. Each method is as that of a [machine.Machine].
type Machine interface {
	Stat(name string) branch.Value[machine.Stored]
	Revision(name string) int
	PathsUnder(dir string) []string
	MayHaveScript(name string) bool
	MayHaveScripts(dir string) bool
	MayBeLink(name string) bool
	IsDir(name string) bool

	Edit(name string, when branch.Condition, edit branch.Value[machine.Edit])
	MakeDir(name string)
	KeepIf(when branch.Condition, f branch.Value[*machine.File])
	MarkRun(f *machine.File)

	Record(when branch.Condition, c branch.Value[machine.Command]) bool
	StartUnit(name string)
	Fail(when branch.Condition, goesOn bool)

	LoseIf(when branch.Condition, t text.Text, cause, remedy string)
	WarnOfSaving(script *machine.File)
	AddDoubts(notes ...finding.Finding)
	DoubtAll()
	Inside(at text.Text, read func())
}

// A Runner follows scripts and commands on one machine, each in a shell of its own.
type Runner struct {
	*machine.Reading
	m     Machine
	logic *branch.Logic
	// unseen is the condition that what the input lacks changes all that it could.
	unseen branch.Condition
}

// NewRunner returns the runner for a machine.
func NewRunner(m *machine.Machine) Runner { return Runner{m.Reading, m, m.Logic, m.Unseen} }

// Run follows a script, with or without "#!".
func (r Runner) Run(script *machine.File) { r.firstShell(&machine.Command{}).runFile(script) }

// RunUnused follows a script that nothing is seen to run, and so may not run.
// Its commands get a note that says so.
func (r Runner) RunUnused(script *machine.File) {
	s := r.firstShell(&machine.Command{Service: &machine.Service{Findings: []finding.Finding{machine.Unused(script)}}})
	s.when = r.logic.Unknown()
	s.alive = s.when
	s.runFile(script)
}

// RunForeign stands for a script that is not for a shell. It may change each file that it names.
func (r Runner) RunForeign(script text.Text) {
	r.firstShell(&machine.Command{}).changeNamed([]text.Text{script}, "/", script)
}

// Exec follows a command whose words need no expansion.
func (r Runner) Exec(c *machine.Command) {
	s := r.firstShell(c)
	s.replaced = true
	args := make([]field, len(c.Words))
	for i, word := range c.Words {
		args[i] = field{word, !isKnown(word)}
	}
	s.program(branch.Of(args))
}

// A job is what a shell shares with the shells that it starts.
type job struct {
	Runner
	service *machine.Service
	facts   facts
	// running has the functions and scripts that are being followed, the innermost last.
	running []activation
	// loopChanges has what each loop that is being followed has changed.
	loopChanges []*changes
	// launches counts the commands that a launcher reads.
	launches int
}

// A shell follows one script.
type shell struct {
	*job
	process
	// source is the text of the commands that are being followed.
	source text.Text
	// when is the condition under which the present command runs, and status that of the last one.
	when   branch.Condition
	status status
	// substituted is the status of the last command substitution of the present command.
	substituted status

	variables map[string]slot
	functions map[string]branch.Value[*function]
	defined   []*function
	// undo takes back, from the last, what the subshells that are running have done to those two maps.
	undo []func()
	// inherited is the environment that the shell was started with.
	inherited *machine.Environment
	// bash says that the shell is known to be bash.
	bash bool
	// afterProgram says that the last program had a known name, so that flags on the next line were meant for it.
	afterProgram bool
	// nesting counts the compound commands round the present one, within its function or script.
	nesting int
}

// A process is the part of a shell of which a subshell has its own copy.
type process struct {
	// alive is the condition that it has not exited, and exited how it has on the other paths.
	alive  branch.Condition
	exited flow
	// abandoned has the paths on which an expansion has failed, and that wait for the next line.
	abandoned flow
	// args are the positional parameters.
	args branch.Value[[]field]
	dir  branch.Value[string]
	env  *machine.Environment
	// doubts are the times at which unseen code may have set any variable.
	doubts []*machine.Doubt
	fds    descriptors
	options
	traps

	// temporary has the variables that are set only for the commands that are running, as in "A=1 f".
	temporary []string
	frame     *frame
	loop      *loop
	stage     *stage
	// tested counts the constructs round the present command that test its status.
	tested int
	// assignments counts those that it has made.
	assignments int
	// subshells counts those that it is inside.
	subshells int
	// hasCaller says that another script goes on when this one ends, and callerTests that this
	// other script tests its status. Replaced says that a program which it runs takes its place.
	hasCaller, callerTests, replaced bool
	background                       bool
}

// firstShell returns the shell of a new job, for a command that no script has started.
func (r Runner) firstShell(c *machine.Command) *shell {
	j := &job{Runner: r, service: c.Service, facts: newFacts()}
	s := j.newShell(c.Env, branch.Always)
	s.dir, s.args = branch.Of(c.Dir), branch.Of([]field{{text.Plain(inheritedArgs), true}})
	return s
}

// inheritedArgs stands for the arguments of a script that the input does not show being called.
var inheritedArgs = placeholder.Token("$@")

func (j *job) newShell(env *machine.Environment, when branch.Condition) *shell {
	j.Limits.Charge(limit.Record, 1, text.Text{})
	return &shell{
		job: j, when: when, inherited: env, variables: map[string]slot{}, functions: map[string]branch.Value[*function]{},
		process: process{alive: when, exited: noFlow, abandoned: noFlow, env: env, options: noOptions},
	}
}

// runFile follows a whole script. If that starts no launcher, it may be a library for another
// script, so each function with a mention that it never calls is followed as one that may be called.
func (s *shell) runFile(f *machine.File) {
	s.m.MarkRun(f)
	s.obeyShebang(f.Content)
	s.exitAbandoned(s.follow(f.Content))
	if s.launches == 0 {
		for _, fn := range s.defined {
			if !fn.called && s.Mentions.In(span(fn.source, fn.body)) {
				s.under(s.logic.Unknown(), func() { s.call(fn, s.args) })
			}
		}
	}
	s.finish()
}

// run follows source in this shell, as a file inside the present one.
func (s *shell) run(source text.Text) { s.m.Inside(source, func() { s.resume(s.follow(source)) }) }

// follow returns the paths that have abandoned the last line.
func (s *shell) follow(source text.Text) flow {
	s.NoteArms(source)
	outer, nesting := s.source, s.nesting
	s.source, s.nesting = withoutCR(source), 0
	s.status = success
	script, at := parse(s.Limits, s.source, s.source.String())
	abandoned := noFlow
	if script != nil {
		abandoned = s.lines(script.Stmts)
	} else {
		s.Mentions.SetUnreadReason(s.source, fmt.Sprintf("its script cannot be parsed near line %d", at.Place().Line))
		s.unparsed(at)
	}
	s.source, s.nesting = outer, nesting
	return abandoned
}

// unparsed stands for a script that cannot be parsed. A shell runs the commands before the fault, and
// a template may have none once it is filled in, so any file that the script names may change.
func (s *shell) unparsed(at text.Text) {
	s.changeNamed([]text.Text{s.source}, "/", at)
	s.unseenCode(at)
}

// derail stands for a construct that may change how all later commands run. Nothing is then
// certain of any Node of the machine.
func (s *shell) derail(at text.Text, what string) {
	s.m.AddDoubts(machine.Unresolved(at.Place(), what+" is not followed, and may change all that the script does", "leave it out, or check the machine's root"))
	s.m.DoubtAll()
	s.status = s.unknownStatus()
}

// unseenCode stands for commands of this shell that the input lacks.
func (s *shell) unseenCode(at text.Text) {
	s.doubtVariables(at)
	s.writeUnknown(s.fds[stdout])
	s.status = s.unknownStatus()
}

// span returns the source of a node.
func span(source text.Text, n sh.Node) text.Text {
	end := min(int(n.End().Offset()), source.Len())
	return source.Slice(min(int(n.Pos().Offset()), end), end)
}

// from returns the source from the start of a node on.
func (s *shell) from(n sh.Node) text.Text { return s.at(n.Pos()) }

func (s *shell) at(start sh.Pos) text.Text {
	return s.source.From(min(int(start.Offset()), s.source.Len()))
}

// setOf returns the set of the words of a list.
func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// inPlaceOf returns text that no file has, in the place of t.
func inPlaceOf(t text.Text, s string) text.Text { return text.At(t.Place(), s) }
