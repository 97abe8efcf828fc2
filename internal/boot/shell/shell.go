// Package shell follows shell scripts, and never runs one. It works out their variables,
// the files that they write and the commands that they run, and tells those to a [Machine].
package shell

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// Machine is what a script acts on. Each method is as that of a [machine.Machine].
type Machine interface {
	File(name string) *machine.File
	Script(c *machine.Command) *machine.File
	IsDir(name string) bool
	IsChanged(name string) bool

	Write(name string, content text.Text)
	Append(name string, content text.Text)
	Symlink(name, target string)
	Remove(f *machine.File)
	Change(name string, at text.Text)
	MakeDir(name string)

	Record(c *machine.Command)
	Inside(at text.Text, read func())
}

// A Runner follows scripts and commands on one machine, each in a shell of its own.
type Runner struct {
	*machine.Reading
	m Machine
}

// NewRunner returns the runner for a machine of the reading.
func NewRunner(r *machine.Reading, m Machine) Runner { return Runner{r, m} }

// Run follows a script, with or without "#!".
func (r Runner) Run(script *machine.File) { r.newShell(&machine.Command{}).runFile(script) }

// RunUnused follows a script that nothing is seen to run, as if it were under a condition.
// Its commands get a note that says so.
func (r Runner) RunUnused(script *machine.File) {
	unseen := &machine.Service{Findings: []finding.Finding{machine.Unused(script)}}
	s := r.newShell(&machine.Command{Service: unseen})
	s.conditions++
	s.runFile(script)
}

// Exec follows a command whose words need no expansion.
func (r Runner) Exec(c *machine.Command) { r.newShell(c).exec(c, &stream{}, &stream{}) }

// A shell follows a script: its variables, and what its commands write and run.
type shell struct {
	Runner
	source    text.Text
	variables map[string]variable
	functions map[string]*function
	// args are the positional parameters. They are unknown if it is nil.
	args    []text.Text
	env     *machine.Environment
	dir     string
	service *machine.Service
	// stdin is the input of the commands that are given no other.
	stdin *stream
	// shadowed has the variables that the present function has hidden with local ones.
	shadowed map[string]*variable
	// bash says that the shell is known to be bash, whose echo leaves backslashes alone.
	bash bool

	// conditions and loops count those that the present command is inside.
	conditions, loops, nesting int
	// ended says that the script has reached an exit that is under no condition.
	ended bool
	// doubted says that a word has used a variable that is in doubt.
	doubted bool
}

type function struct {
	source          text.Text
	body            *sh.Stmt
	called, running bool
}

// newShell returns the shell that a command starts.
func (r Runner) newShell(c *machine.Command) *shell {
	return &shell{
		Runner: r, variables: map[string]variable{}, functions: map[string]*function{},
		env: c.Env, dir: c.Dir, service: c.Service, stdin: noInput,
	}
}

// runFile follows a whole script. A function that it never calls may be called by
// another script, so one that has a mention is followed too, as under a condition.
func (s *shell) runFile(f *machine.File) {
	f.Ran = true
	s.run(f.Content, &stream{})
	functions := slices.SortedFunc(maps.Values(s.functions), func(a, b *function) int { return int(a.body.Pos().Offset()) - int(b.body.Pos().Offset()) })
	s.conditions++
	s.ended = false
	for _, fn := range functions {
		if !fn.called && s.Mentions.In(span(fn.source, fn.body)) {
			s.call(fn, nil, &stream{})
		}
	}
}

// run follows source in this shell.
func (s *shell) run(source text.Text, out *stream) {
	s.m.Inside(source, func() {
		outer := s.source
		s.source = withoutCR(source)
		s.bash = s.bash || strings.Contains(machine.Shebang(source), "bash")
		if script := s.parse(); script != nil {
			s.stmts(script.Stmts, out)
		}
		s.source = outer
	})
}

func withoutCR(t text.Text) text.Text {
	if !strings.Contains(t.String(), "\r\n") {
		return t
	}
	var b text.Builder
	for line := range t.Lines() {
		if n := line.Len(); strings.HasSuffix(line.String(), "\r\n") {
			b.Write(line.Slice(0, n-2))
			line = line.From(n - 1)
		}
		b.Write(line)
	}
	return b.Text()
}

// parse returns nil if the source is no script, or is past a limit.
func (s *shell) parse() *sh.File {
	script, at := parse(s.Limits, s.source, s.source.String())
	if script == nil {
		reason := fmt.Sprintf("the text around it is not a valid shell script near line %d, nor of another known kind", at.Place().Line)
		s.Mentions.SetUnreadReason(s.source, reason)
	}
	return script
}

// Parse returns the tree of a script, within the limits of a reading. The parser is given
// shape, which has the offsets of source. The error is a [finding.Finding].
func Parse(source text.Text, shape string) (*sh.File, error) {
	limits := new(limit.Meter)
	if source.Len() > limit.MaxSize {
		return nil, finding.Exceeded(source.Place(), fmt.Sprintf("the script is larger than the limit of %d MiB", limit.MaxSize>>20), "fetch large files at boot instead")
	}
	tree, at := parse(limits, source, shape)
	if limits.Refused() {
		return nil, *limits.Refusal()
	}
	if tree == nil {
		return nil, finding.Fault(at.Place(), "this is not a valid shell script", "check its quotes and brackets")
	}
	return tree, nil
}

// parse returns the tree, or else where the script is at fault. The parser's own words are
// dropped, since they may quote the script.
func parse(limits *limit.Meter, source text.Text, shape string) (tree *sh.File, at text.Text) {
	if !limits.MayParse(source) {
		return nil, source
	}
	tree, err := sh.NewParser().Parse(shallowReader{strings.NewReader(shape)}, "")
	if err == nil {
		return tree, source
	}
	at = source
	if fault := (sh.ParseError{}); errors.As(err, &fault) {
		at = at.From(min(int(fault.Pos.Offset()), at.Len()))
	}
	if errors.Is(err, errTooDeep) {
		limits.RefuseDepth(at, limit.MaxNesting)
	}
	return nil, at
}

var errTooDeep = errors.New("too deep")

// A shallowReader fails once its caller has recursed too far. The parser has no limit
// of its own, and a stack overflow cannot be recovered from. It reads a little at a
// time, so this bounds every construct that can nest, without a second grammar.
type shallowReader struct {
	*strings.Reader
}

func (r shallowReader) Read(p []byte) (int, error) {
	// One level of a script takes fewer than 32 frames, and our callers get as many again.
	const deepest, chunk = 64 * limit.MaxNesting, 1024
	if done := r.Size() - int64(r.Len()); done/chunk%4 == 3 && runtime.Callers(deepest, make([]uintptr, 1)) > 0 {
		return 0, errTooDeep
	}
	return r.Reader.Read(p[:min(len(p), chunk)])
}

// span returns the source of a node.
func span(source text.Text, n sh.Node) text.Text { return between(source, n.Pos(), n.End()) }

func between(source text.Text, from, to sh.Pos) text.Text {
	end := min(int(to.Offset()), source.Len())
	return source.Slice(min(int(from.Offset()), end), end)
}
