// Package flagtext handles the comma lists of labels and taints that the
// kubelet and the Cluster Autoscaler read.
package flagtext

import (
	"iter"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Names of the kubelet flags, without dashes.
const (
	LabelsFlag = "node-labels"
	TaintsFlag = "register-with-taints"
)

// Labels returns "a=1,b=2", sorted by key.
func Labels(labels map[string]string) string {
	items := slices.Sorted(maps.Keys(labels))
	for i, key := range items {
		items[i] = key + "=" + labels[key]
	}
	return strings.Join(items, ",")
}

// Taints returns "a=1:NoSchedule,b=:NoExecute", in the order given. The equals
// sign is always there, because some readers need it.
func Taints(taints ...corev1.Taint) string {
	items := make([]string, len(taints))
	for i, t := range taints {
		items[i] = t.Key + "=" + t.Value + ":" + string(t.Effect)
	}
	return strings.Join(items, ",")
}

// Items yields the items of a list as people write it: separated by commas or
// line breaks, with stray spaces and empty items, perhaps inside quotes that a
// shell was meant to strip.
func Items(list string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for item := range strings.FieldsFuncSeq(Unquote(list), func(r rune) bool { return r == ',' || r == '\n' }) {
			if item = strings.TrimSpace(item); item != "" && !yield(item) {
				return
			}
		}
	}
}

// Unquote strips spaces, and one pair of quotes, from round a list.
func Unquote(list string) string {
	list = strings.TrimSpace(list)
	if n := len(list); n >= 2 && list[0] == list[n-1] && (list[0] == '"' || list[0] == '\'') {
		return list[1 : n-1]
	}
	return list
}

// CutPair splits key=value as the kubelet does: both parts are trimmed, and a key
// alone has the empty value.
func CutPair(item string) (key, value string) {
	key, value, _ = strings.Cut(item, "=")
	return strings.TrimSpace(key), strings.TrimSpace(value)
}

// CutFlag splits the word --name=value. As in the kubelet, an underscore in the name
// is a dash.
func CutFlag(word string) (name, value string, hasValue bool) {
	name, value, hasValue = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(word, "-"), "-"), "=")
	return strings.ReplaceAll(name, "_", "-"), value, hasValue
}
