package hierarchy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/nodemeta"
)

// level is one place that may hold a source, and the rules for that source. Its
// keys lack the owner and the slash.
type level struct {
	kind, name  string
	object      client.Object
	annotations map[string]string
	// key is the annotation that holds the source.
	key string
	// copied is true if that annotation only repeats a level that is read by itself.
	copied bool
	// copies are other annotations of ours that belong here, and that this level does not read.
	copies []string
	// prefixes selects the labels that are the source of an infrastructure object.
	prefixes []string
	mayLock  bool
	// rendered is true for a level that goes into bootstrap templates.
	rendered bool
}

func objectLevel(kind string, obj client.Object, key string) level {
	return level{kind: kind, name: kind + "/" + obj.GetName(), object: obj, annotations: obj.GetAnnotations(), key: key}
}

// sharedLevels returns the two levels of a Cluster or a ClusterClass.
func sharedLevels(kind string, obj client.Object, key string) (all, workers level) {
	all = objectLevel(kind, obj, key)
	all.copies, all.mayLock, all.rendered = []string{workersKey}, true, true
	workers = all
	workers.name, workers.key = all.name+"/workers", workersKey
	return all, workers
}

func groupLevel(kind string, obj client.Object, key string) level {
	l := objectLevel(kind, obj, key)
	l.rendered = true
	return l
}

func controlPlaneLevel(obj client.Object) level {
	return groupLevel(kindOf(obj), obj, controlPlaneKey)
}

func poolLevel(p *clusterv1.MachinePool) level {
	return groupLevel("MachinePool", p, machinePoolKey)
}

func deploymentLevel(d *clusterv1.MachineDeployment) level {
	return groupLevel("MachineDeployment", d, machineDeploymentKey)
}

func setLevel(s *clusterv1.MachineSet) level {
	l := objectLevel("MachineSet", s, machineSetKey)
	l.copies = []string{machineDeploymentKey}
	return l
}

func machineLevel(m *clusterv1.Machine) level {
	l := objectLevel("Machine", m, machineKey)
	// A control plane gives its Machines the same annotations as their bootstrap configs.
	l.copies = []string{machineDeploymentKey, registeredKey}
	return l
}

func kindOf(obj client.Object) string {
	if _, ok := obj.(*controlplanev1.KubeadmControlPlane); ok {
		return "KubeadmControlPlane"
	}
	return obj.GetObjectKind().GroupVersionKind().Kind
}

// templateOf returns the annotations that an object gives to its Machines.
func templateOf(obj client.Object) map[string]string {
	switch obj := obj.(type) {
	case *clusterv1.MachineDeployment:
		return obj.Spec.Template.Annotations
	case *clusterv1.MachineSet:
		return obj.Spec.Template.Annotations
	case *clusterv1.MachinePool:
		return obj.Spec.Template.Annotations
	case *controlplanev1.KubeadmControlPlane:
		return obj.Spec.MachineTemplate.ObjectMeta.Annotations
	}
	return nil
}

func (l level) source(owner Domain) (nodemeta.Source, error) {
	s := nodemeta.Source{Name: l.name}
	if len(l.prefixes) > 0 {
		s.Spec = nodemeta.Spec{Labels: l.object.GetLabels()}.SelectLabels(l.prefixes...)
		return s, nil
	}
	errs := l.misplaced(owner)
	if text, ok := l.annotations[owner.annotation(l.key)]; ok && !l.copied {
		var err error
		s, err = nodemeta.Decode(l.name, []byte(text))
		errs = append(errs, err)
	}
	if s.Locked && !l.mayLock {
		errs = append(errs, l.forbid(field.NewPath("locked"), "only a Cluster or a ClusterClass may lock; drop the field, or move the entries there"))
	}
	if len(s.Spec.StartupTaints) > 0 && !l.rendered {
		errs = append(errs, l.forbid(field.NewPath("startupTaints"), "a kubelet gets them from its template, which does not see this level; move them to the MachineDeployment or the Cluster"))
	}
	return s, errors.Join(errs...)
}

// misplaced refuses annotations of ours that nothing would read, since a typing
// error in the key would otherwise remove the level's entries.
func (l level) misplaced(owner Domain) []error {
	if l.key == workersKey {
		return nil // The object's other level has looked.
	}
	known := append([]string{l.key}, l.copies...)
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(l.annotations)) {
		name, ours := strings.CutPrefix(key, owner.String()+"/")
		if ours && !slices.Contains(known, name) {
			errs = append(errs, l.forbid(field.NewPath("metadata", "annotations").Key(key),
				fmt.Sprintf("a %s has its source in %s; rename or delete this one", l.kind, owner.annotation(l.key))))
		}
	}
	return errs
}

func (l level) forbid(p *field.Path, detail string) error {
	return &nodemeta.Error{Source: l.name, Err: field.Forbidden(p, detail)}
}
