package eval

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/finding"
)

// A scope is one instance of a module.
type scope struct {
	e      *Evaluator
	module *Module
	// dir is its path from the root's directory.
	dir string
	// given returns the value that the caller or a file of values gives a variable, and reports whether there is one.
	given  func(name string) (cty.Value, bool)
	caller *scope
	// values has what has been evaluated, by its address.
	values map[string]cty.Value
	// children has the instances of each call of a local module.
	children map[*block][]instance
}

func (e *Evaluator) newScope(dir string, caller *scope) *scope {
	e.Limits.Charge(limit.Record, 1, e.at)
	inTree := path.Join(e.rootDir, dir)
	s := &scope{e: e, module: e.loader.Module(inTree), dir: dir, caller: caller, values: map[string]cty.Value{}, children: map[*block][]instance{}}
	e.Dirs[inTree] = true
	for _, f := range s.module.Files {
		e.accept(f)
	}
	return s
}

// resolve returns the value of the first names of a reference, and the steps that are left.
func (s *scope) resolve(names hcl.Traversal) (cty.Value, hcl.Traversal) {
	name := func(i int) string {
		if i < len(names) {
			if step, ok := names[i].(hcl.TraverseAttr); ok {
				return step.Name
			}
		}
		return ""
	}
	switch root := names.RootName(); {
	case name(1) == "" || s.module.mayBeOverridden:
	case root == "var":
		return s.once("var."+name(1), func() cty.Value { return s.variable(name(1)) }), names[2:]
	case root == "local" && s.module.locals[name(1)].file != nil:
		return s.once("local."+name(1), func() cty.Value { return s.e.attribute(s.module.locals[name(1)], env{scope: s}) }), names[2:]
	case root == "path" && name(1) == "module":
		return cty.StringVal(s.dir), names[2:]
	case root == "path" && name(1) == "root":
		return cty.StringVal("."), names[2:]
	case root == "module" && s.module.byAddress["module."+name(1)] != nil:
		return s.outputs(s.module.byAddress["module."+name(1)], name(2)), names[2:]
	case root == "data" && s.module.byAddress["data."+name(1)+"."+name(2)] != nil && name(1) == templateType:
		b := s.module.byAddress["data."+name(1)+"."+name(2)]
		return s.once(b.address(), func() cty.Value {
			return s.combine(b, s.instances(b), func(each instance) cty.Value { return s.rendered(b, each) })
		}), names[3:]
	}
	// Only a provider can tell.
	return s.e.unknown(), nil
}

// once evaluates something the first time that it is asked for. While it does, it is unknown, which ends any cycle.
// If it fails, Terraform stops, so that is no failure for try to catch.
func (s *scope) once(address string, evaluate func() cty.Value) cty.Value {
	v, isKnown := s.values[address]
	if !isKnown {
		s.values[address] = cty.DynamicVal
		before := s.e.risks
		v = evaluate()
		s.e.risks = before
		s.values[address] = v
	}
	return v
}

func (s *scope) variable(name string) cty.Value {
	e, b := s.e, s.module.byAddress["variable."+name]
	if b == nil || s.setting(b, "sensitive").RawEquals(cty.True) {
		return cty.DynamicVal // What is never known is never printed.
	}
	v, isGiven := s.given(name)
	if !isGiven || v.IsKnown() && v.IsNull() && s.setting(b, "nullable").RawEquals(cty.False) {
		v = s.setting(b, "default")
	}
	constraint, hasType := b.attributes["type"]
	if !hasType {
		return v
	}
	to, defaults, diagnostics := typeexpr.TypeConstraintWithDefaults(constraint.expression)
	if diagnostics.HasErrors() {
		return v // Terraform 0.11 wrote types as strings.
	}
	if defaults != nil && (e.measure(v) || !e.Limits.Refused()) && e.chargePairs(v) {
		v = defaults.Apply(v)
	}
	return e.convertTo(v, to)
}

// setting returns an attribute of a block, which is unknown if the block lacks it.
func (s *scope) setting(b *block, name string) cty.Value {
	if a, ok := b.attributes[name]; ok {
		return s.e.attribute(a, env{scope: s})
	}
	return cty.DynamicVal
}

// templateType is the data source that filled in templates before there was a function for that.
const templateType = "template_file"

