package nodemeta

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/internal/syntax"
)

var effects = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}

const (
	effectList  = "NoSchedule, PreferNoSchedule or NoExecute"
	removalHint = `a trailing "-" is kubectl's way to delete a taint; list it under remove instead`
)

// Validate returns every fault of s, in a stable order, with paths under p,
// which may be nil. A Spec without faults can be merged, and an API server
// accepts it on a Node.
//
// Beyond the API server's rules, it refuses timeAdded, an annotation that is
// not UTF-8, the keys of nodesync's record and seal, and in Taints a taint that
// Kubernetes adds and removes by itself. Whether a kubelet may carry s is a
// question for kubeletargs.Validate.
func Validate(s Spec, p *field.Path) field.ErrorList {
	errs := validateMap(Label, s.Labels, p)
	errs = append(errs, validateMap(Annotation, s.Annotations, p)...)
	if err := validateAnnotationSize(annotationSize(s.Annotations), p); err != nil {
		errs = append(errs, err)
	}
	if len(s.Taints)+len(s.StartupTaints) > 0 {
		seen := map[Key]*field.Path{}
		errs = append(errs, validateTaints(s.Taints, false, p.Child(section(Taint, false)), seen)...)
		errs = append(errs, validateTaints(s.StartupTaints, true, p.Child(section(Taint, true)), seen)...)
	}
	return errs
}

func validateMap(kind Kind, m map[string]string, p *field.Path) field.ErrorList {
	var doubtful []string
	for key, value := range m {
		if !plainPair(kind, key, value) {
			doubtful = append(doubtful, key)
		}
	}
	slices.Sort(doubtful)
	var errs field.ErrorList
	for _, key := range doubtful {
		errs = append(errs, validatePair(kind, key, m[key], keyPath(p.Child(section(kind, false)), key))...)
	}
	return errs
}

// plainPair reports whether validatePair would certainly find nothing.
func plainPair(kind Kind, key, value string) bool {
	if kind == Label {
		return plainKey(key) && plainValue(value) && !strings.HasSuffix(key, keys.SealSuffix)
	}
	return plainKey(key) && utf8.ValidString(value) && !strings.HasSuffix(key, keys.RecordSuffix)
}

// validatePair judges one label or annotation.
func validatePair(kind Kind, key, value string, p *field.Path) field.ErrorList {
	if kind == Label && (looksLikeTaint(key) || looksLikeTaint(value)) {
		return field.ErrorList{invalid(p, strings.TrimSuffix(key+"="+value, "="), "this looks like a taint; move it to the taints")}
	}
	errs := validateName(kind, key, p)
	if kind == Label {
		errs = append(errs, validateValue(value, p)...)
	} else if !utf8.ValidString(value) {
		errs = append(errs, invalid(p, value, "the value is not UTF-8, and would be altered on its way to the API server; encode it, with base64 for example"))
	}
	return errs
}

func validateName(kind Kind, name string, p *field.Path) field.ErrorList {
	judged := name
	if kind == Annotation {
		// The API server allows upper case in the prefix of an annotation.
		judged = strings.ToLower(name)
	}
	if fault := keyFault(judged); fault != "" {
		return field.ErrorList{invalid(p, name, fault)}
	}
	if kind == Label && strings.HasSuffix(name, keys.SealSuffix) || kind == Annotation && strings.HasSuffix(name, keys.RecordSuffix) {
		return field.ErrorList{field.Forbidden(p, "a sync keeps its record of ownership under this key; leave it out")}
	}
	return nil
}

func validateValue(value string, p *field.Path) field.ErrorList {
	if fault := valueFault(value); fault != "" {
		return field.ErrorList{invalid(p, value, fault)}
	}
	return nil
}

func annotationSize(annotations map[string]string) (size int) {
	for key, value := range annotations {
		size += len(key) + len(value)
	}
	return size
}

func validateAnnotationSize(size int, parent *field.Path) *field.Error {
	const limit = apivalidation.TotalAnnotationSizeLimitB
	if size <= limit {
		return nil
	}
	err := field.TooLong(parent.Child(section(Annotation, false)), "", limit)
	err.Detail = fmt.Sprintf("keys and values total %d bytes, and a Node holds at most %d; keep large data elsewhere, such as in a ConfigMap", size, limit)
	return err
}

func validateTaints(taints []corev1.Taint, startup bool, list *field.Path, seen map[Key]*field.Path) field.ErrorList {
	var errs field.ErrorList
	for i, t := range taints {
		p, key := list.Index(i), TaintKey(t)
		errs = append(errs, validateTaint(t, startup, p)...)
		if first, ok := seen[key]; ok {
			errs = append(errs, duplicate(p, key.text(), fmt.Sprintf("%s has the same key and effect; keep one of them", first)))
		} else {
			seen[key] = p
		}
	}
	return errs
}

func validateTaint(t corev1.Taint, startup bool, p *field.Path) field.ErrorList {
	if plainKey(t.Key) && plainValue(t.Value) && slices.Contains(effects, t.Effect) && t.TimeAdded == nil && (startup || !keys.ManagedTaint(t.Key)) {
		return nil
	}
	errs := validateName(Taint, t.Key, p.Child("key"))
	if !startup && keys.ManagedTaint(t.Key) {
		errs = append(errs, field.Forbidden(p.Child("key"), fmt.Sprintf("Kubernetes adds and removes %s by itself, so it cannot be kept on a Node; move it to startupTaints", t.Key)))
	}
	errs = append(errs, validateValue(t.Value, p.Child("value"))...)
	if err := validateEffect(t.Effect, p.Child("effect")); err != nil {
		errs = append(errs, err)
	}
	if t.TimeAdded != nil {
		errs = append(errs, forbidTimeAdded(p))
	}
	return errs
}

func forbidTimeAdded(taint *field.Path) *field.Error {
	return field.Forbidden(taint.Child("timeAdded"), "only Kubernetes sets this, and a kubelet will not start with it; leave it out")
}

func validateEffect(effect corev1.TaintEffect, p *field.Path) *field.Error {
	if slices.Contains(effects, effect) {
		return nil
	}
	if effect == "" {
		return field.Required(p, "a taint needs an effect; use "+effectList)
	}
	err := field.NotSupported(p, clip(string(effect)), effects)
	if meant, isRemoval := strings.CutSuffix(string(effect), "-"); isRemoval && syntax.Closest(meant, effects) != "" {
		err.Detail = removalHint
	} else if likely := syntax.Closest(string(effect), effects); likely != "" {
		err.Detail = fmt.Sprintf("did you mean %q?", likely)
	}
	err.Detail = cmp.Or(leftoverFault(string(effect)), err.Detail)
	return err
}

// looksLikeTaint reports whether s ends in a colon and an effect.
func looksLikeTaint(s string) bool {
	i := strings.LastIndexByte(s, ':')
	return i >= 0 && syntax.Closest(s[i+1:], effects) != ""
}
