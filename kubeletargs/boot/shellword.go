package boot

import (
	"slices"
	"strconv"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// A variable is a variable of a shell. One that is no array has one item.
type variable struct {
	items    []text.Text
	exported bool
	// doubtful says that control flow decides its value, and unknown that a command does.
	doubtful, unknown bool
}

func (s *shell) variable(name string) (variable, bool) {
	if v, ok := s.variables[name]; ok {
		return v, !v.unknown
	}
	if name == "@" || name == "*" {
		return variable{items: s.args}, s.args != nil
	}
	if i, err := strconv.Atoi(name); err == nil {
		return variable{items: s.args[min(max(i-1, 0), len(s.args)):min(i, len(s.args))]}, s.args != nil && i > 0
	}
	for e := s.env; e != nil && s.m.within(&s.m.counts.expanded, 1, s.source); e = e.rest {
		if e.name == name {
			return variable{items: []text.Text{e.value}, exported: true}, true
		}
	}
	return variable{}, false
}

func (s *shell) forget(name string) { s.variables[name] = variable{unknown: true} }

// declare follows an assignment, or a word of export, local and the like.
func (s *shell) declare(a *sh.Assign, export bool) {
	if a.Name == nil {
		// This is an option, or an assignment that is all in quotes.
		if name, value, ok := s.word(a.Value).Cut("="); ok {
			s.set(name.String(), variable{items: []text.Text{s.mark(value)}, exported: export})
		}
		return
	}
	old, known := s.variable(a.Name.Value)
	v := variable{exported: export || old.exported, doubtful: a.Append && old.doubtful}
	switch {
	case a.Naked && known:
		if export && !old.exported && len(old.items) == 1 {
			old.exported, s.env = true, s.env.with(a.Name.Value, old.items[0])
			s.variables[a.Name.Value] = old
		}
		return
	case a.Naked:
		return
	case a.Index != nil:
		s.forget(a.Name.Value)
		return
	case a.Array != nil:
		if a.Append && s.m.within(&s.m.counts.expanded, 16*len(old.items), s.source) {
			v.items = slices.Clip(old.items)
		}
		for _, item := range a.Array.Elems {
			v.items = s.appendFields(v.items, item.Value)
		}
	case a.Append && len(old.items) > 0:
		v.items = []text.Text{text.Join([]text.Text{s.use(old.items[0]), s.word(a.Value)}, "")}
	default:
		v.items = []text.Text{s.word(a.Value)}
	}
	source := span(s.source, a)
	if s.loops > 0 && (a.Append || strings.Count(source.String(), a.Name.Value) > 1) {
		s.m.looped.Add(source)
	}
	v.doubtful = v.doubtful || s.m.conditional.Overlaps(source.Slice(0, min(1, source.Len())))
	s.mark(source)
	s.set(a.Name.Value, v)
}

func (s *shell) set(name string, v variable) {
	// What a condition overrides here, another machine may well use.
	if old := s.variables[name]; len(old.items) == 1 && s.conditions > 0 {
		if s.m.aim.Overlaps(old.items[0]) && !slices.ContainsFunc(v.items, s.m.aim.Overlaps) {
			v = old
		}
		s.m.skipped.Add(s.use(old.items[0]))
	}
	v.doubtful = v.doubtful || s.conditions > 0
	if s.variables[name] = v; v.exported && len(v.items) == 1 {
		s.env = s.env.with(name, v.items[0])
	}
}

// use counts a value that is expanded.
func (s *shell) use(value text.Text) text.Text {
	if !s.m.within(&s.m.counts.expanded, value.Size()+1, value) {
		return text.Text{}
	}
	return value
}

// An expansion collects the fields of one word.
type expansion struct {
	fields []text.Text
	field  text.Builder
	// begun says that there is a field, though it may be empty.
	begun bool
	// splits says that unquoted values are cut at their blanks.
	splits   bool
	doubtful bool
}

func (e *expansion) write(t text.Text) {
	e.field.Write(t)
	e.begun = true
}

func (e *expansion) end() {
	if e.begun {
		e.fields, e.field, e.begun = append(e.fields, e.field.Text()), text.Builder{}, false
	}
}

// value adds the value of an expansion.
func (s *shell) value(e *expansion, t text.Text, quoted bool) {
	if quoted || !e.splits {
		e.write(t)
		return
	}
	for t.Len() > 0 && s.m.within(&s.m.counts.steps, 1, t) {
		i := strings.IndexAny(t.String(), s.separators())
		if i < 0 {
			e.write(t)
			return
		}
		if i > 0 {
			e.write(t.Slice(0, i))
		}
		e.end()
		t = t.From(i + 1)
	}
}

// separators returns the characters at which values are split. The first joins "$*".
func (s *shell) separators() string {
	if v := s.variables["IFS"]; len(v.items) == 1 && v.items[0].Len() <= 8 && !placeholder.In(v.items[0].String()) {
		return v.items[0].String()
	}
	return " \t\n"
}

// appendFields appends the arguments that a word becomes. Patterns and braces stay as they are.
func (s *shell) appendFields(fields []text.Text, w *sh.Word) []text.Text {
	if t, ok := s.plain(w); ok {
		return append(fields, t)
	}
	return append(fields, s.expand(w, &expansion{splits: true})...)
}

// word returns what a word becomes where it is not split.
func (s *shell) word(w *sh.Word) text.Text {
	if t, ok := s.plain(w); ok {
		return t
	}
	fields := s.expand(w, &expansion{})
	if len(fields) == 1 {
		return fields[0]
	}
	return text.Join(fields, " ")
}

// plain returns a word that stands for itself, as most do.
func (s *shell) plain(w *sh.Word) (t text.Text, ok bool) {
	if w == nil || len(w.Parts) != 1 {
		return t, false
	}
	lit, ok := w.Parts[0].(*sh.Lit)
	if !ok || lit.Value == "" || strings.Contains(lit.Value, `\`) {
		return t, false
	}
	return text.Align(lit.Value, s.from(lit)), true
}

// from returns the source from the start of a node on.
func (s *shell) from(n sh.Node) text.Text {
	return s.source.From(min(int(n.Pos().Offset()), s.source.Len()))
}

// The characters that a backslash escapes in double quotes and in a here-document.
const inQuotes, inDocument = "\"\\$`", "\\$`"

func (s *shell) expand(w *sh.Word, e *expansion) []text.Text {
	if w == nil {
		return nil
	}
	s.parts(w.Parts, e, "")
	if e.end(); e.doubtful {
		// An empty value has no bytes to mark, so the doubt falls on the whole word.
		for _, field := range e.fields {
			s.m.conditional.Add(field)
		}
		s.doubted = true
	}
	return e.fields
}

// parts expands the parts of a word. They are in quotes unless escapable is empty.
func (s *shell) parts(parts []sh.WordPart, e *expansion, escapable string) {
	for _, part := range parts {
		rest := s.from(part)
		switch p := part.(type) {
		case *sh.Lit:
			e.write(unescape(text.Align(p.Value, rest), escapable))
		case *sh.SglQuoted:
			if p.Dollar {
				e.write(interpretEscapes(text.Align(p.Value, rest.From(min(2, rest.Len())))))
			} else {
				e.write(text.Align(p.Value, rest.From(min(1, rest.Len()))))
			}
		case *sh.DblQuoted:
			e.begun = e.begun || len(p.Parts) == 0
			s.parts(p.Parts, e, inQuotes)
		case *sh.ParamExp:
			s.deeper(p, func() { s.parameter(p, e, escapable) })
		case *sh.CmdSubst:
			out := &stream{}
			if s.subshell(p.Stmts, out); out.unknown || len(out.parts) == 0 {
				e.write(s.placeholder(p, ""))
				continue
			}
			t := s.use(out.text())
			s.value(e, t.Slice(0, len(strings.TrimRight(t.String(), "\n"))), escapable != "")
		default:
			e.write(s.placeholder(p, ""))
		}
	}
}

// placeholder returns the token for a part whose value only the machine knows.
func (s *shell) placeholder(part sh.Node, name string) text.Text {
	source := span(s.source, part)
	return after(source, s.m.token(placeholder.Placeholder{Name: name, HasDefault: true}, source.String()))
}

func (s *shell) parameter(p *sh.ParamExp, e *expansion, escapable string) {
	if p.Param == nil {
		e.write(s.placeholder(p, ""))
		return
	}
	name, quoted := p.Param.Value, escapable != ""
	v, known := s.variable(name)
	index := ""
	if w, ok := p.Index.(*sh.Word); ok {
		index = w.Lit()
	}
	e.doubtful = e.doubtful || v.doubtful
	if p.Excl || p.Length || p.Width || p.Slice != nil || p.Repl != nil || p.Index != nil && index != "@" && index != "*" {
		e.write(s.placeholder(p, name))
		return
	}
	if p.Exp != nil {
		empty := !slices.ContainsFunc(v.items, func(t text.Text) bool { return t.Len() > 0 })
		isSet := known && (!empty || !strings.HasPrefix(p.Exp.Op.String(), ":"))
		// A name such as ${node-pool} is more likely Terraform's than a default.
		isOpen := v.unknown || !known && p.Exp.Op == sh.DefaultUnset && name != strings.ToUpper(name)
		switch op := strings.TrimPrefix(p.Exp.Op.String(), ":"); {
		case (op == "-" || op == "=" || op == "?") && isSet:
		case (op == "-" || op == "=") && !isOpen, op == "+" && isSet:
			if p.Exp.Word != nil {
				s.alternative(p.Exp.Word, e, escapable)
			}
			if op == "=" {
				s.set(name, variable{items: []text.Text{s.word(p.Exp.Word)}})
			}
			e.begun = e.begun || quoted
			return
		case op == "+" && known:
			e.begun = e.begun || quoted
			return
		default:
			e.write(s.placeholder(p, name))
			return
		}
	}
	if !known {
		// The spelling stays, so that systemd may still fill it in, or a message name it.
		spelling := span(s.source, p)
		if !strings.HasPrefix(spelling.String(), tokenPrefix) {
			spelling = after(spelling, "${"+name+"}")
		}
		e.write(spelling)
		return
	}
	if isList := index != "" || name == "@" || name == "*"; !isList {
		v.items = v.items[:min(1, len(v.items))]
		e.begun = e.begun || quoted
	}
	for i, item := range v.items {
		if i > 0 && e.splits && (!quoted || index == "@" || name == "@") {
			e.end()
		} else if ifs := s.separators(); i > 0 && (index == "*" || name == "*") {
			e.write(after(item, ifs[:min(1, len(ifs))]))
		} else if i > 0 {
			e.write(after(item, " "))
		}
		s.value(e, s.use(item), quoted)
	}
}

// alternative expands the word of ${X:-word}, whose unquoted text is split too.
func (s *shell) alternative(w *sh.Word, e *expansion, escapable string) {
	for _, part := range w.Parts {
		if _, isText := part.(*sh.Lit); isText && escapable == "" {
			s.value(e, s.word(&sh.Word{Parts: []sh.WordPart{part}}), false)
		} else {
			s.parts([]sh.WordPart{part}, e, escapable)
		}
	}
}

func (s *shell) hereDocument(r *sh.Redirect) text.Text {
	if r.Hdoc == nil {
		return span(s.source, r.Word).Slice(0, 0)
	}
	var body text.Text
	if delimiter := span(s.source, r.Word).String(); strings.ContainsAny(delimiter, `'"\`) {
		body = text.Align(r.Hdoc.Lit(), s.from(r.Hdoc))
	} else {
		// A doubt about one variable is no doubt about the whole file.
		e := &expansion{}
		for i, part := range r.Hdoc.Parts {
			start := e.field.Len()
			if s.parts(r.Hdoc.Parts[i:i+1], e, inDocument); e.doubtful {
				s.m.conditional.Add(e.field.Text().From(start))
				s.m.conditional.Add(around(s.source, part))
			}
			e.doubtful = false
		}
		body = e.field.Text()
	}
	if r.Op != sh.DashHdoc {
		return body
	}
	var b text.Builder
	for line := range body.Lines() {
		b.Write(line.From(line.Len() - len(strings.TrimLeft(line.String(), "\t"))))
	}
	return b.Text()
}

// around returns the source of a node with a byte more on either side.
func around(source text.Text, n sh.Node) text.Text {
	end := min(int(n.End().Offset())+1, source.Len())
	return source.Slice(min(max(int(n.Pos().Offset())-1, 0), end), end)
}

// unescape removes each backslash that escapes a line break or one of the characters.
// If there are none, it escapes any.
func unescape(t text.Text, escapable string) text.Text {
	if !strings.Contains(t.String(), `\`) {
		return t
	}
	var b text.Builder
	for {
		before, rest, ok := t.Cut(`\`)
		if !ok || rest.Len() == 0 {
			b.Write(t)
			return b.Text()
		}
		b.Write(before)
		switch c := rest.String()[:1]; {
		case c == "\n":
		case escapable == "" || strings.Contains(escapable, c):
			b.Write(rest.Slice(0, 1))
		default:
			b.Write(t.Slice(before.Len(), before.Len()+2))
		}
		t = rest.From(1)
	}
}

// interpretEscapes decodes the escapes of printf, echo -e and $'…'.
func interpretEscapes(t text.Text) text.Text {
	var b text.Builder
	for {
		i := strings.IndexByte(t.String(), '\\')
		if i < 0 {
			b.Write(t)
			return b.Text()
		}
		b.Write(t.Slice(0, i))
		t = t.From(i)
		r, _, tail, err := strconv.UnquoteChar(t.String(), '\'')
		if err != nil {
			b.Write(t.Slice(0, 1))
			t = t.From(1)
			continue
		}
		b.WriteFor(t, string(r))
		t = t.From(t.Len() - len(tail))
	}
}
