package terraform

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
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

// A root is the reading of one root, with one set of values. Until it is merged it changes nothing
// of its run, so several can be read at once.
type root struct {
	*search
	*eval.Evaluator
	// path is the file or the directory that a refusal is for, and variant the name of its own file of values, or "".
	path, variant string
	inputs        []input
	// objects returns the index of the Kubernetes objects in the inputs.
	objects func() tree.Index
	// filled has the files that the inputs come from, and made the blocks of which Terraform makes an instance.
	filled map[string]bool
	made   map[text.Place]bool
}

// An input is a text that a block comes to.
type input struct {
	machine.Input
	block   eval.Block
	options machine.Options
	id      fingerprint
	// report is nil if another input gives the same.
	report *machine.Report
	err    error
}

func (r *run) newRoot(path string) *root {
	root := &root{search: r.search, Evaluator: eval.New(r.loader), path: path, filled: map[string]bool{}, made: map[text.Place]bool{}}
	root.objects = sync.OnceValue(root.index)
	return root
}

func (r *run) evaluate(which eval.Root) *root {
	root := r.newRoot(cmp.Or(which.VarFile, which.Dir))
	if which.VarFile != "" {
		root.variant = r.tree.NameOf(which.VarFile)
	}
	which.Vars = r.varsOf(which)
	root.Evaluate(which, root.collect)
	return root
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
	root := r.newRoot(name)
	root.collect(eval.Block{Path: []eval.Step{{At: text.At(text.Place{File: r.tree.NameOf(name), Line: 1}, "")}}, Value: root.Values(name)})
	r.readAndMerge(root)
}

// mostWork is that of all inputs of one root together. Each also has the usual budget.
const mostWork = 3 * limit.Budget

// readInputs gives a report to each input that is not among those seen, or refuses the root.
func (r *root) readInputs(seen map[fingerprint]bool) {
	var fresh []*input
	own := map[fingerprint]bool{}
	referred := r.fingerprintOfObjects()
	for i := range r.inputs {
		in := &r.inputs[i]
		in.options = r.optionsOf(in)
		in.id = in.fingerprint(referred)
		if !seen[in.id] && !own[in.id] && !r.Limits.Refused() {
			own[in.id] = true
			fresh = append(fresh, in)
		}
	}
	r.readAll(fresh)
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

// relateToCalls says of each finding which calls it came through, and puts each Node where the root asks for it.
func (r *root) relateToCalls(report *machine.Report, b eval.Block) {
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

// A fingerprint is the same for two inputs that give the same report, as the instances of a block often do.
type fingerprint [sha256.Size]byte

// fingerprintOfObjects is that of all inputs to which a pool may refer.
func (r *root) fingerprintOfObjects() fingerprint {
	hash := sha256.New()
	for _, in := range r.inputs {
		if r.tree.Catalog.MayDefine(in.Text.String()) {
			_, _ = fmt.Fprintln(hash, in.Text.String()) // A hash does not fail.
		}
	}
	return fingerprint(hash.Sum(nil))
}

// fingerprint includes that of the root's objects if the input is an object too, since it may refer to one.
func (in input) fingerprint(objects fingerprint) fingerprint {
	hash := sha256.New()
	if strings.Contains(in.Text.String(), "kind") {
		_, _ = hash.Write(objects[:]) // A hash does not fail.
	}
	_, _ = fmt.Fprintln(hash, in.IsDoubted, in.Doubts, in.Text.String())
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
	return fingerprint(hash.Sum(nil))
}
