package kubeletargs

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// Kubelet describes the kubelets that are to register some Nodes. The zero Kubelet stands for
// upstream's own, of each minor that it supports.
type Kubelet struct {
	// Minors are those that must all accept an entry. None, or the zero Minor, stands
	// for all of [version.Supported].
	Minors []version.Minor
	// AllowLabels has the meaning of [Invocation.AllowLabels].
	AllowLabels []string

	_ struct{} // Name the fields, so that more can be added.
}

// MayLabel reports whether the kubelets may set a label with this key. It does not
// judge the key's syntax. A kubelet may register any taint, and no annotation.
func (k Kubelet) MayLabel(key string) bool { return refusal(k.targets(), key) == "" }

// Split divides s into what the kubelets may register, and the rest: annotations and
// restricted labels. Something else must apply the rest, as package nodesync does. Split
// validates nothing, and its results share no memory with s.
func (k Kubelet) Split(s nodemeta.Spec) (registrable, rest nodemeta.Spec) {
	s.DeepCopyInto(&registrable)
	rest.Annotations, registrable.Annotations = registrable.Annotations, nil
	targets := k.targets()
	for key, value := range s.Labels {
		if refusal(targets, key) == "" {
			continue
		}
		if rest.Labels == nil {
			rest.Labels = map[string]string{}
		}
		rest.Labels[key] = value
		delete(registrable.Labels, key)
	}
	return registrable, rest
}

// Validate returns the faults that [nodemeta.Validate] finds in s, and each part of s
// that one of the kubelets could not register. It is meant for an admission webhook of
// an API that does not defer; one that does needs only nodemeta.Validate.
func (k Kubelet) Validate(s nodemeta.Spec, p *field.Path) field.ErrorList {
	const fix = "; " + kubelet.ApplyLater
	errs := nodemeta.Validate(s, p)
	targets := k.targets()
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		if cause := refusal(targets, key); cause != "" {
			errs = append(errs, field.Forbidden(p.Child("labels").Key(key), cause+fix))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.Annotations)) {
		errs = append(errs, field.Forbidden(p.Child("annotations").Key(key), kubelet.NoAnnotations+fix))
	}
	checkLength := func(name, word string) {
		if len(word) > kubelet.MaxWord {
			err := field.TooLong(p.Child(name), "", kubelet.MaxWord)
			err.Detail = kubelet.WordTooLong(len(word))
			errs = append(errs, err)
		}
	}
	checkLength("labels", "--"+syntax.LabelsFlag+"="+syntax.JoinLabels(s.Labels))
	checkLength("taints", "--"+syntax.TaintsFlag+"="+syntax.JoinTaints(slices.Concat(s.Taints, s.StartupTaints)...))
	return errs
}

// Validate is [Kubelet.Validate] for upstream's kubelets of the given minors.
func Validate(s nodemeta.Spec, p *field.Path, minors ...version.Minor) field.ErrorList {
	return Kubelet{Minors: minors}.Validate(s, p)
}

func (k Kubelet) targets() []kubelet.Target {
	minors := k.Minors
	if len(minors) == 0 || slices.Contains(minors, version.Minor{}) {
		minors = append(version.Supported(), minors...)
	}
	var targets []kubelet.Target
	for _, v := range minors {
		if v != (version.Minor{}) {
			targets = append(targets, kubelet.Target{Minor: v, AllowLabels: k.AllowLabels})
		}
	}
	return targets
}

// refusal says why the last of the kubelets that refuses a label does so, or returns "".
func refusal(targets []kubelet.Target, key string) string {
	for _, target := range slices.Backward(targets) {
		if !target.MayLabel(key) {
			return target.Restricted()
		}
	}
	return ""
}
