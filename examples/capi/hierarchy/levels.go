package hierarchy

import (
	"errors"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/nodemeta"
)

// Levels holds the objects that have a say about one Node, lowest precedence
// first. A nil level is one that does not apply, as a control plane has no
// MachineSet. Never leave out a level that could not be read: its entries would
// be removed from the Node.
type Levels struct {
	Cluster           *clusterv1.Cluster
	MachineDeployment *clusterv1.MachineDeployment
	MachineSet        *clusterv1.MachineSet
	// Infrastructure is the Machine's infrastructure object, with its kind set.
	// Only its labels under InfrastructurePrefixes count.
	Infrastructure         client.Object
	InfrastructurePrefixes []string
	Machine                *clusterv1.Machine
}

// Merge returns what the levels want. Each fault is a *nodemeta.Error, whose
// Source leads to the object through [Levels.Object].
func (l Levels) Merge() (*nodemeta.Merged, error) {
	if l.Cluster == nil {
		return nil, errors.New("the Cluster level is missing; without it, locks would not hold")
	}
	var sources []nodemeta.Source
	var errs []error
	for _, lv := range l.present() {
		s, err := lv.source()
		sources, errs = append(sources, s), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return nodemeta.Merge(sources...)
}

// Object returns the object behind the name of a source, or else the Cluster.
func (l Levels) Object(source string) client.Object {
	for _, lv := range l.present() {
		if lv.name() == source {
			return lv.object
		}
	}
	return l.Cluster
}

// Paused reports whether the Cluster is paused, or any level has Cluster API's
// paused annotation. A MachineDeployment's spec.paused does not count: it holds
// back rollouts, and Cluster API goes on propagating metadata under it.
func (l Levels) Paused() bool {
	for _, lv := range l.present() {
		if _, ok := lv.object.GetAnnotations()[clusterv1.PausedAnnotation]; ok {
			return true
		}
	}
	return l.Cluster != nil && ptr.Deref(l.Cluster.Spec.Paused, false)
}

func (l Levels) present() []level {
	var levels []level
	if l.Cluster != nil {
		levels = append(levels, level{kind: "Cluster", object: l.Cluster, annotation: ClusterAnnotation, mayLock: true, rendered: true})
	}
	if l.MachineDeployment != nil {
		levels = append(levels, level{kind: "MachineDeployment", object: l.MachineDeployment, annotation: MachineDeploymentAnnotation, rendered: true})
	}
	if l.MachineSet != nil {
		levels = append(levels, level{kind: "MachineSet", object: l.MachineSet, annotation: MachineSetAnnotation})
	}
	if l.Infrastructure != nil {
		kind := l.Infrastructure.GetObjectKind().GroupVersionKind().Kind
		levels = append(levels, level{kind: kind, object: l.Infrastructure, prefixes: l.InfrastructurePrefixes})
	}
	if l.Machine != nil {
		levels = append(levels, level{kind: "Machine", object: l.Machine, annotation: MachineAnnotation})
	}
	return levels
}
