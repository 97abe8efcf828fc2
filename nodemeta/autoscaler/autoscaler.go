// Package autoscaler tells the Cluster Autoscaler what the nodes of an empty
// group will look like, so that it can scale the group up from zero.
//
// The hints describe a node once it is ready. So they have every label of the
// Merged, deferred ones too, and its taints, but not its startup taints: a pod
// would have to tolerate those to cause a scale-up. What a provider cannot hold
// is an error. An empty set gives no hint.
package autoscaler

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/fault"
	"github.com/nodemark/nodemark/internal/flagtext"
	"github.com/nodemark/nodemark/nodemeta"
)

// AWSTags returns the tags for an Auto Scaling group. AWS allows 50 tags in all,
// names of 128 characters, and so one effect for each taint key.
func AWSTags(m *nodemeta.Merged) (map[string]string, error) {
	return tagRules{provider: "AWS", maxName: 128, name: func(k nodemeta.Key) string {
		return "k8s.io/cluster-autoscaler/node-template/" + k.Kind.String() + "/" + k.Name
	}}.tags(m)
}

// AzureTags returns the tags for a virtual machine scale set. Azure allows 50
// tags in all and one effect for each taint key, and ignores the case of names.
func AzureTags(m *nodemeta.Merged) (map[string]string, error) {
	escape := strings.NewReplacer("_", "~2", "/", "_")
	return tagRules{provider: "Azure", maxName: 512, ignoresCase: true, name: func(k nodemeta.Key) string {
		return "k8s.io_cluster-autoscaler_node-template_" + k.Kind.String() + "_" + escape.Replace(k.Name)
	}}.tags(m)
}

// GCEEnvVars returns the node_labels and node_taints parts of AUTOSCALER_ENV_VARS
// in an instance template's kube-env. Join any other parts on with a semicolon.
// It holds one effect for each taint key.
func GCEEnvVars(m *nodemeta.Merged) (string, error) {
	if err := errors.Join(m.Err(), checkOneEffect("GCE", hinted(m))); err != nil {
		return "", err
	}
	var parts []string
	labels, taints := lists(m)
	if labels != "" {
		parts = append(parts, "node_labels="+labels)
	}
	if taints != "" {
		parts = append(parts, "node_taints="+taints)
	}
	return strings.Join(parts, ";"), nil
}

// The keys that [ClusterAPIAnnotations] may return. A caller that updates an
// object should delete those that it does not get back.
const (
	ClusterAPILabels = "capacity.cluster-autoscaler.kubernetes.io/labels"
	ClusterAPITaints = "capacity.cluster-autoscaler.kubernetes.io/taints"
)

// ClusterAPIAnnotations returns the annotations for a MachineDeployment or MachineSet.
func ClusterAPIAnnotations(m *nodemeta.Merged) (map[string]string, error) {
	if err := m.Err(); err != nil {
		return nil, err
	}
	annotations := map[string]string{}
	labels, taints := lists(m)
	if labels != "" {
		annotations[ClusterAPILabels] = labels
	}
	if taints != "" {
		annotations[ClusterAPITaints] = taints
	}
	if errs := nodemeta.Validate(nodemeta.Spec{Annotations: annotations}, nil); len(errs) > 0 {
		return nil, fmt.Errorf("the hints do not fit in an object's annotations; use fewer labels and taints: %w", errs[0])
	}
	return annotations, nil
}

func lists(m *nodemeta.Merged) (labels, taints string) {
	spec := m.Spec()
	return flagtext.Labels(spec.Labels), flagtext.Taints(spec.Taints...)
}

// hinted returns the entries that the autoscaler should know of.
func hinted(m *nodemeta.Merged) []nodemeta.Entry {
	return slices.DeleteFunc(slices.Collect(m.All()), func(e nodemeta.Entry) bool { return e.Startup || e.Key.Kind == nodemeta.Annotation })
}

func checkOneEffect(provider string, sorted []nodemeta.Entry) error {
	var faults fault.List
	for i := 1; i < len(sorted); i++ {
		if e, before := sorted[i], sorted[i-1]; e.Key.Kind == before.Key.Kind && e.Key.Name == before.Key.Name {
			faults.Add(e.Forbid(fmt.Sprintf("the autoscaler's hints for %s hold one effect for each key, and %s has %s; drop one, or give it another key", provider, before.Origin(), before.Key)))
		}
	}
	return faults.Err()
}
