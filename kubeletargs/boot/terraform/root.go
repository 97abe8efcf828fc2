package terraform

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/tree"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/kubeletargs/boot/terraform/internal/eval"
)

// A root is the reading of one root, with one set of values.
type root struct {
	*run
	*eval.Evaluator
	// variant is the name of its own file of values, or "".
	variant string
	inputs  []input
	// objects has the Kubernetes objects of the inputs.
	objects func() tree.Index
}

// An input is a text that a block comes to.
type input struct {
	machine.Input
	block   eval.Block
	options machine.Options
	report  *machine.Report
	err     error
}

func (r *run) newRoot() *root {
	root := &root{run: r, Evaluator: eval.New(r.loader)}
	root.objects = sync.OnceValue(root.index)
	return root
}

func (r *run) readRoot(which eval.Root) {
	root := r.newRoot()
	if which.VarFile != "" {
		root.variant = r.tree.NameOf(which.VarFile)
	}
	which.Vars = r.varsOf(which)
	root.Evaluate(which, root.collect)
	maps.Copy(r.reached, root.Dirs)
	root.finish(cmp.Or(which.VarFile, which.Dir))
}

// varsOf returns the values that are given for any file of a root.
func (r *run) varsOf(which eval.Root) map[string]string {
	files := r.loader.ConfigFiles(which.Dir)
	if which.VarFile != "" {
		files = append(files, which.VarFile)
	}
	return r.tree.OptionsFor(files...).Vars
}

// optionsOf returns the options of the template that an input starts in, then those of the file in which
// the root asks for it, and then those of the root's own file of values.
func (r *root) optionsOf(in *input) machine.Options {
	var files []string
	for _, name := range []string{in.Text.Place().File, in.block.Path[0].At.Place().File, r.variant} {
		if file, isInside := r.tree.PathOf(name); isInside {
			files = append(files, file)
		}
	}
	options := r.tree.OptionsFor(files...)
	options.Tree = r
	return options
}

// readAlone checks a file of values that has no root, as a file of no known kind.
func (r *run) readAlone(name string) {
	root := r.newRoot()
	root.collect(eval.Block{Path: []eval.Step{{At: text.At(text.Place{File: r.tree.NameOf(name), Line: 1}, "")}}, Value: root.Values(name)})
	root.finish(name)
}

// mostWork is that of all inputs of one root together. Each also has the usual budget.
const mostWork = 3 * limit.Budget

// finish reads the inputs. Name is the file or the directory that a refusal is for.
func (r *root) finish(name string) {
	r.add(machine.Report{Findings: slices.Collect(maps.Keys(r.Notes))})
	var fresh []*input
	for i := range r.inputs {
		in := &r.inputs[i]
		r.used.Add(in.Text)
		in.options = r.optionsOf(in)
		if fingerprint := in.fingerprint(); !r.seen[fingerprint] && !r.Limits.Refused() {
			r.seen[fingerprint], fresh = true, append(fresh, in)
		}
	}
	r.readAll(fresh)
	if refusal := r.Limits.Refusal(); refusal != nil {
		r.refuse(name, *refusal)
		return
	}
	for _, in := range fresh {
		r.attribute(in.report, in.block)
		if in.block.IsSupposed {
			r.supposed = append(r.supposed, supposedReport{in.place(), *in.report})
		} else {
			r.add(*in.report)
		}
	}
}

// readAll gives each input its report, or refuses the root.
func (r *root) readAll(inputs []*input) {
	var spent atomic.Int64
	tree.InParallel(inputs, func(in *input, _ *bytes.Buffer) {
		if spent.Load() > mostWork {
			return
		}
		in.report, in.err = machine.Read(r.tree.Catalog, in.options, in.Input, r.tree.Boot)
		if in.err != nil {
			spent.Add(limit.Budget)
		} else {
			spent.Add(int64(in.report.Spent))
		}
	})
	if spent.Load() > mostWork {
		cause := fmt.Sprintf("the boot files and pools of this root take more work than the limit of %d million units", mostWork/1_000_000)
		r.Limits.Refuse(finding.Exceeded(inputs[0].place(), cause, "split it"))
	}
	for _, in := range inputs {
		if in.err != nil {
			r.Limits.Refuse(finding.Exceeded(in.place(), "what this block comes to is past a limit: "+in.err.Error(), ""))
		}
	}
}

// place returns that of the input's block.
func (in input) place() text.Place { return in.block.Path[len(in.block.Path)-1].At.Place() }

// attribute says of each finding which calls it came through, and puts each Node where the root asks for it.
func (r *root) attribute(report *machine.Report, b eval.Block) {
	outermost := b.Path[0].At.Place()
	r.nameCalls(report.Findings, b)
	for i := range report.Nodes {
		n := &report.Nodes[i]
		n.DropAnnotations()
		n.Findings = slices.Clone(n.Findings)
		r.nameCalls(n.Findings, b)
		for _, step := range b.Path {
			n.Through = append(n.Through, step.At.Place().File)
		}
		if len(b.Path) > 1 || !eval.IsConfig(n.Place.File) && n.Place.File != outermost.File {
			n.Shown = outermost
		}
	}
}

func (r *root) nameCalls(findings []finding.Finding, b eval.Block) {
	var addresses []string
	for _, step := range b.Path {
		addresses = append(addresses, step.Address)
	}
	outermost := b.Path[0].At.Place()
	through := fmt.Sprintf(" (through %s at %s", strings.Join(addresses, "."), outermost)
	if r.variant != "" {
		through += ", with " + r.variant
	}
	for i, f := range findings {
		if addresses[0] != "" {
			cause, remedy := f.Explain()
			findings[i].Field, findings[i].Cause, findings[i].Remedy = nil, cause+through+")", remedy
		}
	}
}

// fingerprint is the same for two inputs that give the same report, as the instances of a block often do.
func (in input) fingerprint() [sha256.Size]byte {
	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, in.IsDoubted, in.Text.String()) // A hash does not fail.
	_, _ = fmt.Fprintln(hash, in.options.Kubernetes, in.options.Role, in.options.AllowLabels, in.options.Vars)
	for _, step := range in.block.Path {
		_, _ = fmt.Fprintln(hash, step.At.Place())
	}
	var last text.Place
	for origin := range in.Text.Origins() {
		if place := origin.Place(); place != last {
			last = place
			_, _ = fmt.Fprintln(hash, place.File, place.Line)
		}
	}
	return [sha256.Size]byte(hash.Sum(nil))
}
