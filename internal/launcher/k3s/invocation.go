package k3s

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// taintsInConfig has the minors on which k3s parses each node-taint item as one taint, and
// gives them to the kubelet in its config. Before, it joins them into --register-with-taints.
var taintsInConfig = launcher.Since("1.32")

// cellID identifies an item of a list.
type cellID struct {
	list  *list
	index int
}

// cell is an item that names labels or taints.
type cell struct {
	cellID
	kind nodemeta.Kind
	// value is a comma list. In a kubelet-arg, prefix has the flag's name before it.
	prefix string
	value  text.Text
}

func (c cell) isArg() bool { return c.list.name == argKey }

// mark returns the "+" or "-" by which a kubelet-arg goes after or before the flag
// that k3s would pass, and not in its place.
func (c cell) mark() string {
	name := strings.TrimSuffix(c.prefix, "=")
	return name[len(strings.TrimRight(name, "+-")):]
}

// otherArg is an item of kubelet-arg that names neither labels nor taints.
type otherArg struct {
	cellID
	flag  string
	value text.Text
}

func (a otherArg) word() text.Text {
	var word text.Builder
	word.WriteAt(a.list.items[a.index], "--"+a.flag+"=")
	word.Write(a.value)
	return word.Text()
}

// cells returns the items of a list that name labels or taints, and the other
// flags that it gives the kubelet.
func (l *list) cells() (cells []cell, others []otherArg) {
	if l.name != argKey {
		cells = make([]cell, 0, len(l.items))
	}
	for i, item := range l.items {
		c := cell{cellID: cellID{l, i}, kind: nodemeta.Label, value: item}
		switch l.name {
		case taintKey:
			c.kind = nodemeta.Taint
		case argKey:
			name, value, hasValue := item.Cut("=")
			c.prefix, c.value = name.String()+"=", value
			if !hasValue {
				c.value = text.At(item.Place(), "true")
			}
			flag := strings.TrimRight(strings.TrimPrefix(name.String(), "--"), "+-")
			if known, _, _ := syntax.CutFlag(flag); known == syntax.TaintsFlag {
				c.kind = nodemeta.Taint
			} else if known != syntax.LabelsFlag {
				if item.Len() > 0 {
					others = append(others, otherArg{c.cellID, flag, c.value})
				}
				continue
			}
		}
		cells = append(cells, c)
	}
	return cells, others
}

// flag returns the word that gives a kubelet the entries of cells of one kind.
func flag(cells ...cell) text.Text {
	values := make([]text.Text, 0, len(cells))
	for _, c := range cells {
		if c.value.Len() > 0 || len(cells) == 1 {
			values = append(values, c.value)
		}
	}
	if cells[0].kind == nodemeta.Label {
		return syntax.Flag(syntax.LabelsFlag, text.Join(values, ","))
	}
	return syntax.Flag(syntax.TaintsFlag, text.Join(values, ","))
}

// Launch is what k3s of one minor does with a config.
type Launch struct {
	// Invocation has node-label last. k3s sets those labels again through the API,
	// so they reach the Node and win, whatever a kubelet-arg says.
	Invocation kubelet.Invocation
	// Findings has the faults that stop k3s or its kubelet, and the warnings.
	Findings []finding.Finding

	// all has every cell. Those in live reach the Node, and a later one wins.
	all, live []cell
	// late says that a kubelet-arg takes the place of the labels flag of k3s.
	late bool
	// swallowed is the result of [Config.swallowed].
	swallowed map[cellID]cellID
}