func (s *scope) rendered(b *block, each instance) cty.Value {
	template, hasTemplate := b.attributes["template"]
	if !hasTemplate {
		return cty.DynamicVal
	}
	variables := cty.EmptyObjectVal
	if a, ok := b.attributes["vars"]; ok {
		variables = s.e.convertTo(s.e.attribute(a, each.in), cty.Map(cty.String))
	}
	filled := s.e.fillString(s.e.attribute(template, each.in), variables, b.at)
	return cty.ObjectVal(map[string]cty.Value{"rendered": filled, "id": cty.DynamicVal, "template": cty.DynamicVal, "vars": variables})
}

// source returns that of a call, and reports whether it is a directory of the tree.
func (s *scope) source(call *block) (source string, isLocal bool) {
	v := s.once(fmt.Sprintf("source of %p", call), func() cty.Value { return s.setting(call, "source") })
	if !IsString(v) {
		return "", false
	}
	source = v.AsString()
	isLocal = strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../") || source == "." || source == ".."
	return source, isLocal && len(s.e.loader.Module(path.Join(s.e.rootDir, s.dir, source)).Files) > 0
}

// called returns the instances of a call of a local module, each with its scope.
func (s *scope) called(call *block) []instance {
	instances, isKnown := s.children[call]
	if isKnown {
		return instances
	}
	s.children[call] = nil
	source, _ := s.source(call)
	dir, depth := path.Join(s.dir, source), 0
	for outer := s; outer != nil; outer = outer.caller {
		depth++
		if outer.module == s.e.loader.Module(path.Join(s.e.rootDir, dir)) || depth > limit.MaxDepth {
			cause := fmt.Sprintf("this module calls itself, or calls are nested deeper than the limit of %d levels", limit.MaxDepth)
			s.e.Limits.Refuse(finding.Exceeded(call.at.Place(), cause, "take the call out"))
			return nil
		}
	}
	instances = s.instances(call)
	for i, each := range instances {
		instances[i].scope = s.e.newScope(dir, s)
		instances[i].scope.given = func(name string) (cty.Value, bool) {
			a, isGiven := call.attributes[name]
			if !isGiven {
				return cty.NilVal, false
			}
			return s.e.attribute(a, each.in), true
		}
	}
	s.children[call] = instances
	return instances
}

// outputs returns the value of a call. If one output is named, the value has only that, since others may depend on the caller.
func (s *scope) outputs(call *block, only string) cty.Value {
	if _, isLocal := s.source(call); !isLocal {
		return s.e.unknown()
	}
	return s.once(call.address()+" "+only, func() cty.Value {
		isRepeated := call.attributes["count"].file != nil || call.attributes["for_each"].file != nil
		return s.combine(call, s.called(call), func(each instance) cty.Value {
			fields := map[string]cty.Value{}
			for _, b := range each.scope.module.blocks {
				if b.kind == "output" && (isRepeated || only == "" || b.labels[0] == only) {
					fields[b.labels[0]] = each.scope.once(b.address(), func() cty.Value { return each.scope.setting(b, "value") })
				}
			}
			// A file that is not read may have more.
			if slices.ContainsFunc(each.scope.module.Files, func(f *File) bool { return f.Problem != nil }) {
				s.e.openMap(fields)
			}
			s.e.Limits.Charge(limit.Copied, 8*len(each.scope.module.blocks), call.at)
			return cty.ObjectVal(fields)
		})
	})
}

// combine returns the value of a block from that of each of its instances.
func (s *scope) combine(b *block, instances []instance, valueOf func(instance) cty.Value) cty.Value {
	items, fields := []cty.Value{}, map[string]cty.Value{}
	for _, each := range instances {
		switch {
		case each.standing == isUnknown:
			return cty.DynamicVal
		case each.standing == isSupposed:
		case b.attributes["for_each"].file != nil:
			fields[each.key] = valueOf(each)
		default:
			items = append(items, valueOf(each))
		}
	}
	v := cty.DynamicVal
	switch {
	case len(instances) == 0:
	case b.attributes["for_each"].file != nil:
		v = cty.ObjectVal(fields)
	case b.attributes["count"].file != nil:
		v = cty.TupleVal(items)
	default:
		v = items[0]
	}
	s.e.measure(v)
	return v
}
