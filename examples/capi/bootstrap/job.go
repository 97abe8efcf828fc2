package bootstrap

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
	"github.com/nodemark/nodemark/examples/capi/internal/rendering"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// job is the rendering of one group's sources, whatever the API version of its objects.
type job struct {
	Options
	want     *nodemeta.Merged
	minor    version.Minor
	deferred nodemeta.Spec
	warnings []nodemeta.Warning
}

// begin merges the sources. The release is the group's Kubernetes version, and
// where names its field.
func (o Options) begin(chain hierarchy.Chain, where, release string) (*job, error) {
	if err := o.Owner.Validate(); err != nil {
		return nil, err
	}
	minor, err := version.Parse(release)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", where, err)
	}
	chain.Owner = o.Owner
	want, err := chain.Merge()
	if err != nil {
		return nil, err
	}
	return &job{Options: o, want: want, minor: minor, warnings: chain.Unread()}, nil
}

func (j *job) render(base kubeadm.NodeRegistration, o kubeadm.Options) (kubeadm.NodeRegistration, error) {
	o.ClusterAPI = j.DeferOverflow
	result, err := kubeadm.Render(base, j.want, j.minor, o)
	if err != nil {
		return base, err
	}
	for _, w := range result.Warnings {
		if w.Code == kubeadm.LongArgument {
			return base, errors.New(w.Message)
		}
		if !slices.Contains(j.warnings, w) {
			j.warnings = append(j.warnings, w)
		}
	}
	j.deferred = result.Deferred
	return result.NodeRegistration, nil
}

// worker renders the registration of a group of workers, and gives the group its hints.
func (j *job) worker(base kubeadm.NodeRegistration, group client.Object) (kubeadm.NodeRegistration, error) {
	rendered, err := j.render(base, rendering.Gated(j.Owner))
	if err != nil {
		return base, err
	}
	source, err := kubeadm.Import("the base template", base)
	if err != nil {
		return base, err
	}
	return rendered, j.note(group, &source.Spec)
}

// controlPlane renders both registrations of a control plane.
//
// The first machine gets no gate. Cluster API finds a Node by its providerID, which
// a cloud controller manager sets, and that could not run on a gated Node.
func (j *job) controlPlane(first, later kubeadm.NodeRegistration, group client.Object) (_, _ kubeadm.NodeRegistration, err error) {
	gated, ungated := rendering.Gated(j.Owner), kubeadm.Options{}
	gated.ControlPlane, ungated.ControlPlane, ungated.Defer = true, true, true
	if first, err = j.render(first, ungated); err == nil {
		later, err = j.render(later, gated)
	}
	if err == nil {
		err = j.note(group, nil)
	}
	return first, later, err
}

func (j *job) note(group client.Object, base *nodemeta.Spec) error {
	annotations, err := rendering.Note(j.Owner, group.GetAnnotations(), j.want, base)
	if err != nil {
		return fmt.Errorf("%s: %w", group.GetName(), err)
	}
	group.SetAnnotations(annotations)
	return nil
}

// register adds the registered annotation to those that the Machines' bootstrap
// configs will have. The name is that of the base, which must not have it yet.
func (j *job) register(name string, annotations *map[string]string) error {
	if err := rendering.RefuseRendered(j.Owner, name, *annotations); err != nil {
		return err
	}
	text, err := rendering.Registered(j.want, j.deferred)
	result := map[string]string{j.Owner.RegisteredAnnotation(): text}
	maps.Copy(result, *annotations)
	*annotations = result
	return err
}
