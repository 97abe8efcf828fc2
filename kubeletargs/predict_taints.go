package kubeletargs

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// cloudTaint is what a kubelet adds under --cloud-provider=external.
var cloudTaint = corev1.Taint{Key: keys.CloudTaint, Value: "true", Effect: corev1.TaintEffectNoSchedule}

// taintList is the taints of one flag or field. Each list replaces the one before.
type taintList struct {
	source  string
	entries []nodemeta.Entry
	// timeAdded is where an item has that field, or "".
	timeAdded string
}

// taints returns the list that stands after every layer and flag.
func (p *prediction) taints(fields []configField) []corev1.Taint {
	list := p.configTaints(fields)
	uses := 0
	for _, f := range p.flags {
		if f.name != taintsFlag {
			continue
		}
		reason := fmt.Sprintf("--%s hides the %s of the %s", taintsFlag, taintsField, list.source)
		if uses++; uses == 2 {
			reason = fmt.Sprintf("the second --%s replaces the first", taintsFlag)
		} else if uses > 2 {
			reason = fmt.Sprintf("each --%s replaces the one before it", taintsFlag)
		}
		p.dropTaints(list, reason)
		list = p.flagTaints(f.value)
	}

	if list.timeAdded != "" {
		p.fail(list.timeAdded, "a kubelet will not start with timeAdded in a taint; leave it out")
	}
	var taints []corev1.Taint
	for _, e := range list.entries {
		taints = append(taints, e.Taint())
	}
	for _, err := range nodemeta.Validate(nodemeta.Spec{Taints: taints}, nil) {
		// Validate forbids taints that Kubernetes manages, but a Node may have them.
		if err.Type != field.ErrorTypeForbidden {
			err.Detail += " (no Node joins with this taint)"
			p.refuse(list.source, err)
		}
	}
	return p.addOwnTaints(taints, list.source)
}

// addOwnTaints appends the taints that other flags make the kubelet add.
func (p *prediction) addOwnTaints(taints []corev1.Taint, source string) []corev1.Taint {
	has := func(own corev1.Taint) bool {
		return slices.ContainsFunc(taints, func(t corev1.Taint) bool { return t.MatchTaint(&own) })
	}
	if _, given := p.flags.last(schedulableFlag); given && !p.minor.Supports(version.RegisterSchedulableFlag) {
		p.fail("--"+schedulableFlag, "a %s kubelet will not start with this flag; use a startup taint", p.minor)
	}
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if p.flags.isOff(schedulableFlag) && !has(cordon) {
		taints = append(taints, cordon)
	}
	if p.flags.externalCloud() {
		if has(cloudTaint) {
			p.fail(source, "--%s=external adds %s as well, and the API server refuses a Node with a taint twice; leave it out", cloudProviderFlag, cloudTaint.Key)
		}
		taints = append(taints, cloudTaint)
	}
	return taints
}

func (p *prediction) dropTaints(list taintList, reason string) {
	for _, e := range list.entries {
		p.dropped = append(p.dropped, Loss{e, reason})
	}
}

// flagTaints parses one --register-with-taints. A fault here stops the kubelet
// even if a later flag would have replaced the list.
func (p *prediction) flagTaints(value string) taintList {
	list := taintList{source: "--" + taintsFlag}
	if value == "" {
		return list
	}
	likeKubectl := p.minor.Supports(version.KubectlTaintSyntax)
	seen := map[nodemeta.Key]bool{}
	for item := range strings.SplitSeq(value, ",") {
		text, removal := item, false
		if likeKubectl {
			text, removal = strings.CutSuffix(item, "-")
		}
		e, ok := kubeletTaint(text)
		e.Source = list.source
		switch {
		case !ok, likeKubectl && !removal && e.Key.Effect == "":
			p.fail(list.source, "a kubelet will not start with the item %.400q: %s", item, explainTaintItem(item))
		case removal:
			p.dropped = append(p.dropped, Loss{e, `the kubelet drops an item that ends in "-"`})
		case likeKubectl && seen[e.Key]:
			p.fail(list.source, "a kubelet will not start with %s given twice; keep one", e.Key)
		default:
			seen[e.Key] = true
			list.entries = append(list.entries, e)
		}
	}
	return list
}

// kubeletTaint accepts what a kubelet does: key=value:Effect, key:Effect or key.
func kubeletTaint(text string) (nodemeta.Entry, bool) {
	if !strings.Contains(text, ":") {
		return nodemeta.Entry{Key: nodemeta.Key{Kind: nodemeta.Taint, Name: text}}, len(validation.IsQualifiedName(text)) == 0
	}
	pair, effect, _ := strings.Cut(text, ":")
	key, value, _ := strings.Cut(pair, "=")
	t := corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
	return nodemeta.Entry{Key: nodemeta.TaintKey(t), Value: value}, len(nodemeta.Validate(nodemeta.Spec{StartupTaints: []corev1.Taint{t}}, nil)) == 0
}

func explainTaintItem(item string) string {
	switch {
	case strings.TrimSpace(item) == "":
		return "it is empty; drop the trailing comma, or the doubled one"
	case strings.ContainsAny(item, `"'`):
		return "literal quotes reach the kubelet, since no shell strips them; leave them out"
	}
	if _, err := nodemeta.ParseTaints(item); err != nil {
		return strings.ReplaceAll(err.Error(), "\n", "; ")
	}
	return "it holds white space; leave that out"
}
