package terraform

import (
	"bytes"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/tree"
	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/kubeletargs/boot/terraform/internal/eval"
)

// A run evaluates the roots that a search has found, and adds up what they come to.
type run struct {
	*search
	loader *eval.Loader
	result tree.Evaluated
	// reached has the directories that a root has evaluated, and completed those of a root that was not refused.
	reached, completed map[string]bool
	// seen has each input that has been read, and used has the bytes of the files that any input is made from.
	seen map[fingerprint]bool
	used text.Set
	// supposed has the reports on blocks of which some root makes no instance, and made the blocks of which one does.
	supposed []supposedReport
	made     map[text.Place]bool
}

type supposedReport struct {
	block text.Place
	machine.Report
}

// Finish evaluates each root, once by itself and once with each file of values that it does not load by itself.
func (s *search) Finish(mentioning []string) tree.Evaluated {
	r := &run{
		search: s, loader: eval.NewLoader(files{s.tree}), result: tree.Evaluated{Filled: map[string]bool{}},
		reached: map[string]bool{}, completed: map[string]bool{}, seen: map[fingerprint]bool{}, made: map[text.Place]bool{},
	}
	r.loader.MayMatter = s.mayMatter
	slices.Sort(s.tooLarge)
	for _, name := range s.tooLarge {
		r.refuse(name, limit.TooLarge(s.tree.NameOf(name)))
	}
	variants := r.variants()
	uncalled, called := s.roots(mentioning)
	var roots []eval.Root
	for _, dir := range uncalled {
		roots = append(roots, eval.Root{Dir: dir})
	}
	r.readRoots(roots)
	// One of these may call the next, so they take turns.
	for _, dir := range called {
		if !r.reached[dir] {
			r.readRoots([]eval.Root{{Dir: dir}})
		}
	}
	r.readRoots(slices.DeleteFunc(variants, func(v eval.Root) bool { return !s.values[v.VarFile] && !r.reached[v.Dir] }))
	slices.SortFunc(s.plans, func(a, b plan) int { return strings.Compare(a.path, b.path) })
	for _, p := range s.plans {
		r.readPlan(p)
	}
	for _, each := range r.supposed {
		if !r.made[each.block] {
			r.add(each.Report)
		}
	}
	r.noteUnused()
	return r.result
}

// readRoots reads roots on every processor, and merges them in order. While a batch is read, its roots share
// only the loader and the tree, which are safe for that, and parts of the run that nothing writes until the merge.
func (r *run) readRoots(roots []eval.Root) {
	// This bounds the memory of those that wait to be merged.
	const mostAtOnce = 128
	type job struct {
		eval.Root
		root *root
	}
	for batch := range slices.Chunk(roots, mostAtOnce) {
		var jobs []*job
		for _, which := range batch {
			jobs = append(jobs, &job{Root: which})
		}
		tree.InParallel(jobs, func(j *job, _ *bytes.Buffer) {
			j.root = r.evaluate(j.Root)
			j.root.readInputs(r.seen)
		})
		for _, j := range jobs {
			// An earlier root may have called it by a source that the search could not see.
			if j.VarFile != "" || !r.reached[j.Dir] {
				maps.Copy(r.reached, j.root.Dirs)
				r.merge(j.root)
			}
		}
	}
}

func (r *run) readAndMerge(root *root) {
	root.readInputs(r.seen)
	r.merge(root)
}

// merge adds what a root has come to.
func (r *run) merge(root *root) {
	maps.Copy(r.result.Filled, root.filled)
	maps.Copy(r.made, root.made)
	r.add(machine.Report{Findings: slices.Collect(maps.Keys(root.Notes))})
	for _, in := range root.inputs {
		r.used.Add(in.Text)
	}
	if refusal := root.Limits.Refusal(); refusal != nil {
		r.refuse(root.path, *refusal)
		return
	}
	maps.Copy(r.completed, root.Dirs)
	for _, in := range root.inputs {
		if in.report == nil || r.seen[in.id] {
			continue
		}
		r.seen[in.id] = true
		root.relateToCalls(in.report, in.block)
		if in.block.IsSupposed {
			r.supposed = append(r.supposed, supposedReport{in.place(), *in.report})
		} else {
			r.add(*in.report)
		}
	}
}

// files are those of a tree, less any state.
type files struct{ *tree.Tree }

func (f files) Text(name string) (text.Text, bool) {
	if isState(name) {
		return text.Text{}, false
	}
	return f.Tree.Text(name)
}

// variants returns a root for each file of values that Terraform must be told of. It belongs to the nearest
// directory above it that has one of its variables. A file that it loads by itself only marks its directory.
func (r *run) variants() (variants []eval.Root) {
	for _, name := range slices.Sorted(maps.Keys(r.values)) {
		dir, mayMatter := path.Dir(name), r.values[name]
		if eval.IsLoaded(path.Base(name)) && slices.ContainsFunc(r.tree.List(dir), eval.IsConfig) {
			r.addDirectory(dir, directory{mentions: mayMatter})
			continue
		}
		if owner, ok := r.ownerOf(name); ok {
			variants = append(variants, eval.Root{Dir: owner, VarFile: name})
		} else if mayMatter {
			r.readAlone(name)
		}
	}
	return variants
}

// ownerOf returns the directory of the root that a file of values is for.
func (r *run) ownerOf(values string) (dir string, ok bool) {
	for dir = values; dir != "."; {
		dir = path.Dir(dir)
		if !slices.ContainsFunc(r.tree.List(dir), eval.IsConfig) {
			continue
		}
		// Only a file that may matter is worth parsing its neighbours for.
		if !r.values[values] || eval.New(r.loader).Declares(dir, values) {
			return dir, true
		}
	}
	return "", false
}

func (r *run) add(report machine.Report) {
	all := &r.result.Report
	all.Nodes = append(all.Nodes, report.Nodes...)
	all.Findings = append(all.Findings, report.Findings...)
}

// refuse reports a limit that a file or a directory has passed.
func (r *run) refuse(name string, refusal finding.Finding) {
	if refusal.Place.File == "" {
		refusal.Place.File = r.tree.NameOf(name)
	}
	if r.named[name] {
		r.result.Errors = append(r.result.Errors, edge.Err(refusal))
		return
	}
	at := text.Place{File: refusal.Place.File, Line: max(1, refusal.Place.Line)}
	r.add(machine.Report{Findings: []finding.Finding{tree.NotRead(at, errors.New(refusal.Text()))}})
}
