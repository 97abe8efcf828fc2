// Package template makes a template readable for every format, with no engine. It knows
// the statements of Go's templates, of Jinja, of Terraform and of Handlebars.
package template

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
)

// Context is what [Fill] is told of a text, and where it accounts for what it does.
type Context struct {
	// Vars has values for placeholders by name.
	Vars map[string]string
	// Final says that the text is as its machine has it, so nothing fills in a marker or a default.
	Final bool
	// Script says that the text is for a shell. Defaults are then left to that, which
	// knows what its environment sets.
	Script bool

	Limits   *limit.Meter
	Mentions *mention.Ledger
	Flow     *mention.Flow
}

// Fill takes one branch of each condition and one round of each loop, and drops their
// statements. It fills in the placeholders whose values it knows. It leaves those that a
// shell or systemd may fill in later, and conceals each other one in a token.
func Fill(template text.Text, c Context) text.Text {
	if !c.Limits.Count(limit.Unpacked, template.Len(), template) || userdata.IsGzip(template) {
		return template
	}
	f := filler{Context: c, source: template}
	if strings.Contains(template.String(), escapedGzip) {
		for _, span := range gzipInURL.FindAllStringIndex(template.String(), -1) {
			f.gzip = append(f.gzip, [2]int(span))
		}
	}
	f.findActions(0, template.Len(), 0)
	if len(f.actions) == 0 {
		return template
	}
	return f.write()
}

// escapedGzip is how gzip data starts in a data URL. Any of its bytes may look like a marker.
const escapedGzip = "%1F%8B"

var gzipInURL = regexp.MustCompile(escapedGzip + `\S*`)

// An action is a part of a template that is replaced, by nothing if it is a statement.
type action struct {
	start, end int
	kind       statement
	value      string
}

type statement int

const (
	replaces statement = iota
	opensIf
	opensLoop
	opensElse
	closes
)

var (
	keyword = regexp.MustCompile(`^(?:\{\{|\{%|%\{)[-~+]?\s*(/\*|\$\w+\s*:?=|[#/]?[a-z]+\b)(\s*[-~]?\s*(?:\}|%\})|[.|(\s]|)`)
	// statements has the keywords of Go's templates, of Jinja, of Terraform and of Handlebars.
	statements = map[string]statement{
		"if": opensIf, "with": opensIf, "define": opensIf, "block": opensIf, "macro": opensIf,
		"range": opensLoop, "for": opensLoop, "else": opensElse, "elif": opensElse,
		"end": closes, "endif": closes, "endfor": closes, "endwith": closes, "endblock": closes, "endmacro": closes,
		"#if": opensIf, "#unless": opensIf, "#with": opensIf, "#each": opensLoop, "/if": closes, "/unless": closes, "/with": closes, "/each": closes,
		"set": replaces, "raw": replaces, "endraw": replaces, "import": replaces, "from": replaces, "/*": replaces,
	}
	// shellParameter matches the start of a ${…} that is valid in a shell.
	shellParameter = regexp.MustCompile(`^\$\{[#!]?(?:\w+|[@*#?])(?:\[[^\]"]*\])?[-}:%#/^,+=?@]`)
	quotedWord     = regexp.MustCompile(`^"([\w./:=,+-]+)"$`)
	assignment     = regexp.MustCompile(`(?m)(?:^|[\s"';=]|\\n)(?:Environment=)?(?:([A-Za-z_]\w*)\+?=|: +"?\$\{(\w+):?=)`)
)

// A filler finds the actions of one template, and then carries them out.
type filler struct {
	Context
	source  text.Text
	actions []action
	// gzip has, in order, the start and end of each run of gzip data in a data URL.
	gzip [][2]int
	// assigned has the names that the text itself may give a value.
	assigned map[string]bool
	// unclosed says that no later comment of Jinja has an end.
	unclosed bool
}

func (f *filler) findActions(from, to, depth int) {
	s, done := f.source.String(), from
	for p := range placeholder.All(s[from:to]) {
		if !f.Limits.Count(limit.Steps, 2, f.source.From(from+p.Start)) {
			return
		}
		p.Start, p.End = p.Start+from, p.End+from
		done = f.findComments(done, p.Start, to)
		if done > p.Start {
			continue
		}
		done = p.End
		spelling := s[p.Start:p.End]
		if strings.HasPrefix(spelling, "$${") {
			// This is how Terraform passes ${X} on.
			f.replace(p.Start, p.Start+1, "")
			p.Start, spelling = p.Start+1, spelling[1:]
		}
		value, known := f.Vars[p.Name]
		switch kind, isStatement := statementOf(spelling); {
		case p.Marker && (f.Final || f.inGzip(p.Start) || isShellName(s, p)):
		case isStatement:
			f.statement(p.Start, p.End, kind)
		case known && p.Name != "":
			f.replace(p.Start, p.End, value)
		case p.Marker:
			f.replace(p.Start, p.End, placeholder.Conceal(spelling))
		case !f.Final && !f.Script && hasDefault(p, spelling) && !f.isAssigned(p.Name):
			f.replace(p.Start, p.End, quotedWord.ReplaceAllString(p.Default, "$1"))
		case strings.HasPrefix(spelling, "$(") || shellParameter.MatchString(spelling):
			if blanks := padding(s, p.Start, p.End); blanks != "" && depth == 0 && !strings.HasSuffix(s[:p.Start], "$") {
				f.replace(p.Start, p.Start, blanks)
			}
			if depth < 4 {
				f.findActions(p.Start+2, p.End-1, depth+1)
			}
		case strings.Contains(spelling, "{"):
			f.replace(p.Start, p.End, padding(s, p.Start, p.End)+placeholder.Conceal(spelling))
		}
	}
	f.findComments(done, to, to)
}

