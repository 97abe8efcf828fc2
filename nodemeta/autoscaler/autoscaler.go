// Package autoscaler tells the Cluster Autoscaler what the nodes of an empty
// group will look like, so that it can scale the group up from zero.
//
// The hints describe a node once it is ready. So they have every label of the
// Merged, deferred ones too, and its taints, but not its startup taints: a pod
// would have to tolerate those to cause a scale-up. For the same reason they lack
// the well-known taints that another controller removes after boot, wherever a
// source lists them. What a provider cannot hold is an error.
package autoscaler

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// AWSTags returns the tags for an Auto Scaling group. AWS allows 50 tags in all,
// names of 128 characters, and so one effect for each taint key.
func AWSTags(want nodemeta.Wanted) (map[string]string, error) {
	return tagRules{provider: "AWS", maxName: 128, name: func(k nodemeta.Key) string {
		return "k8s.io/cluster-autoscaler/node-template/" + k.Kind.String() + "/" + k.Name
	}}.tags(want)
}

// AzureTags returns the tags for a virtual machine scale set. Azure allows 50
// tags in all and one effect for each taint key, and ignores the case of names.
func AzureTags(want nodemeta.Wanted) (map[string]string, error) {
	escape := strings.NewReplacer("_", "~2", "/", "_")
	return tagRules{provider: "Azure", maxName: 512, ignoresCase: true, name: func(k nodemeta.Key) string {
		return "k8s.io_cluster-autoscaler_node-template_" + k.Kind.String() + "_" + escape.Replace(k.Name)
	}}.tags(want)
}

// GCEEnvVars returns the node_labels and node_taints parts of AUTOSCALER_ENV_VARS
// in an instance template's kube-env. Join any other parts on with a semicolon.
// It holds one effect for each taint key.
//
// Both parts are there even if they are empty. For a missing one the autoscaler
// would read the kubelet's own list from kube-env, startup taints included.
func GCEEnvVars(want nodemeta.Wanted) (string, error) {
	m, err := edge.Merged(want)
	if err != nil {
		return "", err
	}
	var faults finding.List
	entries := hinted(m)
	if checkOneEffect(&faults, "GCE", entries); faults.Failed() {
		return "", edge.Err(faults.All()...)
	}
	labels, taints := lists(entries)
	return "node_labels=" + labels + ";node_taints=" + taints, nil
}

// The keys that [ClusterAPIAnnotations] may return. A caller that updates an
// object should delete those that it does not get back.
const (
	ClusterAPILabels = "capacity.cluster-autoscaler.kubernetes.io/labels"
	ClusterAPITaints = "capacity.cluster-autoscaler.kubernetes.io/taints"
)

// ClusterAPIAnnotations returns the annotations for a MachineDeployment or MachineSet.
func ClusterAPIAnnotations(want nodemeta.Wanted) (map[string]string, error) {
	m, err := edge.Merged(want)
	if err != nil {
		return nil, err
	}
	annotations := map[string]string{}
	labels, taints := lists(hinted(m))
	if labels != "" {
		annotations[ClusterAPILabels] = labels
	}
	if taints != "" {
		annotations[ClusterAPITaints] = taints
	}
	if errs := nodemeta.Validate(nodemeta.Spec{Annotations: annotations}, nil); len(errs) > 0 {
		errs[0].Detail = "the hints do not fit in an object's annotations; use fewer labels and taints"
		return nil, edge.Err(finding.FieldFault(text.Place{}, errs[0]))
	}
	return annotations, nil
}

// hinted returns the entries that the autoscaler should know of, sorted by key.
func hinted(m *nodemeta.Merged) []nodemeta.Entry {
	return slices.DeleteFunc(slices.Collect(m.All()), func(e nodemeta.Entry) bool {
		return e.Startup || e.Key.Kind == nodemeta.Annotation || e.Key.Kind == nodemeta.Taint && keys.BootTaint(e.Key.Name)
	})
}

func lists(entries []nodemeta.Entry) (labels, taints string) {
	values, list := map[string]string{}, []corev1.Taint(nil)
	for _, e := range entries {
		if e.Key.Kind == nodemeta.Label {
			values[e.Key.Name] = e.Value
		} else {
			list = append(list, e.Taint())
		}
	}
	return syntax.JoinLabels(values), syntax.JoinTaints(list...)
}

func checkOneEffect(faults *finding.List, provider string, sorted []nodemeta.Entry) {
	for i := 1; i < len(sorted); i++ {
		if e, before := sorted[i], sorted[i-1]; e.Key.Kind == before.Key.Kind && e.Key.Name == before.Key.Name {
			forbid(faults, e, "the autoscaler's hints for %s hold one effect for each key, and %s has %s; drop one, or give it another key", provider, before.Origin(), before.Key)
		}
	}
}

func forbid(faults *finding.List, e nodemeta.Entry, format string, args ...any) {
	faults.Add(edge.Findings(e.Forbid(fmt.Sprintf(format, args...)))...)
}

// maxTags is the limit of both AWS and Azure for one resource.
const maxTags = 50

// tagRules describes a cloud that takes one tag for each entry.
type tagRules struct {
	provider    string
	name        func(nodemeta.Key) string
	maxName     int
	ignoresCase bool
}

func (r tagRules) tags(want nodemeta.Wanted) (map[string]string, error) {
	m, err := edge.Merged(want)
	if err != nil {
		return nil, err
	}
	var faults finding.List
	entries := hinted(m)
	checkOneEffect(&faults, r.provider, entries)
	if len(entries) > maxTags {
		faults.Add(finding.Fault(text.Place{}, fmt.Sprintf("%d labels and taints need as many tags, and %s allows %d on a group", len(entries), r.provider, maxTags), "hint only those that pods select"))
	}
	tags, folded := map[string]string{}, map[string]nodemeta.Entry{}
	for _, e := range entries {
		name := r.name(e.Key)
		if over := len(name) - r.maxName; over > 0 {
			forbid(&faults, e, "%s allows %d characters in a tag's name; shorten the key by %d", r.provider, r.maxName, over)
		}
		if twin, ok := folded[strings.ToLower(name)]; ok && r.ignoresCase && twin.Key.Name != e.Key.Name {
			forbid(&faults, e, "%s ignores the case of a tag's name, and %s has %s; rename one", r.provider, twin.Origin(), twin.Key)
		}
		folded[strings.ToLower(name)], tags[name] = e, e.Value
		if e.Key.Kind == nodemeta.Taint {
			tags[name] += ":" + string(e.Key.Effect)
		}
	}
	if faults.Failed() {
		return nil, edge.Err(faults.All()...)
	}
	return tags, nil
}
