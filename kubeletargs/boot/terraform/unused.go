package terraform

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/kubeletargs/boot/terraform/internal/eval"
)

// noteUnused accounts for what the evaluated files say of labels or taints, and what has reached no boot file and no pool.
func (r *run) noteUnused() {
	for _, dir := range slices.Sorted(maps.Keys(r.reached)) {
		root := r.newRoot(dir)
		for _, f := range r.loader.Module(dir).Files {
			// A refusal has its own finding, and leaves open which strings reach a resource.
			if r.completed[dir] {
				r.noteMentions(f)
			}
			root.collectUnused(f, &r.used)
		}
		r.readAndMerge(root)
	}
}

func (r *run) noteMentions(f *eval.File) {
	if !r.tree.Catalog.Vocabulary.Holds(f.Content.String(), mention.Certain) {
		return
	}
	ledger := mention.NewLedger(r.tree.Catalog.Vocabulary, &limit.Meter{})
	for _, literal := range f.Strings() {
		ledger.Enter(literal)
		for open := range ledger.Open(literal) {
			if !r.used.Overlaps(open.At) && !open.Blob && !isName(literal) {
				open.UnreadReason = "with these values it reaches no resource"
				r.add(machine.Report{Findings: []finding.Finding{open.Note()}})
			}
		}
	}
}

// isName reports whether a string is one word, as the name of a key or of a file is.
func isName(literal text.Text) bool {
	return !strings.ContainsAny(literal.String(), " =:\n") && !strings.HasPrefix(literal.String(), "--")
}

// collectUnused has the literal entries of a file checked, as in a file of no known kind.
func (r *root) collectUnused(f *eval.File, used *text.Set) {
	for _, field := range r.Fields(f, isEntryName) {
		isUsed := func(s string) bool { return used.Overlaps(r.TextOf(s, field.Name)) }
		if texts := eval.Strings(field.Value); len(texts) > 0 && !slices.ContainsFunc(texts, isUsed) {
			r.collect(eval.Block{Path: []eval.Step{{At: field.Name}}, Value: cty.ObjectVal(map[string]cty.Value{field.Name.String(): field.Value})})
		}
	}
}
