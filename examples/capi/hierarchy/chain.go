package hierarchy

import (
	"errors"
	"fmt"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/nodemeta"
)

// UnreadSource is the warning about a source that stands where no level reads it.
const UnreadSource nodemeta.WarningCode = "UnreadSource"

// Chain holds every object that has a say about one Node. A Node belongs to at most
// one group: a ControlPlane, a MachinePool or a MachineDeployment.
//
// From the lowest precedence to the highest, the sources are those of the
// ClusterClass, the Cluster, the group's entry in the ClusterClass, the group (or
// its entry in the Cluster's topology), the MachineSet, the infrastructure object
// and the Machine.
//
// A nil level is one that does not apply, as a control plane has no MachineSet.
// Never leave out a level that could not be read: its entries would be removed
// from the Node.
type Chain struct {
	Owner        Domain
	ClusterClass *clusterv1.ClusterClass
	Cluster      *clusterv1.Cluster
	// ControlPlane is the object in the Cluster's controlPlaneRef, with its kind
	// set. It may be of any provider, since only its metadata is read.
	ControlPlane      client.Object
	MachinePool       *clusterv1.MachinePool
	MachineDeployment *clusterv1.MachineDeployment
	MachineSet        *clusterv1.MachineSet
	// Infrastructure is the Machine's infrastructure object, with its kind set.
	// Only its labels under InfrastructurePrefixes count.
	Infrastructure         client.Object
	InfrastructurePrefixes []string
	Machine                *clusterv1.Machine

	_ struct{}
}

// Merge returns what the levels want. Each fault is a *nodemeta.Error, whose
// Source leads to the object through [Chain.Object].
func (c Chain) Merge() (*nodemeta.Merged, error) {
	if c.Cluster == nil {
		return nil, errors.New("the Cluster level is missing; without it, locks would not hold")
	}
	levels, err := c.levels()
	var sources []nodemeta.Source
	errs := []error{err}
	for _, l := range levels {
		s, err := l.source(c.Owner)
		sources, errs = append(sources, s), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return merge(c.Owner, sources...)
}

// merge also refuses a source that wants the gate, which could then never be removed.
func merge(owner Domain, sources ...nodemeta.Source) (*nodemeta.Merged, error) {
	merged, err := nodemeta.Merge(sources...)
	if err != nil {
		return nil, err
	}
	gate := nodemeta.TaintKey(owner.Gate())
	for e := range merged.All() {
		if e.Key == gate {
			return nil, e.Forbid("this taint is the gate, which is added and removed for you; delete it here")
		}
	}
	return merged, nil
}

// Object returns the object behind the name of a source, or else the Cluster.
func (c Chain) Object(source string) client.Object {
	levels, _ := c.levels() // A level that is in doubt still has its object.
	for _, l := range levels {
		if l.name == source {
			return l.object
		}
	}
	return c.Cluster
}

// Group returns the control plane, the MachinePool or the MachineDeployment, or
// nil if the Node belongs to none.
func (c Chain) Group() client.Object {
	group, _ := c.group()
	return group.object
}

// PausedBy returns the kind and name of a paused level, or "" if there is none.
// A level is paused by Cluster API's paused annotation, and the Cluster also by
// spec.paused. A MachineDeployment's spec.paused does not count: it holds back
// rollouts, and Cluster API goes on propagating metadata under it.
func (c Chain) PausedBy() string {
	if c.Cluster != nil && ptr.Deref(c.Cluster.Spec.Paused, false) {
		return "Cluster/" + c.Cluster.Name
	}
	levels, _ := c.levels() // A pause holds whatever else is wrong.
	for _, l := range levels {
		if _, ok := l.object.GetAnnotations()[clusterv1.PausedAnnotation]; ok {
			return l.name
		}
	}
	return ""
}

// Unread returns a warning for a group's source that stands on its machine template
// or on something below it, and not on the group. Such a source looks like one of
// Cluster API's copies, and so has no effect.
func (c Chain) Unread() []nodemeta.Warning {
	group, ok := c.group()
	if !ok {
		group = deploymentLevel(&clusterv1.MachineDeployment{})
	} else if ownedByTopology(group.object) {
		return nil
	}
	key := c.Owner.annotation(group.key)
	own, hasOwn := group.annotations[key]
	warn := func(source string) []nodemeta.Warning {
		cause := key + " is not read on a Machine or a machine template"
		remedy := fmt.Sprintf("put it in the metadata of the %s itself, or rename it to %s", group.kind, c.Owner.MachineAnnotation())
		return []nodemeta.Warning{{Code: UnreadSource, Source: source, Cause: cause, Remedy: remedy, Message: source + ": " + cause + "; " + remedy}}
	}
	unlike := func(annotations map[string]string) bool {
		text, found := annotations[key]
		return found && (!hasOwn || text != own)
	}
	switch {
	case unlike(templateOf(group.object)):
		return warn(group.name)
	case c.Machine == nil || !unlike(c.Machine.Annotations):
		return nil
	case !ok:
		return warn("Machine/" + c.Machine.Name)
	case c.ControlPlane != nil || !hasOwn:
		// Only its Machines show what the template of any provider's control plane has.
		return warn(group.name)
	}
	return nil
}

// levels lists the levels that apply, lowest first.
func (c Chain) levels() (levels []level, err error) {
	shared := func(own, workers level) {
		if levels = append(levels, own); !c.onControlPlane() {
			levels = append(levels, workers)
		}
	}
	if c.ClusterClass != nil {
		shared(sharedLevels("ClusterClass", c.ClusterClass, clusterClassKey))
	}
	if c.Cluster != nil {
		shared(sharedLevels("Cluster", c.Cluster, clusterKey))
	}
	group, grouped := c.group()
	if grouped {
		var entries []level
		entries, err = c.entriesOf(group)
		// The topology controller copies one of the entries to the group, and drops
		// the other. We read both, so the copy has no say.
		group.copied = len(entries) > 0
		levels = append(append(levels, entries...), group)
	}
	if c.MachineSet != nil {
		levels = append(levels, setLevel(c.MachineSet))
	}
	if c.Infrastructure != nil {
		l := objectLevel(kindOf(c.Infrastructure), c.Infrastructure, "")
		l.annotations, l.prefixes = nil, c.InfrastructurePrefixes
		levels = append(levels, l)
	}
	if c.Machine != nil {
		// The copy of a group's source is harmless only if we read the original.
		l := machineLevel(c.Machine)
		if grouped {
			l.copies = append(l.copies, group.key)
		}
		levels = append(levels, l)
	}
	return levels, err
}

func (c Chain) group() (level, bool) {
	switch {
	case c.ControlPlane != nil:
		return controlPlaneLevel(c.ControlPlane), true
	case c.MachinePool != nil:
		return poolLevel(c.MachinePool), true
	case c.MachineDeployment != nil:
		return deploymentLevel(c.MachineDeployment), true
	}
	return level{}, false
}

func (c Chain) onControlPlane() bool {
	if c.Machine != nil {
		if _, ok := c.Machine.Labels[clusterv1.MachineControlPlaneLabel]; ok {
			return true
		}
	}
	return c.ControlPlane != nil
}
