package kubelet

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// The taints that other flags make a kubelet add.
var (
	cloudTaint  = Entry{Key: nodemeta.Key{Kind: nodemeta.Taint, Name: keys.CloudTaint, Effect: corev1.TaintEffectNoSchedule}, Value: "true"}
	cordonTaint = Entry{Key: nodemeta.Key{Kind: nodemeta.Taint, Name: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}}
)

// kubelet is the state of one kubelet that goes through a reading.
type kubelet struct {
	*Reading
	Target
	Outcome
	faults finding.List
	// overruled has the entries that it takes as they are, without judging them.
	overruled *Overruled
}

func (k *kubelet) fail(place text.Place, message, fix string) {
	k.faults.Add(finding.Fault(place, message, fix))
}

func (k *kubelet) register() {
	for _, l := range k.lists {
		if l.ignored != "" {
			k.lose(l, l.entries, l.ignored)
		}
	}
	k.labels()
	k.taints()
	k.keepTrueLosses()
	k.noteOpenWords()
	k.Unseen, k.Faults, k.target = k.unseen(), k.faults.All(), k.Target
	if k.TaintRoute().Config && slices.ContainsFunc(k.Unseen, func(u Unseen) bool { return u.Flag == ConfigDirFlag }) {
		for _, e := range k.Taints {
			k.Replaceable = append(k.Replaceable, e.Key)
		}
	}
}

// lose notes that a list does not supply its entries. Another list still may.
func (k *kubelet) lose(from *list, entries []Entry, reason string) {
	for _, e := range entries {
		if e.Key.Name != "" {
			k.Lost = append(k.Lost, Loss{Entry: e, Reason: reason, Cleared: from.cleared})
		}
	}
}

// replace is lose for a list of a config that a later one replaces.
func (k *kubelet) replace(from, by *list, reason string) {
	before := len(k.Lost)
	k.lose(from, from.entries, reason)
	for i := before; i < len(k.Lost); i++ {
		k.Lost[i].ReplacedAt = by.place
	}
}

// alter notes that the kubelet may not read an entry as it was meant.
func (k *kubelet) alter(e Entry, reason string) {
	k.Lost = append(k.Lost, Loss{Entry: e, Reason: reason, altered: true})
}

func (k *kubelet) keepTrueLosses() {
	if len(k.Lost) == 0 {
		return
	}
	has := map[nodemeta.Key]string{}
	for _, e := range slices.Concat(k.Labels, k.Taints, k.Own) {
		has[e.Key] = e.Value
	}
	lost := k.Lost[:0]
	for _, l := range k.Lost {
		if value, ok := has[l.Key]; !ok || value != l.Value {
			l.Overridden = ok
			lost = append(lost, l)
		}
	}
	k.Lost = lost
}

// noteOpenWords notes each placeholder that may stand for more flags or fields.
func (k *kubelet) noteOpenWords() {
	note := func(place text.Place, message string) {
		k.Doubts = append(k.Doubts, finding.Finding{Code: finding.Unresolved, Severity: finding.Note, Place: place, Cause: message})
	}
	for _, f := range k.flags {
		switch {
		case !k.in.Templated:
		case f.kind() == 0 && k.unresolved(f.word.String()+f.value.String()) && f.isOpen():
			note(f.word.Place(), "an argument of the kubelet is a placeholder, which may stand for more labels or taints")
		case (f.name == CloudProviderFlag || f.name == registerNodeFlag || f.name == schedulableFlag) && k.unresolved(f.value.String()):
			note(f.word.Place(), "the value of --"+f.name+" is a placeholder, and bears on how the Node registers")
		}
	}
	for _, l := range k.in.Layers {
		if l.file != nil && !l.skipped() && len(l.file.Holes) > 0 {
			note(l.file.Holes[0].Place(), "a line of the kubelet's config is a placeholder, which may stand for more taints")
		}
	}
}

// labels adds up the uses of --node-labels. The kubelet's own parser would bring
// cobra and pflag into every importer's binary, so only FuzzLabelsFlag uses it, to
// hold this to it.
func (k *kubelet) labels() {
	var index map[string]int
	for _, l := range k.lists {
		if l.kind != nodemeta.Label || l.ignored != "" {
			continue
		}
		if index == nil {
			index = make(map[string]int, len(l.entries))
		}
		k.Labels = slices.Grow(k.Labels, len(l.entries))
		for _, e := range l.entries {
			switch i, repeated := index[e.Key.Name]; {
			case e.item == "":
			case repeated && !e.Opaque():
				k.lose(l, k.Labels[i:i+1], fmt.Sprintf("the later %s replaces it", e.shown()))
				k.Labels[i] = e
			default:
				index[e.Key.Name], k.Labels = len(k.Labels), append(k.Labels, e)
			}
		}
	}
	refusal := "the kubelet runs, but the API server refuses its Node"
	if k.Minor.Supports(version.LabelSyntaxCheck) {
		refusal = "the kubelet will not start"
	}
	for _, e := range k.Labels {
		if k.faults.Full() {
			return
		}
		if k.overruled.Has(e) {
			continue
		}
		if !e.Opaque() && !k.MayLabel(e.Key.Name) {
			k.faults.Add(e.fault(field.Forbidden(field.NewPath("labels").Key(e.Key.Name), k.Restricted()+"; leave it out, and "+ApplyLater)))
		}
		for _, err := range e.validate() {
			// Validate forbids the keys of nodesync, but a Node may have them.
			if err.Type == field.ErrorTypeForbidden {
				continue
			}
			if strings.ContainsAny(e.item, `"'`) {
				err.Detail = literalQuotes
			}
			err.Detail = refusal + ": " + err.Detail
			k.faults.Add(e.fault(err))
		}
	}
}