// Launch works out the kubelet's invocation. The layers are the files that its
// --config and --config-dir name, if the caller has them.
func (c *Config) Launch(v version.Minor, layers ...*kubelet.Layer) *Launch {
	l := &Launch{Invocation: kubelet.Invocation{Templated: c.Templated, Layers: layers}, swallowed: c.swallowed(v)}
	in := &l.Invocation
	if c.cloud.named.Len() > 0 {
		in.Args = append(in.Args, c.cloud.named)
	}
	var findings finding.List
	if c.agentless.Len() > 0 {
		findings.Add(finding.Fault(c.agentless.Place(), agentlessCause, agentlessRemedy))
	}
	var labels, taints, argLabels, firstTaints, argTaints, empty []cell
	for _, each := range c.lists {
		cells, others := each.cells()
		l.all = append(l.all, cells...)
		if each.hidden != "" {
			l.hide(each.hidden, each.cleared, cells)
			continue
		}
		l.pass(others)
		if each.name == labelKey {
			labels = slices.Grow(labels, len(cells))
		}
		findings.Add(each.faults...)
		findings.Add(l.checkEmptyArgs(each)...)
		for _, item := range cells {
			switch {
			case !c.malformed(item) || len(each.faults) > 0:
			case item.kind == nodemeta.Taint && item.value.Len() == 0:
				empty = append(empty, item)
			default:
				findings.Add(malformedItem(item, v))
			}
			switch {
			case l.swallowed[item.cellID].list != nil:
				l.hide(swallowedReason, false, []cell{item})
			case item.value.Len() == 0 && !item.isArg():
			case each.name == labelKey:
				labels = append(labels, item)
			case each.name == taintKey:
				taints = append(taints, item)
			case item.kind == nodemeta.Label:
				argLabels = append(argLabels, item)
			case item.mark() == "-":
				firstTaints = append(firstTaints, item)
			default:
				argTaints = append(argTaints, item)
			}
		}
	}

	l.late = len(argLabels) > 0 && argLabels[0].mark() == ""
	if l.late && len(labels) > 0 {
		findings.Add(finding.Warn(finding.LateLabels, argLabels[0].value.Place(),
			"this kubelet-arg replaces the flag that k3s makes of node-label, so the Node gets those labels only after it has registered", "move these labels into node-label"))
	}
	l.live = slices.Concat(argLabels, labels)
	for _, item := range argLabels {
		in.Args = append(in.Args, flag(item))
	}
	if len(labels) > 0 {
		in.Args = append(in.Args, flag(labels...))
	}

	inConfig := taintsInConfig.Has(v)
	slices.Reverse(firstTaints)
	flags := slices.Concat(firstTaints, argTaints)
	for _, item := range flags {
		in.Args = append(in.Args, flag(item))
	}
	// Older releases join the items, and a kubelet takes an empty list but no empty item.
	isJoined := len(argTaints) == 0 && len(taints)+len(empty) > 1
	for _, item := range empty {
		findings.Add(emptyTaint(item, inConfig || isJoined))
	}
	switch route := kubelet.Read(kubelet.Invocation{Layers: layers}).TaintRoute(); {
	case len(argTaints) > 0, len(flags) > 0 && (inConfig || len(taints) == 0):
		last := flags[len(flags)-1]
		l.hide(fmt.Sprintf("the kubelet-arg at %s replaces node-taint", last.value.Place()), last.value.Len() == 0, taints)
		l.live = append(l.live, last)
	case inConfig && route.Config:
		l.hide("the kubelet's own config replaces node-taint", route.Empty, taints)
	case len(taints) > 0:
		l.live, in.Args = append(l.live, taints...), append(in.Args, flag(taints...))
	}
	l.Findings = findings.All()
	return l
}

// pass gives the kubelet those of its other flags that k3s passes on.
func (l *Launch) pass(others []otherArg) {
	in := &l.Invocation
	for _, arg := range others {
		by, isSwallowed := l.swallowed[arg.cellID]
		if !isSwallowed {
			in.Args = append(in.Args, arg.word())
		} else if by.namesConfig() {
			// The flag itself was the last to be passed.
			in.Args[len(in.Args)-1] = syntax.Flag(strings.TrimPrefix(by.item(), "--"), arg.list.items[arg.index])
		}
	}
}

func (l *Launch) hide(reason string, cleared bool, cells []cell) {
	for _, c := range cells {
		l.Invocation.Hidden = append(l.Invocation.Hidden, kubelet.Hidden{Word: flag(c), Reason: reason, Cleared: cleared})
	}
}

// malformed reports whether an item of node-label or node-taint is not one entry.
func (c *Config) malformed(item cell) bool {
	return !item.isArg() && (item.value.Len() == 0 || strings.Contains(c.shape(item), ","))
}

// shape returns the value of a cell with only the punctuation that is certain.
func (c *Config) shape(item cell) string {
	if c.Templated {
		return placeholder.Mask(item.value.String())
	}
	return item.value.String()
}

// checkEmptyArgs returns a fault if a list of kubelet-arg has an empty item that k3s passes on.
func (l *Launch) checkEmptyArgs(args *list) []finding.Finding {
	if args.name != argKey || len(args.faults) > 0 {
		return nil
	}
	for i, item := range args.items {
		if item.Len() == 0 && l.swallowed[cellID{args, i}].list == nil {
			const cause = "an item of " + argKey + ` is empty, and no kubelet starts with the "--=true" that k3s makes of it`
			return []finding.Finding{finding.Fault(cmp.Or(item.Place(), args.place), cause, "drop it, or write []")}
		}
	}
	return nil
}

// emptyTaint says what becomes of an empty item of node-taint.
func emptyTaint(item cell, isFatal bool) finding.Finding {
	const cause = "an item of " + taintKey + " is empty, and newer releases of k3s will not start with it"
	f := finding.Warn(finding.MalformedItem, item.value.Place(), cause, "drop it, or write []")
	if isFatal {
		f.Severity, f.Cause = finding.Error, "an item of "+taintKey+" is empty, and k3s will not start with it"
	}
	return f
}

// malformedItem says what becomes of such an item. A kubelet takes both kinds, but
// k3s itself reads each item as one entry.
func malformedItem(item cell, v version.Minor) finding.Finding {
	what, fix := "holds a comma list", "give each entry an item of its own"
	if item.value.Len() == 0 {
		what, fix = "is empty", "drop it, or write []"
	}
	f := finding.Warn(finding.MalformedItem, item.value.Place(), fmt.Sprintf("an item of %s %s, and ", item.list.name, what), fix)
	switch {
	case item.kind == nodemeta.Label:
		f.Cause += "k3s takes it for one invalid label when it updates the Node"
	case !taintsInConfig.Has(v):
		f.Cause += "newer releases of k3s will not start with it"
	default:
		f.Severity, f.Cause = finding.Error, f.Cause+"k3s will not start with it"
	}
	return f
}
