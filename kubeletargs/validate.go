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

// Validate returns the faults that [nodemeta.Validate] finds in s, and each part
// of s that the kubelet of one of the minors could not register. No minors means
// all that are known. It is meant for an admission webhook of an API that does
// not defer; one that does needs only nodemeta.Validate.
func Validate(s nodemeta.Spec, p *field.Path, minors ...version.Minor) field.ErrorList {
	if len(minors) == 0 {
		minors = version.Known()
	}
	for _, v := range minors {
		if err := v.Err(); err != nil {
			return field.ErrorList{field.InternalError(p, err)}
		}
	}
	const fix = "; " + kubelet.ApplyLater
	errs := nodemeta.Validate(s, p)
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		for _, v := range slices.Backward(minors) {
			if target := (kubelet.Target{Minor: v}); !target.MayLabel(key) {
				errs = append(errs, field.Forbidden(p.Child("labels").Key(key), target.Restricted()+fix))
				break
			}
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
