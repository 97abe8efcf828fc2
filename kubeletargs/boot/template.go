package boot

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// fill makes a template readable for every format, with no engine. It takes one
// branch of each condition and one round of each loop, and drops their statements.
// It fills the placeholders whose values it knows. It leaves those that a shell or
// systemd may fill later, and masks each other one as a token.
func (r *reading) fill(template text.Text) text.Text {
	if !r.within(&r.counts.unpacked, template.Len(), template) || isBinary(template) {
		return template
	}
	template = r.maskMarkers(template)
	f := filler{reading: r, source: template, defaults: !r.final && !shebang.MatchString(template.String())}
	f.findActions(0, template.Len(), 0)
	if len(f.actions) == 0 {
		return template
	}
	f.write()
	return f.out.Text()
}

func isBinary(t text.Text) bool { return strings.HasPrefix(t.String(), gzipMagic) }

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

type filler struct {
	*reading
	source  text.Text
	actions []action
	// defaults says that defaults are filled in. In a script, that is left to the shell,
	// which knows what its environment sets.
	defaults bool
	// assigned has the names that the text itself may give a value.
	assigned map[string]bool
	// unclosed says that no later comment of Jinja has an end.
	unclosed bool
	out      text.Builder
}

func (f *filler) findActions(from, to, depth int) {
	s, done := f.source.String(), from
	for p := range placeholder.All(s[from:to]) {
		if !f.within(&f.counts.steps, 2, f.source.From(from+p.Start)) {
			return
		}
		p.Start, p.End = p.Start+from, p.End+from
		if done = f.findComments(done, p.Start, to); done > p.Start {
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
		case isStatement:
			f.statement(p.Start, p.End, kind)
		case known && p.Name != "":
			f.replace(p.Start, p.End, value)
		case f.defaults && hasDefault(p, spelling) && !f.isAssigned(p.Name):
			f.replace(p.Start, p.End, quotedWord.ReplaceAllString(p.Default, "$1"))
		case strings.HasPrefix(spelling, "$(") || shellParameter.MatchString(spelling):
			if blanks := padding(s, p.Start, p.End); blanks != "" && depth == 0 && !strings.HasSuffix(s[:p.Start], "$") {
				f.replace(p.Start, p.Start, blanks)
			}
			if depth < 4 {
				f.findActions(p.Start+2, p.End-1, depth+1)
			}
		case strings.Contains(spelling, "{"):
			f.replace(p.Start, p.End, padding(s, p.Start, p.End)+f.token(p, spelling))
		}
	}
	f.findComments(done, to, to)
}

