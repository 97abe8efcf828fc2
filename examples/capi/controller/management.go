package controller

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
	"github.com/nodemark/nodemark/nodemeta"
)

// management reads the management cluster.
type management struct {
	cached, live client.Reader
	mapper       meta.RESTMapper
	infra        *infrastructure
	prefixes     []string
}

// levels reads all that has a say about the Machine's Node. After an error the
// result holds what was read so far, which may tell of a pause but must not be merged.
func (m *management) levels(ctx context.Context, machine *clusterv1.Machine) (hierarchy.Levels, error) {
	l := hierarchy.Levels{Machine: machine, InfrastructurePrefixes: m.prefixes}

	cluster := &clusterv1.Cluster{}
	if err := m.cached.Get(ctx, clusterOf(machine), cluster); err != nil {
		return l, fmt.Errorf("reading Cluster/%s: %w", machine.Spec.ClusterName, err)
	}
	l.Cluster = cluster

	set, deployment := &clusterv1.MachineSet{}, &clusterv1.MachineDeployment{}
	if found, err := m.owner(ctx, machine, "MachineSet", clusterv1.MachineSetNameLabel, set); err != nil {
		return l, err
	} else if found {
		l.MachineSet = set
		if found, err := m.owner(ctx, set, "MachineDeployment", clusterv1.MachineDeploymentNameLabel, deployment); err != nil {
			return l, err
		} else if found {
			l.MachineDeployment = deployment
		}
	}

	if len(m.prefixes) > 0 {
		ref := machine.Spec.InfrastructureRef
		infra, err := m.stub(machine.Namespace, ref)
		if err == nil {
			err = m.infra.read(ctx, infra)
		}
		if err != nil {
			return l, fmt.Errorf("reading %s/%s: %w", ref.Kind, ref.Name, err)
		}
		l.Infrastructure = infra
	}
	return l, nil
}

// owner reads the object that controls child, if that is of the given kind.
// Cluster API puts label on the children of that kind.
func (m *management) owner(ctx context.Context, child client.Object, kind, label string, into client.Object) (found bool, err error) {
	ref := metav1.GetControllerOfNoCopy(child)
	if ref == nil {
		// A restore from backup drops owner references until Cluster API adopts the
		// object again. Its levels have not gone.
		if name, ok := child.GetLabels()[label]; ok {
			return false, fmt.Errorf("%s has no owner, but its label %s names %s/%s; wait for its adoption, or delete the label", child.GetName(), label, kind, name)
		}
		return false, nil
	}
	if schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind() != clusterv1.GroupVersion.WithKind(kind).GroupKind() {
		return false, nil
	}
	if err := m.cached.Get(ctx, client.ObjectKey{Namespace: child.GetNamespace(), Name: ref.Name}, into); err != nil {
		return false, fmt.Errorf("reading %s/%s: %w", kind, ref.Name, err)
	}
	if into.GetUID() != ref.UID {
		return false, fmt.Errorf("%s/%s is not the owner of %s, but another object of that name", kind, ref.Name, child.GetName())
	}
	return true, nil
}

// registered returns the keys that the Machine's kubelet was given on behalf of
// the sources, as they were when its template was rendered.
func (m *management) registered(ctx context.Context, machine *clusterv1.Machine) ([]nodemeta.Key, error) {
	ref := machine.Spec.Bootstrap.ConfigRef
	if !ref.IsDefined() {
		return nil, nil
	}
	name := ref.Kind + "/" + ref.Name
	config, err := m.stub(machine.Namespace, ref)
	if err == nil {
		// It is needed once in a Node's life, which does not earn it a cache.
		err = m.live.Get(ctx, client.ObjectKeyFromObject(config), config)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	text, ok := config.Annotations[hierarchy.RegisteredAnnotation]
	if !ok {
		return nil, nil
	}
	source, err := nodemeta.Decode(name, []byte(text))
	if err != nil {
		return nil, err
	}
	merged, err := nodemeta.Merge(source)
	if err != nil {
		return nil, err
	}
	return merged.Keys(), nil
}

// stub returns an object to read a provider's metadata into. Any version will do for that.
func (m *management) stub(namespace string, ref clusterv1.ContractVersionedObjectReference) (*metav1.PartialObjectMetadata, error) {
	mapping, err := m.mapper.RESTMapping(ref.GroupKind())
	if err != nil {
		return nil, err
	}
	obj := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: ref.Name}}
	obj.SetGroupVersionKind(mapping.GroupVersionKind)
	return obj, nil
}

func clusterOf(machine *clusterv1.Machine) client.ObjectKey {
	return client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.ClusterName}
}
