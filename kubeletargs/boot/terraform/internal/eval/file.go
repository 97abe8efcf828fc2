package eval

import (
	"path"
	"slices"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// callOnFile calls a function that reads a file or fills in a template. A file that the tree lacks may
// be there when Terraform runs, so it is unknown.
func (e *Evaluator) callOnFile(c functionCall) cty.Value {
	first := c.argument(0)
	if c.name == "templatestring" {
		return e.fillString(first, c.argument(1), c.at)
	}
	if !IsString(first) || isPartial(first) || path.IsAbs(first.AsString()) || !e.Limits.Charge(limit.Record, 4, c.at) {
		return e.unknown()
	}
	name := path.Join(e.rootDir, first.AsString())
	if c.name == "templatefile" {
		return e.fill(e.loader.load(parsedKey{name, true}), c.argument(1))
	}
	content, ok := e.loader.files.Text(name)
	switch {
	case !ok || !utf8.ValidString(content.String()):
		return e.unknown()
	case c.name == "fileexists":
		return cty.True
	}
	v := e.readFrom(content.Place().File, e.String(content))
	if c.name == "filebase64" {
		return e.encode(functionCall{name: "base64encode", arguments: []cty.Value{v}, at: c.at})
	}
	return v
}

// readFrom records that a string comes from a file.
func (e *Evaluator) readFrom(file string, v cty.Value) cty.Value {
	if IsString(v) {
		if o := e.origins[idOf(v.AsString())]; o != nil && !slices.Contains(o.files, file) {
			o.files = append(slices.Clip(o.files), file)
		}
	}
	return v
}

// fill evaluates a template, which may be nil.
func (e *Evaluator) fill(template *File, variables cty.Value) cty.Value {
	if template == nil || !e.accept(template) {
		return e.unknown()
	}
	in := env{file: template, variables: variables}
	return e.readFrom(template.Content.Place().File, e.value(template.template, in))
}

// fillString is fill for a template that is a string.
func (e *Evaluator) fillString(template, variables cty.Value, at text.Text) cty.Value {
	if !IsString(template) {
		return e.unknown()
	}
	content := e.TextOf(template.AsString(), at)
	if !e.Limits.MayParse(content) {
		return cty.DynamicVal
	}
	parsed := parse(content, true)
	if !e.accept(parsed) {
		return e.unknown()
	}
	v := e.value(parsed.template, env{file: parsed, variables: variables})
	for _, name := range e.FilesOf(template.AsString()) {
		e.readFrom(name, v)
	}
	return v
}

// accept reports whether a file has been parsed. If not, it keeps its note, or ends the evaluation with its refusal.
func (e *Evaluator) accept(f *File) bool {
	switch {
	case f.Problem == nil:
		return true
	case f.Problem.Code == finding.Limit:
		e.Limits.Refuse(*f.Problem)
	default:
		e.Notes[*f.Problem] = true
	}
	return false
}

// variableOf returns one of a template's variables.
func (e *Evaluator) variableOf(variables cty.Value, name string) cty.Value {
	if variables.Type() == cty.NilType {
		return e.fail() // A file of values has none.
	}
	return e.index(variables, cty.StringVal(name))
}
