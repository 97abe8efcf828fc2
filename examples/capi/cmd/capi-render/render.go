package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
	"github.com/nodemark/nodemark/examples/capi/internal/rendering"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// configMetadata has, for each kind that can be rendered, the path to the metadata
// that Cluster API gives to a Machine's KubeadmConfig.
var configMetadata = map[string][]string{
	"KubeadmConfig":               {},
	"KubeadmConfigTemplate":       {"spec", "template"},
	"KubeadmControlPlane":         {"spec", "machineTemplate"},
	"KubeadmControlPlaneTemplate": {"spec", "template", "spec", "machineTemplate"},
}

// renderer does for a manifest what package bootstrap does for typed objects.
type renderer struct {
	manifest
	owner         hierarchy.Domain
	fallback      version.Minor
	readinessGate bool

	// rendered has each template that is done.
	rendered map[*object]rendered
	warnings []string
}

// rendered is a template's text from before, and the group that it was rendered for.
type rendered struct {
	original, group string
}

func (r *renderer) render() error {
	// First what the webhook would refuse, in every object and not only in those that are rendered.
	var errs []error
	for _, o := range r.objects {
		if typed := o.typed(); typed != nil {
			for _, fault := range nodemeta.Errors(hierarchy.Check(r.owner, nil, typed)) {
				errs = append(errs, fmt.Errorf("%s: %w", o.place, fault))
			}
		}
	}
	if len(errs) > 0 {
		return errors.Join(errs...)
	}
	r.rendered = map[*object]rendered{}
	for _, o := range r.objects {
		groups, err := r.groupsOf(o)
		for _, g := range groups {
			err = errors.Join(err, r.renderGroup(g))
		}
		if err != nil {
			return err
		}
		for _, patch := range o.replacingPatches() {
			r.warnf(o, "the patch %s can replace what is rendered, including the gate; make it add single items instead", patch)
		}
	}
	if len(r.rendered) == 0 {
		r.warnings = append(r.warnings, "the manifest has no kubeadm template that a control plane, a MachineDeployment, a MachinePool or a ClusterClass uses, so it is unchanged")
	}
	return nil
}

func (r *renderer) renderGroup(g group) error {
	g.chain.Owner = r.owner
	want, err := g.chain.Merge()
	if err != nil {
		return fmt.Errorf("%s: %w", g.holder.place, err)
	}
	kind := field(g.template, "kind")
	if _, ok := configMetadata[kind]; !ok {
		r.warnf(g.holder, "%s is not bootstrapped by kubeadm, so its Nodes register with no gate, and get their metadata from the controller alone", g.chain.Group().GetName())
		return nil
	}
	template, err := r.find(g.holder, kind, field(g.template, "name"))
	if err != nil {
		return err
	}
	minor, err := version.Parse(g.version)
	if err != nil {
		if minor = r.fallback; minor.Err() != nil {
			return g.holder.errorf("its Kubernetes version is %q; give one with -kubernetes", g.version)
		}
	}
	base, err := r.renderTemplate(template, g, want, minor)
	if err != nil {
		return err
	}
	// The controller writes the hints of the groups that are made from a class.
	if g.holder.kind != "ClusterClass" {
		annotations, err := rendering.Note(r.owner, annotationsOf(g.holder.root), want, base)
		if err == nil {
			err = g.holder.annotate(annotations)
		}
		if err != nil {
			return g.holder.errorf("%w", err)
		}
	}
	if !r.readinessGate || g.gates == nil {
		return nil
	}
	return g.holder.edit(func(root *yaml.Node, e *document.Editor) { r.addGate(root, e, g.gates) })
}

// renderTemplate returns what the original template gives to a worker.
func (r *renderer) renderTemplate(template *object, g group, want *nodemeta.Merged, minor version.Minor) (base *nodemeta.Spec, err error) {
	path := configMetadata[template.kind]
	annotations := annotationsOf(template.root, path...)
	if err := rendering.RefuseRendered(r.owner, template.String(), annotations); err != nil {
		return nil, err
	}
	name, current := g.chain.Group().GetName(), template.text
	earlier, shared := r.rendered[template]
	if shared {
		template.text = earlier.original
	}
	original := template.text
	r.rendered[template] = rendered{original, name}

	options := rendering.Gated(r.owner)
	// Cluster API stores a v1beta1 object as v1beta2, so the limits of that hold for both.
	options.ClusterAPI, options.UngatedInit = true, true
	edited, result, err := kubeadm.Edit([]byte(original), want, minor, options)
	if err != nil {
		return nil, template.errorf("counting its first line as 1: %w", err)
	}
	for _, w := range result.Warnings {
		r.warnf(template, "%s", w.Message)
	}
	template.text = string(edited)
	annotations[r.owner.RegisteredAnnotation()], err = rendering.Registered(want, result.Deferred)
	if err == nil {
		err = template.annotate(annotations, path...)
	}
	if err == nil && shared && template.text != current {
		err = template.errorf("%s and %s share it, and their sources differ; give each a template of its own", earlier.group, name)
	}
	if err != nil || g.chain.ControlPlane != nil {
		return nil, err
	}

	// With no sources and no gate, the result of an edit is the base.
	nothing, _ := nodemeta.Merge()
	if _, result, err = kubeadm.Edit([]byte(original), nothing, minor, kubeadm.Options{}); err != nil {
		return nil, template.errorf("counting its first line as 1: %w", err)
	}
	source, err := kubeadm.Import(template.String(), result.NodeRegistration)
	return &source.Spec, err
}

func (r *renderer) addGate(root *yaml.Node, e *document.Editor, path []string) {
	condition, list := r.owner.ReadyCondition(), root
	for _, step := range path {
		if i, err := strconv.Atoi(step); err == nil {
			list = document.Items(list)[i]
		} else {
			list = document.Get(list, step)
		}
	}
	gate, gates := document.Mapping("conditionType", condition), document.Items(list)
	switch {
	case len(gates) == 0:
		e.Set(root, document.Sequence(gate), path...)
	case !slices.ContainsFunc(gates, func(n *yaml.Node) bool { return field(n, "conditionType") == condition }):
		e.Set(list, gate, strconv.Itoa(len(gates)))
	}
}

func (r *renderer) warnf(o *object, format string, args ...any) {
	r.warnings = append(r.warnings, o.String()+": "+fmt.Sprintf(format, args...))
}
