package hierarchy

import (
	"errors"
	"maps"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Check returns the faults of the sources that an object adds or changes, for an
// admission webhook. The object is one of Cluster API's v1beta2 types, or else a
// control plane. The old object is nil for a new one.
//
// It judges each source alone. So it does not see a lock that another object
// holds, and a fault that is already stored blocks no other change.
func Check(owner Domain, old, obj client.Object) error {
	before := map[string]map[string]string{}
	if old != nil {
		for _, l := range placesIn(owner, old) {
			before[l.name] = l.annotations
		}
	}
	var errs []error
	for _, l := range placesIn(owner, obj) {
		l.annotations = maps.Clone(l.annotations)
		maps.DeleteFunc(l.annotations, func(key, text string) bool {
			was, ok := before[l.name][key]
			return ok && was == text
		})
		source, err := l.source(owner)
		if err == nil {
			_, err = merge(owner, source)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// placesIn lists every place in one object where a source may stand.
func placesIn(owner Domain, obj client.Object) []level {
	shared := func(kind, key string, entries []entry) []level {
		all, workers := sharedLevels(kind, obj, key)
		places := []level{all, workers}
		for _, e := range entries {
			places = append(places, e.level)
		}
		return places
	}
	withTemplate := func(own level, copies ...string) []level {
		template := level{
			kind: "machine template", name: own.name + "/template", object: obj,
			annotations: templateOf(obj), key: machineKey, copies: copies,
		}
		// A template may repeat its group's source, as it does under a ClusterClass.
		if key := owner.annotation(own.key); own.rendered && template.annotations[key] == own.annotations[key] {
			template.copies = append(template.copies, own.key)
		}
		return []level{own, template}
	}
	switch obj := obj.(type) {
	case *clusterv1.ClusterClass:
		return shared("ClusterClass", clusterClassKey, classEntries(obj))
	case *clusterv1.Cluster:
		return shared("Cluster", clusterKey, topologyEntries(obj))
	case *clusterv1.MachinePool:
		return withTemplate(poolLevel(obj))
	case *clusterv1.MachineDeployment:
		return withTemplate(deploymentLevel(obj))
	case *clusterv1.MachineSet:
		return withTemplate(setLevel(obj), machineDeploymentKey)
	case *clusterv1.Machine:
		l := machineLevel(obj)
		l.copies = append(l.copies, controlPlaneKey, machinePoolKey)
		return []level{l}
	default:
		return withTemplate(controlPlaneLevel(obj), registeredKey)
	}
}
