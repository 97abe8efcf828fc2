package kubelet

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

// maxConfigTaints bounds the memory that writing a config takes. It is more than
// fit in the flag.
const maxConfigTaints = 10_000

// Written is an invocation with a plan in it.
type Written struct {
	Args []string
	// Config is nil if it has no file, and DropIns has only those that could be parsed.
	Config  []byte
	DropIns map[string][]byte
	// ConfigTaints are those that were written into one of these files.
	ConfigTaints []corev1.Taint
}

// Write returns the invocation with one --node-labels and one list of taints, so that
// no list hides another. An embedded layer is left to its launcher.
func (r *Reading) Write(p *Plan, v version.Minor) (Written, []finding.Finding) {
	var w Written
	var faults finding.List
	target, kept := r.taintLayer(p, v), r.clearing(p)
	if target != nil {
		faults.Add(CheckConfigTaints(target.place, p.Taints)...)
	}
	edits := map[*Layer]*document.Editor{}
	for _, l := range r.in.Layers {
		if l.file == nil {
			continue
		}
		edits[l] = l.file.Edit()
		if l.isEmpty() {
			edits[l].Set(nil, document.String(ConfigAPIVersion), "apiVersion")
			edits[l].Set(nil, document.String(ConfigKind), "kind")
		}
		if len(l.file.Holes) > 0 && !l.skipped() && len(p.Taints) > 0 {
			faults.Add(MayHoldTaints(l.file.Holes[0].Place()))
		}
	}
	for _, l := range r.lists {
		if f := l.field; f != nil && f.layer.file != nil && l != kept && (f.layer != target || l.ignored != "" || f.miscased()) {
			edits[f.layer].Set(f.Node, nil, f.Key.Value)
		}
	}
	if faults.Failed() {
		return w, faults.All()
	}
	for _, l := range r.in.Layers {
		if l.file == nil {
			continue
		}
		if l == target {
			w.ConfigTaints = taintsOf(p.Taints)
			edits[l].Set(nil, document.Taints(w.ConfigTaints), syntax.TaintsField)
		}
		data, err := edits[l].Bytes()
		faults.Add(edge.Findings(err)...)
		switch {
		case !l.isDropIn():
			w.Config = data
		case w.DropIns == nil:
			w.DropIns = map[string][]byte{l.dropIn[1:]: data}
		default:
			w.DropIns[l.dropIn[1:]] = data
		}
	}

	var labels, taints string
	if p.LabelList != "" {
		labels = "--" + syntax.LabelsFlag + "=" + p.LabelList
	}
	if target == nil && len(p.Taints) > 0 || kept != nil && kept.field == nil {
		taints = "--" + syntax.TaintsFlag + "=" + TaintList(p.Taints)
		faults.Add(CheckWord(taints)...)
	}
	w.Args = r.replaceFlags(labels, taints, v)
	return w, faults.All()
}

// MayHoldTaints returns the fault of a placeholder beside which no taints can be written.
func MayHoldTaints(place text.Place) finding.Finding {
	return finding.Refuse(place, "this placeholder may stand for a list of taints, which would hide ours or be hidden by it", "fill it in first")
}

// CheckWord returns a fault if a flag with its value is too long to pass to a kubelet.
func CheckWord(word string) []finding.Finding {
	if len(word) <= MaxWord {
		return nil
	}
	name, _, _ := syntax.CutFlag(word)
	return []finding.Finding{TooLong(text.Place{File: "--" + name}, len(word))}
}

// CheckConfigTaints returns a fault if there are too many taints to write into a file.
func CheckConfigTaints(file text.Place, taints []Entry) []finding.Finding {
	if len(taints) <= maxConfigTaints {
		return nil
	}
	return []finding.Finding{finding.Exceeded(file, fmt.Sprintf("%d taints are more than the limit of %d for %s", len(taints), maxConfigTaints, syntax.TaintsField), "use fewer")}
}

// TaintNodes returns taints as a list of objects. Placeholders stay in their fields.
func TaintNodes(taints []Entry) *yaml.Node { return document.Taints(taintsOf(taints)) }

func taintsOf(entries []Entry) []corev1.Taint {
	taints := make([]corev1.Taint, len(entries))
	for i, e := range entries {
		taints[i] = e.Taint()
	}
	return taints
}

// taintLayer returns the layer that takes the taints, or nil if the flag does.
func (r *Reading) taintLayer(p *Plan, v version.Minor) *Layer {
	// Whatever fills in a placeholder in the arguments may not look at the config.
	inFlag := func(e Entry) bool { return e.Unresolved && e.item != "" }
	if len(p.Taints) == 0 || !v.Supports(version.ConfigTaints) || slices.ContainsFunc(p.Taints, inFlag) {
		return nil
	}
	for _, l := range slices.Backward(r.in.Layers) {
		switch {
		case l.skipped():
		case l.file == nil, l.isDropIn() && !v.Supports(version.MergedDropIns):
			return nil
		default:
			return l
		}
	}
	return nil
}

// clearing returns the empty list that must stay, because it may clear the taints
// of a file that we cannot see.
func (r *Reading) clearing(p *Plan) *list {
	last := r.lastTaints()
	if len(p.Taints) == 0 && last != nil && last.isEmpty() && (last.field == nil || last.field.layer.isDropIn()) && len(r.unseen()) > 0 {
		return last
	}
	return nil
}

// replaceFlags returns the arguments with the two words in place of all uses of our
// flags, each where its first use was or else at the end. An empty word is left out.
func (r *Reading) replaceFlags(labels, taints string, v version.Minor) []string {
	var greedy []int
	out := make([]string, 0, len(r.in.Args)+2)
	write := func(word *string) {
		if *word != "" {
			out, *word = append(out, *word), ""
		}
	}
	for _, f := range r.flags {
		switch {
		case f.name == syntax.LabelsFlag:
			write(&labels)
			continue
		case f.name == syntax.TaintsFlag:
			write(&taints)
			continue
		case f.word.String() == "--": // No flag may follow it.
			write(&labels)
			write(&taints)
		}
		for _, word := range r.in.Args[f.start:f.end] {
			out = append(out, word.String())
		}
		if len(r.in.Layers) > 0 && f.isGreedy() {
			greedy = append(greedy, len(out)-1)
		}
	}
	write(&labels)
	write(&taints)
	// The kubelet's second parse must not miss a value, nor take our taints for one.
	for _, i := range greedy {
		if i+1 == len(out) || v.Supports(version.ConfigTaints) && strings.HasPrefix(out[i+1], "--"+syntax.TaintsFlag+"=") {
			out[i] += "=true"
		}
	}
	return out
}
