package nodeadm

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher/eks"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// route decides how the plan reaches the Node. An entry that comes only from the NodeConfigs
// before and after the edited ones is not copied unless it must be, so that it can still be
// changed where it is.
func (r *reading) route(plan *kubelet.Plan) (*writer, []finding.Finding) {
	around := r.surroundings(plan)
	w := &writer{flags: eks.Rewriter{Minor: r.request.Minor, Templated: r.request.Templated, InPlace: len(r.reader.Open) > 0}}
	roles := kubelet.Roles(r.launch.Words, r.request.Templated)
	firstLabels, firstTaints := slices.Index(roles, kubelet.LabelsWord), slices.Index(roles, kubelet.TaintsWord)
	w.flags.TaintsFirst = len(plan.Taints) > 0 && firstTaints >= 0 && (firstLabels < 0 || firstTaints < firstLabels)

	var list []string
	for _, label := range withoutRepeats(plan.LabelEntries()) {
		if item := label.Item(); !around.labels[item] || around.named[label.Key] {
			list = append(list, item)
		}
	}
	if len(list) > 0 {
		w.flags.Labels = []string{"--" + syntax.LabelsFlag + "=" + strings.Join(list, ",")}
	}

	taints := withoutRepeats(plan.Taints)
	if around.gives(taints) && !r.mayDropRegistered() {
		return w, nil
	}
	if len(r.reader.Open) > 0 {
		return nil, []finding.Finding{kubelet.MayHoldTaints(r.reader.Open[0].Place())}
	}
	configIsRead := r.request.Minor.Supports(version.ConfigTaints) && !r.launch.ConfigUnread
	if plan.BaseRoute.Flag || around.replacesConfig || len(taints) > 0 && (around.cleared || !configIsRead) {
		// Without the empty list, the next edit would take what it clears for hidden, and bring it back.
		if around.cleared && len(taints) > 0 {
			w.flags.Taints = []string{"--" + syntax.TaintsFlag + "="}
		}
		word := "--" + syntax.TaintsFlag + "=" + kubelet.TaintList(taints)
		w.flags.Taints = append(w.flags.Taints, word)
		return w, kubelet.CheckWord(word)
	}
	for _, taint := range taints {
		if taint.Key.Effect == "" {
			return nil, []finding.Finding{finding.Refuse(taint.Place, "this placeholder stands for whole taints, so no other can be listed beside it",
				"fill it in first, or move it into --"+syntax.TaintsFlag)}
		}
	}
	own := r.own.Configs
	w.taints = asWritten(own, kubelet.TaintNodes(taints))
	return w, kubelet.CheckConfigTaints(own[len(own)-1].File.Whole(), taints)
}

// mayDropRegistered reports whether taints that seem hidden, and are dropped for that, may be
// registered once the template is filled in.
func (r *reading) mayDropRegistered() bool {
	if !r.request.KeepRegistered || len(r.reader.Open) == 0 {
		return false
	}
	meant, _ := kubelet.Read(r.merge(r.own.Configs).Invocation).Meant() // The plan has reported any fault.
	return slices.ContainsFunc(meant, func(e kubelet.Entry) bool { return e.Key.Kind == nodemeta.Taint })
}

// surroundings is how the NodeConfigs that are not edited bear on those that are.
type surroundings struct {
	// labels and taints have the items that they give the Node by themselves.
	labels, taints map[string]bool
	// named has the keys that a source or an edited NodeConfig names.
	named map[nodemeta.Key]bool
	// ownRoute is where the taints of the edited NodeConfigs stand.
	ownRoute kubelet.Route
	// cleared says that the edited ones clear one of their taints on purpose.
	cleared bool
	// replacesConfig says that a later one has a list of taints in its config.
	replacesConfig bool
}

func (r *reading) surroundings(plan *kubelet.Plan) surroundings {
	if len(r.before)+len(r.after) == 0 {
		return surroundings{ownRoute: plan.BaseRoute}
	}
	others := kubelet.Read(r.merge(r.withOthers(nil)).Invocation)
	outcome := others.Outcome(r.request.Target())
	launch := r.merge(r.own.Configs)
	own := kubelet.Read(launch.Invocation)
	s := surroundings{
		labels: itemSet(outcome.Labels), taints: itemSet(outcome.Taints), named: map[nodemeta.Key]bool{}, ownRoute: own.TaintRoute(),
		cleared:        clearsSome(launch.Words, kubelet.Read(r.launch.Invocation), others),
		replacesConfig: kubelet.Read(r.merge(r.after).Invocation).TaintRoute().Config,
	}
	meant, _ := own.Meant() // The plan has reported any fault.
	for _, entry := range meant {
		s.named[entry.Key] = true
	}
	registered, _ := r.request.Merged.WithoutSyncOnly()
	for _, key := range registered.Keys() {
		s.named[key] = true
	}
	// A --config-dir of the edited ones hides what the others have in their configs.
	if r.launch.ConfigUnread && !others.TaintRoute().Flag {
		s.taints = nil
	}
	return s
}

// gives reports whether the Node gets exactly these taints if the edited NodeConfigs have none.
func (s surroundings) gives(taints []kubelet.Entry) bool {
	isNamed := func(entry kubelet.Entry) bool { return s.named[entry.Key] }
	// An explicit empty flag stays, since it may clear a NodeConfig that we cannot see.
	keepsEmpty := len(taints) == 0 && s.ownRoute.Empty && s.ownRoute.Flag
	return !s.cleared && !keepsEmpty && maps.Equal(itemSet(taints), s.taints) && !slices.ContainsFunc(taints, isNamed)
}

// clearsSome reports whether the edited NodeConfigs clear a taint of the others on purpose.
// The empty flag of an earlier edit counts, even if the flag after it lists the taint again.
func clearsSome(own []text.Text, all, others *kubelet.Reading) bool {
	marked := slices.Contains(kubelet.Strings(own), "--"+syntax.TaintsFlag+"=")
	meant, _ := all.Meant()
	kept := map[nodemeta.Key]bool{}
	for _, e := range meant {
		kept[e.Key] = true
	}
	theirs, _ := others.Meant()
	return slices.ContainsFunc(theirs, func(e kubelet.Entry) bool { return e.Key.Kind == nodemeta.Taint && (marked || !kept[e.Key]) })
}

// asWritten returns the user's own spelling of a list that only moves to the last NodeConfig.
func asWritten(own []*Config, list *yaml.Node) *yaml.Node {
	var written []*yaml.Node
	for _, c := range own {
		if n := document.Get(c.Kubelet, syntax.TaintsField); n != nil {
			written = append(written, document.Plain(n))
		}
	}
	var same func(a, b *yaml.Node) bool
	same = func(a, b *yaml.Node) bool {
		return a.Kind == b.Kind && a.Value == b.Value && document.IsString(a) == document.IsString(b) && slices.EqualFunc(a.Content, b.Content, same)
	}
	if len(written) == 1 && same(written[0], list) {
		return written[0]
	}
	return list
}

// withoutRepeats drops repeats. A plan has a placeholder twice if an earlier edit copied it
// from a NodeConfig that still has it.
func withoutRepeats(entries []kubelet.Entry) []kubelet.Entry {
	if !slices.ContainsFunc(entries, kubelet.Entry.Opaque) {
		return entries
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(entries), func(e kubelet.Entry) bool {
		repeated := seen[e.Item()]
		if e.Opaque() {
			seen[e.Item()] = true
		}
		return repeated
	})
}

func itemSet(entries []kubelet.Entry) map[string]bool {
	set := make(map[string]bool, len(entries))
	for _, e := range entries {
		set[e.Item()] = true
	}
	return set
}