const literalQuotes = "literal quotes reach the kubelet, since no shell strips them; leave them out"

// taintList is the taints that a kubelet takes from one list.
type taintList struct {
	from    *list
	entries []Entry
}

// taints finds the list that stands after every layer and flag.
func (k *kubelet) taints() {
	standing, uses := k.configTaints(), 0
	for _, l := range k.lists {
		if l.kind != nodemeta.Taint || l.field != nil || l.ignored != "" {
			continue
		}
		switch uses++; {
		case uses > 2:
			k.lose(standing.from, standing.entries, "each --"+syntax.TaintsFlag+" replaces the one before it")
		case uses == 2:
			k.lose(standing.from, standing.entries, "the second --"+syntax.TaintsFlag+" replaces the first")
		case standing.from != nil:
			k.lose(standing.from, standing.entries, fmt.Sprintf("--%s hides the %s at %s", syntax.TaintsFlag, syntax.TaintsField, standing.from.place))
		}
		standing = k.flagTaints(l)
	}
	k.Taints = standing.entries

	seen := map[nodemeta.Key]int{}
	for i, e := range k.Taints {
		if k.faults.Full() {
			return
		}
		if k.overruled.Has(e) {
			continue
		}
		if f := standing.from.field; f != nil && !document.IsNull(f.taints[i].timeAdded) {
			k.fail(e.Place, "a kubelet will not start with timeAdded in a taint", "leave it out")
		}
		path := field.NewPath("taints").Index(i)
		errs := e.ValidateTaint(path)
		if first, repeated := seen[e.Key]; repeated && !e.Opaque() {
			errs = append(errs, e.Duplicate(path, fmt.Sprintf("taints[%d] has the same key and effect", first)))
		} else {
			seen[e.Key] = i
		}
		for _, err := range errs {
			err.Detail = "no Node joins with this taint: " + err.Detail
			k.faults.Add(e.fault(err))
		}
	}

	if _, listed := seen[cordonTaint.Key]; !listed {
		if f, _ := k.flags.last(schedulableFlag); f.isOff() {
			k.Own = append(k.Own, cordonTaint)
		}
	}
	switch i, listed := seen[cloudTaint.Key]; {
	case !k.flags.externalCloud():
	case !listed:
		k.Own = append(k.Own, cloudTaint)
	case k.CloudInDoubt:
	case k.Windows:
		k.Doubts = append(k.Doubts, finding.Warn(finding.OverwrittenKey, k.Taints[i].Place, doubledCloudTaint, "some Windows kubelets do not add it, so keep it only for those"))
	default:
		k.fail(k.Taints[i].Place, doubledCloudTaint, "leave it out")
	}
}

const doubledCloudTaint = "--" + CloudProviderFlag + "=external adds " + keys.CloudTaint + " as well, and the API server refuses a Node with a taint twice"

// flagTaints parses one --register-with-taints. A fault here stops the kubelet
// even if a later flag would have replaced the list.
func (k *kubelet) flagTaints(l *list) taintList {
	likeKubectl := k.Minor.Supports(version.KubectlTaintSyntax)
	parsed, seen := taintList{from: l}, map[nodemeta.Key]bool{}
	for _, written := range l.entries {
		if k.faults.Full() {
			break
		}
		e, removal := written, likeKubectl && strings.HasSuffix(written.item, "-")
		if removal {
			e = NewEntry(nodemeta.Taint, text.At(e.Place, strings.TrimSuffix(e.item, "-")), e.Unresolved)
		}
		switch {
		case k.overruled.Has(e) && !removal:
			parsed.entries = append(parsed.entries, e)
		case written.isForeign() && !removal:
			k.fail(e.Place, fmt.Sprintf("a kubelet will not start with the item %q: %s", written.shown(), foreignItem), "")
		case !e.parses() || likeKubectl && !removal && e.Key.Effect == "" && !e.Unresolved:
			k.fail(e.Place, fmt.Sprintf("a kubelet will not start with the item %q: %s", firstWord(strings.TrimSpace(written.item)), written.explain()), "")
		case removal:
			k.alter(e, `the kubelet drops an item that ends in "-"`)
		case likeKubectl && seen[e.Key] && !e.Opaque():
			k.fail(e.Place, fmt.Sprintf("a kubelet will not start with %s given twice", e.Key), "keep one")
		default:
			seen[e.Key], parsed.entries = true, append(parsed.entries, e)
		}
	}
	return parsed
}

// parses reports whether a kubelet accepts a taint's item: key=value:Effect,
// key:Effect or key, with no white space.
func (e Entry) parses() bool {
	switch {
	case e.Opaque():
		return true
	case !strings.Contains(e.item, ":"):
		return len(validation.IsQualifiedName(e.item)) == 0
	}
	return !hasSpace(e.item) && len(e.validate()) == 0
}

// explain says why a kubelet does not accept a taint's item, and the way out.
func (e Entry) explain() string {
	switch {
	case strings.TrimSpace(e.item) == "":
		return "it is empty; drop the trailing comma, or the doubled one"
	case hasSpace(e.item):
		return "it holds white space; leave that out, and separate taints with commas"
	case strings.ContainsAny(e.item, `"'`):
		return literalQuotes
	}
	item := e.item
	if e.Unresolved {
		item = e.judged().Item()
	}
	_, err := nodemeta.ParseTaints(item)
	return strings.ReplaceAll(fmt.Sprint(err), "\n", "; ")
}