// findComments drops Jinja's comments that start between from and to, and returns
// where the last one ends.
func (f *filler) findComments(from, to, limit int) int {
	s := f.source.String()[:limit]
	for at := from; at < to && !f.unclosed; {
		i := strings.Index(s[at:to], "{#")
		if i < 0 {
			break
		}
		start := at + i
		if at = start + 2; at == limit || !strings.ContainsRune("- \t\r\n", rune(s[at])) {
			continue
		}
		n := strings.Index(s[at:], "#}")
		if f.unclosed = n < 0; !f.unclosed {
			at += n + len("#}")
			f.statement(start, at, replaces)
			f.settle(f.source.Slice(start, at))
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
	return p.HasDefault && !isName && isPlain && shellParameter.MatchString(spelling)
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
	if f.within(&f.counts.steps, 1, f.source.From(start)) && f.within(&f.counts.unpacked, len(value), f.source.From(start)) {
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
	if f.replace(start, end, ""); f.refusal == nil {
		f.actions[len(f.actions)-1].kind = kind
	}
}

// A block is a condition or a loop. Its branches start after the actions at starts.
type block struct {
	starts       []int
	branches     []text.Text
	loop         bool
	chosen, next int
}

// isSeparator reports whether the block writes nothing but a comma, as in
// {% if not loop.last %},{% endif %}.
func (b *block) isSeparator() bool {
	return !slices.ContainsFunc(b.branches, func(t text.Text) bool { return strings.Trim(t.String(), ", \t\r\n") != "" }) &&
		slices.ContainsFunc(b.branches, func(t text.Text) bool { return strings.Contains(t.String(), ",") })
}

// blocks returns the blocks by the index of their first action. One that is never
// closed ends with the text.
func (f *filler) blocks() map[int]*block {
	all := map[int]*block{}
	var open []*block
	endBranch := func(b *block, at int) {
		b.branches = append(b.branches, f.source.Slice(f.actions[b.starts[len(b.starts)-1]].end, at))
	}
	for i, a := range f.actions {
		switch last := len(open) - 1; {
		case a.kind == opensIf || a.kind == opensLoop:
			all[i] = &block{starts: []int{i}, loop: a.kind == opensLoop}
			if open = append(open, all[i]); len(open) > maxNesting {
				f.tooDeep(f.source.From(a.start), maxNesting)
				return nil
			}
		case last < 0:
		case a.kind == opensElse:
			endBranch(open[last], a.start)
			open[last].starts = append(open[last].starts, i)
		case a.kind == closes:
			endBranch(open[last], a.start)
			open = open[:last]
		}
	}
	for _, b := range open {
		endBranch(b, f.source.Len())
	}
	return all
}

func (f *filler) write() {
	blocks, done := f.blocks(), 0
	var open []*block
	emit := func(t text.Text) {
		looped := false
		for _, b := range open {
			if b.next != b.chosen {
				return
			}
			looped = looped || b.loop && b.chosen == 0
		}
		if f.out.Write(t); len(open) > 0 {
			f.conditional.Add(t)
		}
		if looped {
			f.looped.Add(t)
		}
	}
	for i, a := range f.actions {
		emit(f.source.Slice(done, a.start))
		spelling := f.source.Slice(a.start, a.end)
		f.settleNames(spelling)
		switch last := len(open) - 1; {
		case blocks[i] != nil:
			// The one round of a loop is both its first and its last, so it has no separator.
			if blocks[i].chosen = -1; !blocks[i].isSeparator() || !slices.ContainsFunc(open, func(b *block) bool { return b.loop }) {
				blocks[i].chosen = f.choose(blocks[i].branches)
			}
			open = append(open, blocks[i])
		case a.kind == opensElse && last >= 0:
			open[last].next++
		case a.kind == closes && last >= 0:
			open = open[:last]
		case a.value != "":
			emit(text.At(spelling.Place(), a.value))
		}
		done = a.end
	}
	emit(f.source.From(done))
}

// settleNames accounts for the mentions of an action that only name a variable, as in
// {{ .Values.nodeLabels }}, and for those of a comment. Others may be the very flag.
func (f *filler) settleNames(action text.Text) {
	for e := range f.open(action) {
		s := action.String()
		if !strings.Contains(s, "--") && !strings.ContainsAny(s, `"'`) || strings.Contains(s, "."+e.at.String()) || strings.Contains(s, "/*") {
			f.settle(e.at)
		} else {
			e.reason = "it is inside an expression of a template"
		}
	}
}

// A token stands for a placeholder. It is a plain word in every format, and is still a
// placeholder to package syntax.
const tokenPrefix = "$nodemark"

var tokenPattern = regexp.MustCompile(`\$nodemark(\d+)_`)

// token returns the token for a placeholder. A message shows it by its name alone,
// because an expression or a command may hold a secret.
func (r *reading) token(p placeholder.Placeholder, spelling string) string {
	n, ok := r.numbers[spelling]
	if !ok {
		shown := "${…}"
		switch {
		case p.Name != "" && !p.HasDefault:
			shown = spelling
		case p.Name != "":
			shown = "${" + p.Name + "}"
		case !strings.HasPrefix(spelling, "$"):
			shown = "{{ … }}"
		case !strings.HasPrefix(spelling, "${"):
			shown = "$(…)"
		}
		n = len(r.tokens)
		r.tokens, r.numbers[spelling] = append(r.tokens, shown), n
	}
	return tokenPrefix + strconv.Itoa(n) + "_"
}

// mask replaces each placeholder that has a blank, such as $(hostname -f), by a token. A
// reader that is no shell calls it before it cuts a text into words.
func (r *reading) mask(t text.Text) text.Text {
	var b text.Builder
	done := 0
	for p := range placeholder.All(t.String()) {
		if spelling := t.String()[p.Start:p.End]; strings.ContainsAny(spelling, " \t\n") {
			b.Write(t.Slice(done, p.Start))
			b.WriteAt(t.From(p.Start), r.token(p, spelling))
			done = p.End
		}
	}
	if done == 0 {
		return t
	}
	b.Write(t.From(done))
	return b.Text()
}

// unmask puts the placeholders back into a message.
func (r *reading) unmask(message string) string {
	if !strings.Contains(message, tokenPrefix) {
		return message
	}
	return tokenPattern.ReplaceAllStringFunc(message, func(token string) string {
		if n, err := strconv.Atoi(token[len(tokenPrefix) : len(token)-1]); err == nil && n < len(r.tokens) {
			return r.tokens[n]
		}
		return token
	})
}