// isShellName reports whether a marker such as __X__ is the name of a variable, which a line
// assigns or ${…} expands.
func isShellName(s string, marker placeholder.Placeholder) bool {
	before, after := s[:marker.Start], s[marker.End:]
	assigned := (before == "" || strings.HasSuffix(before, "\n")) && strings.HasPrefix(after, "=")
	return s[marker.Start] == '_' && (assigned || strings.HasSuffix(before, "${"))
}

func (f *filler) inGzip(at int) bool {
	next, _ := slices.BinarySearchFunc(f.gzip, at, func(span [2]int, at int) int { return span[0] - at })
	return next > 0 && at < f.gzip[next-1][1]
}

// findComments drops Jinja's comments that start between from and to, and returns
// where the last one ends. None may reach past the index end.
func (f *filler) findComments(from, to, end int) int {
	s := f.source.String()[:end]
	for at := from; at < to && !f.unclosed; {
		i := strings.Index(s[at:to], "{#")
		if i < 0 {
			break
		}
		start := at + i
		at = start + 2
		if at == end || !strings.ContainsRune("- \t\r\n", rune(s[at])) {
			continue
		}
		n := strings.Index(s[at:], "#}")
		f.unclosed = n < 0
		if !f.unclosed {
			at += n + len("#}")
			f.statement(start, at, replaces)
			f.Mentions.MarkUsed(f.source.Slice(start, at))
			from = at
		}
	}
	return from
}

func statementOf(spelling string) (kind statement, ok bool) {
	if spelling[0] == '$' {
		return 0, false
	}
	m := keyword.FindStringSubmatch(spelling)
	if m == nil || m[2] == "." || m[2] == "|" {
		return 0, false
	}
	kind, ok = statements[m[1]]
	if alone := strings.HasSuffix(m[2], "}"); alone && kind != opensElse && kind != closes && strings.HasPrefix(spelling, "{{") {
		return 0, false // It is a variable that has a keyword's name.
	}
	return kind, ok || m[1][0] == '$'
}

// hasDefault reports whether p has a default that means the same wherever it stands. In
// ${node-pool}, the dash is more likely a part of a Terraform name.
func hasDefault(p placeholder.Placeholder, spelling string) bool {
	isName := strings.HasPrefix(spelling, "${"+p.Name+"-") && p.Name != strings.ToUpper(p.Name)
	isPlain := !strings.ContainsAny(p.Default, "\"'\\$`{;&|<>()") || p.Default == `""` || quotedWord.MatchString(p.Default)
	return p.HasDefault && !isName && isPlain && !hasMarker(p.Default) && shellParameter.MatchString(spelling)
}

func hasMarker(s string) bool {
	for p := range placeholder.All(s) {
		if p.Marker {
			return true
		}
	}
	return false
}

func (f *filler) isAssigned(name string) bool {
	if f.assigned == nil {
		f.assigned = map[string]bool{}
		for line := range strings.Lines(f.source.String()) {
			if strings.Contains(line, "=") {
				for _, m := range assignment.FindAllStringSubmatch(line, -1) {
					f.assigned[m[1]+m[2]] = true
				}
			}
		}
	}
	return f.assigned[name]
}

func (f *filler) replace(start, end int, value string) {
	if f.Limits.Count(limit.Steps, 1, f.source.From(start)) && f.Limits.Count(limit.Unpacked, len(value), f.source.From(start)) {
		f.actions = append(f.actions, action{start: start, end: end, value: value})
	}
}

// statement drops a statement. One that is alone on its line takes the line with it,
// so that a continued line goes on.
func (f *filler) statement(start, end int, kind statement) {
	s := f.source.String()
	before, after := strings.TrimRight(s[:start], " \t"), strings.TrimLeft(s[end:], " \t\r")
	if (before == "" || before[len(before)-1] == '\n') && (after == "" || after[0] == '\n') {
		start, end = len(before), min(len(s), len(s)-len(after)+1)
	}
	f.replace(start, end, "")
	if !f.Limits.Refused() {
		f.actions[len(f.actions)-1].kind = kind
	}
}
