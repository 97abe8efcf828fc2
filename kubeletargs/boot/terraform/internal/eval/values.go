package eval

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/text"
)

// IsLoaded reports whether Terraform reads a file of values of this name by itself, if it is in the root's directory.
func IsLoaded(name string) bool {
	name = strings.TrimSuffix(name, ".json")
	return name == "terraform.tfvars" || strings.HasSuffix(name, ".auto.tfvars")
}

// rootValues returns what gives the variables of a root their values. A later source wins.
func (e *Evaluator) rootValues(root Root, s *scope) func(string) (cty.Value, bool) {
	var files []string
	for _, name := range e.loader.files.List(root.Dir) {
		if IsLoaded(name) {
			files = append(files, path.Join(root.Dir, name))
		}
	}
	// terraform.tfvars comes before all that end in .auto.tfvars.
	slices.SortStableFunc(files, func(a, b string) int {
		return strings.Count(path.Base(a), ".auto.") - strings.Count(path.Base(b), ".auto.")
	})
	if root.VarFile != "" {
		files = append(files, root.VarFile)
	}
	// Any variable may be set in a file that cannot be read.
	given, hasGap := map[string]func() cty.Value{}, false
	for _, name := range files {
		values, ok := e.readValues(name)
		if !ok {
			given, hasGap = map[string]func() cty.Value{}, true
		}
		maps.Copy(given, values)
	}
	return func(name string) (cty.Value, bool) {
		if flag, ok := root.Vars[name]; ok {
			return e.flagValue(flag, s.module.byAddress["variable."+name]), true
		}
		if value := given[name]; value != nil {
			return value(), true
		}
		return cty.DynamicVal, hasGap
	}
}

// readValues returns what evaluates each variable of a file of values, and reports whether the file could be read.
func (e *Evaluator) readValues(name string) (map[string]func() cty.Value, bool) {
	values := map[string]func() cty.Value{}
	if path.Ext(name) == ".json" {
		content, _ := e.loader.files.Text(name)
		doc, err := document.Read(content, document.Standard)
		if err != nil || len(doc.Roots) != 1 {
			return nil, false
		}
		for _, pair := range document.Pairs(doc.Roots[0]) {
			values[pair.Key.Value] = func() cty.Value { return e.FromJSON(doc, pair.Value, nil) }
		}
		return values, true
	}
	f := e.loader.load(parsedKey{path: name})
	if f == nil || !e.accept(f) {
		return nil, false
	}
	for variable, a := range f.values() {
		values[variable] = func() cty.Value { return e.attribute(a, env{}) }
	}
	return values, true
}

// flagValue returns that of -var, which is a string unless the variable has the type of a collection.
func (e *Evaluator) flagValue(flag string, variable *block) cty.Value {
	constraint, hasType := variable.attributes["type"]
	if !hasType || hcl.ExprAsKeyword(constraint.expression) != "" {
		return e.String(text.At(variable.at.Place(), flag))
	}
	if a, ok := parse(text.At(variable.at.Place(), "value = "+flag+"\n"), false).values()["value"]; ok {
		return e.attribute(a, env{})
	}
	return cty.DynamicVal
}

// FromJSON returns a value of JSON. Where the same path of unknown, which may be nil, is true, the value is unknown.
func (e *Evaluator) FromJSON(doc *document.File, n, unknown *yaml.Node) cty.Value {
	switch {
	case document.Text(unknown) == "true" || !e.Limits.Charge(limit.Step, 2, text.Text{}):
		return cty.DynamicVal
	case document.IsNull(n):
		return cty.NullVal(cty.DynamicPseudoType)
	case document.IsMapping(n):
		fields, unknowns := map[string]cty.Value{}, map[string]*yaml.Node{}
		for _, pair := range document.Pairs(unknown) {
			unknowns[pair.Key.Value] = pair.Value
			if pair.Value.Value == "true" {
				fields[e.keyOf(doc.Text(pair.Key))] = cty.DynamicVal
			}
		}
		for _, pair := range document.Pairs(n) {
			fields[e.keyOf(doc.Text(pair.Key))] = e.FromJSON(doc, pair.Value, unknowns[pair.Key.Value])
		}
		return cty.ObjectVal(fields)
	case document.IsSequence(n):
		items := make([]cty.Value, len(n.Content))
		unknowns := append(document.Items(unknown), make([]*yaml.Node, len(items))...)
		for i, item := range document.Items(n) {
			items[i] = e.FromJSON(doc, item, unknowns[i])
		}
		return cty.TupleVal(items)
	case n.Tag == "!!bool":
		return cty.BoolVal(n.Value == "true")
	case n.Tag == "!!int" || n.Tag == "!!float":
		return e.convertTo(cty.StringVal(n.Value), cty.Number)
	}
	return e.String(doc.Text(n))
}

// Declares reports whether the module of a directory has a variable that a file of values sets.
func (e *Evaluator) Declares(dir, valuesFile string) bool {
	values, ok := e.readValues(valuesFile)
	for name := range values {
		if e.loader.Module(dir).byAddress["variable."+name] != nil {
			return true
		}
	}
	return !ok // The evaluation then says what is wrong with the file.
}

// Values returns all that a file of values sets.
func (e *Evaluator) Values(valuesFile string) cty.Value {
	values, _ := e.readValues(valuesFile)
	fields := map[string]cty.Value{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		fields[name] = values[name]()
	}
	if v := cty.ObjectVal(fields); e.measure(v) || !e.Limits.Refused() {
		return v
	}
	return cty.EmptyObjectVal
}
