package nodemeta

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/flagtext"
)

var effects = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}

const (
	effectList  = "NoSchedule, PreferNoSchedule or NoExecute"
	removalHint = `a trailing "-" is kubectl's way to delete a taint; list it under remove instead`
)

// Tolerations returns the tolerations that let a pod run despite the taints, in
// their order and without repeats. A taint with a value is tolerated by that
// value, and one without by its key.
func Tolerations(taints []corev1.Taint) []corev1.Toleration {
	var tolerations []corev1.Toleration
	seen := map[corev1.Toleration]bool{}
	for _, t := range taints {
		toleration := corev1.Toleration{Key: t.Key, Operator: corev1.TolerationOpEqual, Value: t.Value, Effect: t.Effect}
		if t.Value == "" {
			toleration.Operator = corev1.TolerationOpExists
		}
		if !seen[toleration] {
			seen[toleration] = true
			tolerations = append(tolerations, toleration)
		}
	}
	return tolerations
}

func validateEffect(effect corev1.TaintEffect, p *field.Path) *field.Error {
	if slices.Contains(effects, effect) {
		return nil
	}
	if effect == "" {
		return field.Required(p, "a taint needs an effect: "+effectList)
	}
	err := field.NotSupported(p, clip(string(effect)), effects)
	if meant, isRemoval := strings.CutSuffix(string(effect), "-"); isRemoval && closest(meant, effects) != "" {
		err.Detail = removalHint
	} else if likely := closest(string(effect), effects); likely != "" {
		err.Detail = fmt.Sprintf("did you mean %q?", likely)
	}
	return err
}

// cutTaint splits "key=value:Effect" or "key:Effect". It judges no part.
func cutTaint(text string) corev1.Taint {
	var effect string
	if i := strings.LastIndexByte(text, ':'); i >= 0 {
		text, effect = text[:i], text[i+1:]
	}
	key, value := flagtext.CutPair(text)
	return corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(strings.TrimSpace(effect))}
}

// taintFormFault explains a taint that is not in the form key=value:Effect,
// where naming the bad part would mislead. It returns "" for any other.
func taintFormFault(text string) string {
	t := cutTaint(text)
	switch {
	case t.Effect == "" && strings.HasSuffix(text, "-"):
		return removalHint
	case t.Effect == "" && closest(t.Value, effects) != "":
		return fmt.Sprintf("the effect follows a colon; write %q", clip(t.Key)+":"+string(closest(t.Value, effects)))
	case t.Effect == "":
		return fmt.Sprintf("a taint needs an effect, as in %q; use %s", clip(strings.TrimSuffix(text, ":"))+":NoSchedule", effectList)
	case strings.Count(text, ":") > 1 && strings.ContainsAny(text, " ;"):
		return "if these are several taints, separate them with commas"
	case strings.Count(text, ":") == 2 && !strings.Contains(text, "="):
		return fmt.Sprintf(`the value follows an "="; write %q`, clip(strings.Replace(text, ":", "=", 1)))
	}
	return ""
}

// looksLikeTaint reports whether text ends in a colon and an effect.
func looksLikeTaint(text string) bool {
	i := strings.LastIndexByte(text, ':')
	return i >= 0 && closest(text[i+1:], effects) != ""
}
