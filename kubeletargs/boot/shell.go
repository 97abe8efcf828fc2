package boot

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

var (
	shebang = regexp.MustCompile(`^\s*#! ?\S*/(?:env +(?:-\S+ +)?)?(?:ba|da|a|k|z)?sh\b`)
	// notScript matches the first line of YAML, JSON, TOML, a unit or markup.
	notScript = regexp.MustCompile(`^(?:---|- |<|\{(?:$|\S| *["}]| *\w+:)|\[\S|[\w."'/$-]+ ?:(?:\s|$)|[\w."'/-]+ += |(?:Exec\w+|Environment(?:File)?)=)`)
)

// unpackShell runs a script. A text without "#!" may be a fragment of one, and may as
// well be an environment file, so it is run and also left to the launchers.
func unpackShell(m *machine, f *file) bool {
	if shebang.MatchString(f.content.String()) {
		m.warnOfSaving(f)
	} else if first := f.firstLine(); notScript.MatchString(first) || strings.HasPrefix(f.content.String(), "#!") || isBinary(f.content) {
		return false
	} else {
		m.files = append(m.files, f)
	}
	m.newShell(&command{}).runFile(f)
	return true
}

// warnOfSaving warns of a script that Linux would not start as it is saved. Something
// on its way to the machine may still convert it, as cloud-init does with CRLF.
func (m *machine) warnOfSaving(f *file) {
	first, _, _ := f.content.Cut("\n")
	var how string
	switch {
	case f.weight == 0:
		return
	case f.utf16:
		how = "is saved as UTF-16"
	case f.bom:
		how = "starts with a byte order mark"
	case strings.HasSuffix(first.String(), "\r"):
		how = "has CRLF line ends"
	default:
		return
	}
	m.add(finding.Warn(finding.Encoding, first.Place(), "this script "+how+", so it does not run unless something converts it on its way", "save it as UTF-8 with LF and no byte order mark"))
}

// script follows a shell script, with or without "#!". Nothing is ever run.
func (m *machine) script(source text.Text) { m.newShell(&command{}).runFile(m.newFile("", source)) }

// A shell follows a script: its variables, and what its commands write and run.
type shell struct {
	m         *machine
	source    text.Text
	variables map[string]variable
	functions map[string]*function
	// args are the positional parameters. They are unknown if it is nil.
	args    []text.Text
	env     *environment
	dir     string
	service *service
	// stdin is the input of the commands that are given no other.
	stdin *stream
	// shadowed has the variables that the present function has hidden with local ones.
	shadowed map[string]*variable
	// bash says that the shell is known to be bash, whose echo leaves backslashes alone.
	bash bool

	// conditions and loops count those that the present command is inside.
	conditions, loops, nesting int
	ended                      bool
	// doubted says that a word has used a variable that is in doubt.
	doubted bool
}

type function struct {
	source          text.Text
	body            *sh.Stmt
	called, running bool
}

// newShell returns the shell that a command starts.
func (m *machine) newShell(c *command) *shell {
	return &shell{m: m, variables: map[string]variable{}, functions: map[string]*function{}, env: c.env, dir: c.dir, service: c.service, stdin: noInput}
}

// runFile follows a whole script. A function that it never calls may be called by
// another script, so one that has a mention is followed too, as under a condition.
func (s *shell) runFile(f *file) {
	f.ran = true
	s.run(f.content, &stream{})
	var unused []*function
	for _, fn := range s.functions {
		unused = append(unused, fn)
	}
	slices.SortFunc(unused, func(a, b *function) int { return int(a.body.Pos().Offset()) - int(b.body.Pos().Offset()) })
	s.conditions, s.ended = s.conditions+1, false
	for _, fn := range unused {
		if !fn.called && s.m.mentioned.Overlaps(span(fn.source, fn.body)) {
			s.call(fn, nil, &stream{})
		}
	}
}

// run follows source in this shell.
func (s *shell) run(source text.Text, out *stream) {
	s.m.inside(source, func() {
		outer := s.source
		s.source = withoutCR(source)
		s.bash = s.bash || strings.Contains(shebang.FindString(source.String()), "bash")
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
	if !s.m.mayParse(s.source) {
		return nil
	}
	script, err := sh.NewParser().Parse(shallowReader{strings.NewReader(s.source.String())}, "")
	if err == nil {
		return script
	}
	at := s.source
	if fault := (sh.ParseError{}); errors.As(err, &fault) {
		at = at.From(min(int(fault.Pos.Offset()), at.Len()))
	}
	if errors.Is(err, errTooDeep) {
		s.m.tooDeep(at, maxNesting)
	}
	// The parser's own words may quote the script.
	s.m.excuse(s.source, fmt.Sprintf("the text around it is not a valid shell script near line %d, nor of another known kind", at.Place().Line))
	return nil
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
	const deepest, chunk = 64 * maxNesting, 1024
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
