package terraform

import (
	"crypto/sha256"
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
	// reached has the directories that have been evaluated.
	reached map[string]bool
	// seen has each input that has been read, as [input.fingerprint] gives it, and used their bytes.
	seen map[[sha256.Size]byte]bool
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
		reached: map[string]bool{}, seen: map[[sha256.Size]byte]bool{}, made: map[text.Place]bool{},
	}
	slices.Sort(s.tooLarge)
	for _, name := range s.tooLarge {
		r.refuse(name, limit.TooLarge(s.tree.NameOf(name)))
	}
	variants := r.variants()
	dirs := slices.Concat(s.roots(mentioning))
	r.loader.Preload(dirs)
	for _, dir := range dirs {
		if !r.reached[dir] {
			r.readRoot(eval.Root{Dir: dir})
		}
	}
	for _, variant := range variants {
		if s.values[variant.VarFile] || r.reached[variant.Dir] {
			r.readRoot(variant)
		}
	}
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
	all.Nodes, all.Findings = append(all.Nodes, report.Nodes...), append(all.Findings, report.Findings...)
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
