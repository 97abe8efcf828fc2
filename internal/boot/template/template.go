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
	// Renderings says which arm of each condition to take.
	Renderings *Renderings
	// Conditional gets the bytes that only some renderings have, and Looped those that a loop may repeat.
	Conditional, Looped *text.Set
}

// Fill returns the present rendering: one arm of each condition, and one round of each loop or
// none, without their statements. It fills in the placeholders whose values it knows. It leaves those that a
// shell or systemd may fill in later, and conceals each other one in a token.
func Fill(template text.Text, c Context) text.Text {
	if userdata.IsGzip(template) {
		return template
	}
	if m := c.Mentions.Starting(template); m != nil && m.Blob && m.At.Len() == len(strings.TrimRight(template.String(), "=\r\n")) {
		return template // It is all base64.
	}
	if !c.Limits.Charge(limit.Unpacked, template.Len(), template) {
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
	if f.escapes {
		// What the strings have put out is for a second engine, such as that of cloud-init.
		return Fill(f.write(), c)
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
	// test is the condition of a statement that opens an arm, or the variable that one sets.
	test string
}

var (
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
	// escapes says that a string has put out the marks of a template.
	escapes bool
}

// findActions adds the actions between two indexes of the source. The depth is the number of
// shell expansions, such as $(…), around them.
func (f *filler) findActions(from, to, depth int) {
	s, done := f.source.String(), from
	for p := range placeholder.All(s[from:to]) {
		if !f.Limits.Charge(limit.Step, 2, f.source.From(from+p.Start)) {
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
		switch kind, test, isStatement := statementOf(spelling); {
		case p.Marker && (f.Final || f.inGzip(p.Start) || isShellName(s, p)):
		case isStatement:
			f.addStatement(action{start: p.Start, end: p.End, kind: kind, test: test})
		case p.Name == "" && stringLiteral.MatchString(spelling):
			f.addLiteral(p.Start, p.End)
		case known && p.Name != "":
			f.addExpression(p.Start, p.End, value)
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
			f.addExpression(p.Start, p.End, padding(s, p.Start, p.End)+placeholder.Conceal(spelling))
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
		if at == end || start > 0 && strings.ContainsRune("${", rune(s[start-1])) {
			continue
		}
		n := strings.Index(s[at:], "#}")
		f.unclosed = n < 0
		if !f.unclosed {
			at += n + len("#}")
			f.addStatement(action{start: start, end: at})
			f.Mentions.MarkUsed(f.source.Slice(start, at))
			from = at
		}
	}
	return from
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
	if f.Limits.Charge(limit.Step, 1, f.source.From(start)) && f.Limits.Charge(limit.Unpacked, len(value), f.source.From(start)) {
		if last := len(f.actions) - 1; last >= 0 {
			start = max(start, f.actions[last].end) // Both may take the white space between them.
		}
		f.actions = append(f.actions, action{start: start, end: max(start, end), value: value})
	}
}

// isAlone reports whether the text from start to end has its line to itself, and returns that line.
func (f *filler) isAlone(start, end int) (lineStart, lineEnd int, ok bool) {
	s := f.source.String()
	before, after := strings.TrimRight(s[:start], " \t"), strings.TrimLeft(s[end:], " \t\r")
	ok = (before == "" || before[len(before)-1] == '\n') && (after == "" || after[0] == '\n')
	return len(before), min(len(s), len(s)-len(after)+1), ok
}

// trimmed returns the start and end of an action with the white space that its dashes take away.
func (f *filler) trimmed(start, end int) (from, to int) {
	const space = " \t\r\n"
	s, from, to := f.source.String(), start, end
	spelling := s[start:end]
	if len(spelling) < len("{{--}}") || spelling[0] != '{' {
		return from, to
	}
	if spelling[2] == '-' {
		from = len(strings.TrimRight(s[:start], space))
	}
	if spelling[len(spelling)-3] == '-' {
		to = len(s) - len(strings.TrimLeft(s[end:], space))
	}
	return from, to
}

// stringLiteral matches an expression that is only a string with no escape in it.
var stringLiteral = regexp.MustCompile(`^\{\{-?\s*(?:printf? +)?(?:"([^"\\%]*(?:%[ }][^"\\%]*)*)"|'([^'\\]{2,})'|` + "`([^`]*)`" + `)\s*-?\}\}$`)

// addLiteral carries out an expression that is only a string. That is how a template writes "{{".
func (f *filler) addLiteral(start, end int) {
	spelling := f.source.Slice(start, end)
	bounds := stringLiteral.FindStringSubmatchIndex(spelling.String())
	from, to := max(bounds[2], bounds[4], bounds[6]), max(bounds[3], bounds[5], bounds[7])
	f.escapes = f.escapes || strings.ContainsAny(spelling.String()[from:to], "{}")
	// The string stays where it is, so its mentions are still those of the input.
	trimmedStart, trimmedEnd := f.trimmed(start, end)
	f.replace(trimmedStart, start+from, "")
	f.replace(start+to, trimmedEnd, "")
}

// addExpression puts a value in the place of an expression. One that has a line to itself, or that
// indents its value, is taken to bring back the line breaks that its dashes take away.
func (f *filler) addExpression(start, end int, value string) {
	if _, _, alone := f.isAlone(start, end); !alone && !strings.Contains(f.source.String()[start:end], "indent") {
		start, end = f.trimmed(start, end)
	}
	f.replace(start, end, value)
}

// addStatement drops a statement. One that has a line to itself and no dashes takes the line with it,
// as it does in Ansible, so that a continued line goes on.
func (f *filler) addStatement(a action) {
	from, to := f.trimmed(a.start, a.end)
	if lineStart, lineEnd, alone := f.isAlone(a.start, a.end); alone && from == a.start && to == a.end {
		from, to = lineStart, lineEnd
	} else if alone && from == 0 {
		to = max(to, lineEnd)
	}
	f.replace(from, to, "")
	if last := len(f.actions) - 1; !f.Limits.Refused() {
		f.actions[last].kind, f.actions[last].test = a.kind, a.test
	}
}
