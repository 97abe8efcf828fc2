package terraform

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/tree"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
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
	// objects has the Kubernetes objects of the inputs, once it is needed.
	objects tree.Index
}

// An input is a text that a block comes to.
type input struct {
	machine.Input
	block eval.Block
}

func (r *run) newRoot() *root { return &root{run: r, Evaluator: eval.New(r.loader)} }

func (r *run) readRoot(which eval.Root) {
	root := r.newRoot()
	if which.VarFile != "" {
		root.variant = r.tree.NameOf(which.VarFile)
	}
	which.Vars = r.tree.Options.Vars
	root.Evaluate(which, root.collect)
	maps.Copy(r.reached, root.Dirs)
	root.finish(cmp.Or(which.VarFile, which.Dir))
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
	options := r.tree.Options
	options.Tree = r
	var all machine.Report
	for _, in := range r.inputs {
		if r.Limits.Refused() {
			break
		}
		r.used.Add(in.Text)
		fingerprint := in.fingerprint()
		if r.seen[fingerprint] {
			continue
		}
		r.seen[fingerprint] = true
		report, err := machine.Read(r.tree.Catalog, options, in.Input, r.tree.Boot)
		if err != nil {
			r.Limits.Refuse(finding.Exceeded(in.place(), "what this block comes to is past a limit: "+err.Error(), ""))
			break
		}
		all.Spent += report.Spent
		if all.Spent > mostWork {
			r.Limits.Refuse(finding.Exceeded(in.place(), fmt.Sprintf("the boot files and pools of this root take more work than the limit of %d million units", mostWork/1_000_000), "split it"))
		}
		r.attribute(report, in.block)
		if in.block.IsSupposed {
			r.supposed = append(r.supposed, supposedReport{in.place(), *report})
		} else {
			all.Nodes, all.Findings = append(all.Nodes, report.Nodes...), append(all.Findings, report.Findings...)
		}
	}
	if refusal := r.Limits.Refusal(); refusal != nil {
		r.refuse(name, *refusal)
		return
	}
	r.add(all)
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
