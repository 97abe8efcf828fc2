// Package eval evaluates a directory as Terraform does before it asks any provider, and gives the value of
// each block. What cannot be told is unknown, and the values beside it stay known. Each string knows
// where its bytes were written, and all work is charged to one budget.
package eval

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// An Evaluator is the state of one evaluation of a root.
type Evaluator struct {
	Limits limit.Meter
	// Notes has one for each file that could not be read.
	Notes map[finding.Finding]bool
	// Dirs has those of the modules that have been reached.
	Dirs map[string]bool

	loader  *Loader
	rootDir string
	origins map[stringID]*origin
	// holes counts the tokens that have been made, and hasOpened says that some collection may be open.
	holes     int
	hasOpened bool
	risks
	// at is the expression that is being evaluated, and depth the number of those that wait for it.
	at    text.Text
	depth int
}

// risks counts the expressions that Terraform would refuse, and those that it may.
type risks struct{ failures, doubts int }

// New returns an Evaluator for the files of a loader.
func New(l *Loader) *Evaluator {
	return &Evaluator{loader: l, Notes: map[finding.Finding]bool{}, Dirs: map[string]bool{}, origins: map[stringID]*origin{}}
}

// A Root is a directory as Terraform is run in it.
type Root struct {
	Dir string
	// VarFile is the path of a file of values that it is given, or "".
	VarFile string
	// Vars are values as the flag -var takes them.
	Vars map[string]string
}

// A Block is one instance of a resource, of a data source, of a call of a module that is not in the tree, or of an output of the root.
type Block struct {
	// Type is that of a resource or a data source, or the source of a module.
	Type string
	// Path has the calls that lead to the block, and last the block itself.
	Path []Step
	// Value is an object of its attributes and nested blocks.
	Value cty.Value
	// IsSupposed says that Terraform makes none with these values. Its own key is then unknown.
	IsSupposed bool
}

// A Step is a block's address in its module, as in module.workers, and where it starts.
type Step struct {
	Address string
	At      text.Text
}

// Evaluate calls visit with each block of a root, until [Evaluator.Limits] refuses it.
func (e *Evaluator) Evaluate(root Root, visit func(Block)) {
	e.rootDir = root.Dir
	s := e.newScope(".", nil)
	s.given = e.rootValues(root, s)
	s.walk(nil, false, visit)
}

func (s *scope) walk(calls []Step, isSupposedCall bool, visit func(Block)) {
	for _, b := range s.module.blocks {
		if !s.e.Limits.Charge(limit.Step, 4, b.at) || b.kind == "output" && s.caller != nil || b.kind == "data" && b.labels[0] == templateType {
			continue
		}
		steps := append(slices.Clip(calls), Step{strings.TrimPrefix(b.address(), "resource."), b.at})
		blockType, except, isLocal := b.labels[0], metaArguments, false
		switch b.kind {
		case "module":
			blockType, isLocal = s.source(b)
			except = append([]string{"source", "version"}, except...)
		case "output":
			blockType = ""
		}
		if isLocal {
			for _, each := range s.called(b) {
				each.scope.walk(steps, isSupposedCall || each.standing == isSupposed, visit)
			}
			continue
		}
		for _, each := range s.instances(b) {
			v := cty.ObjectVal(s.e.body(b, each.in, except))
			if s.e.measure(v) || !s.e.Limits.Refused() {
				visit(Block{Type: blockType, Path: steps, Value: v, IsSupposed: isSupposedCall || each.standing == isSupposed || s.module.mayBeOverridden})
			}
		}
	}
}
