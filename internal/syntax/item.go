// Package syntax holds the grammars that every format shares: a flag word, a
// comma list, a label item and a taint item. It splits and joins,
// and judges nothing.
package syntax

import (
	"iter"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// Names of the kubelet's flags, without dashes, and of its config field.
const (
	LabelsFlag  = "node-labels"
	TaintsFlag  = "register-with-taints"
	TaintsField = "registerWithTaints"
)

// CutFlag splits the word --name=value. As in the kubelet, an underscore in the
// name is a dash.
func CutFlag(word string) (name, value string, hasValue bool) {
	name, value, hasValue = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(word, "-"), "-"), "=")
	return strings.ReplaceAll(name, "_", "-"), value, hasValue
}

// Flag returns the word --name=value. Its first part has the place of the value.
func Flag(name string, value text.Text) text.Text {
	var b text.Builder
	b.WriteAt(value, "--"+name+"=")
	b.Write(value)
	return b.Text()
}

// Split yields the items of a list as the kubelet sees them: all that stands
// between two commas. In a templated list, a comma inside a placeholder is text.
func Split(list text.Text, templated bool) iter.Seq[text.Text] { return split(list, ",", templated) }

// Items yields the items of a list as people write it: separated by commas or
// line breaks, with stray spaces and empty items, perhaps inside quotes that a
// shell was meant to strip.
func Items(list text.Text, templated bool) iter.Seq[text.Text] {
	return func(yield func(text.Text) bool) {
		for item := range split(unquote(list), ",\n", templated) {
			item = item.TrimSpace()
			if item.Len() > 0 && !yield(item) {
				return
			}
		}
	}
}

func split(list text.Text, separators string, templated bool) iter.Seq[text.Text] {
	return func(yield func(text.Text) bool) {
		shape := list.String()
		if templated {
			shape = placeholder.Mask(shape)
		}
		for start := 0; ; {
			n := strings.IndexAny(shape[start:], separators)
			if n < 0 {
				yield(list.From(start))
				return
			}
			if !yield(list.Slice(start, start+n)) {
				return
			}
			start += n + 1
		}
	}
}

// unquote strips spaces, and one pair of quotes, from round a list.
func unquote(list text.Text) text.Text {
	list = list.TrimSpace()
	if s, n := list.String(), list.Len(); n >= 2 && s[0] == s[n-1] && (s[0] == '"' || s[0] == '\'') {
		return list.Slice(1, n-1)
	}
	return list
}

// CutLabel splits key=value as the kubelet does: both parts are trimmed, and a key
// alone has the empty value. A placeholder is never cut.
func CutLabel(item string) (key, value string) {
	if i := strings.IndexByte(placeholder.Mask(item), '='); i >= 0 {
		item, value = item[:i], item[i+1:]
	}
	return strings.TrimSpace(item), strings.TrimSpace(value)
}

// CutTaint splits key=value:Effect or key:Effect, and trims the parts. A
// placeholder is never cut.
func CutTaint(item string) corev1.Taint {
	var effect string
	if i := strings.LastIndexByte(placeholder.Mask(item), ':'); i >= 0 {
		item, effect = item[:i], item[i+1:]
	}
	key, value := CutLabel(item)
	return corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(strings.TrimSpace(effect))}
}

// JoinLabels returns "a=1,b=2", sorted by key.
func JoinLabels(labels map[string]string) string {
	return JoinLabelsByKey(labels, slices.Sorted(maps.Keys(labels)))
}

// JoinLabelsByKey is [JoinLabels] for a caller that has the keys in order.
func JoinLabelsByKey(labels map[string]string, keys []string) string {
	// The list of a usual Node stays on the stack, so the result is the only allocation.
	const usualItem = 48
	list := slices.Grow(make([]byte, 0, 2048), usualItem*len(keys))
	for i, key := range keys {
		if i > 0 {
			list = append(list, ',')
		}
		list = append(list, key...)
		list = append(list, '=')
		list = append(list, labels[key]...)
	}
	return string(list)
}

// JoinTaints returns "a=1:NoSchedule,b=:NoExecute", in the order given. The equals
// sign is always there, because some readers need it.
func JoinTaints(taints ...corev1.Taint) string {
	items := make([]string, len(taints))
	for i, t := range taints {
		items[i] = t.Key + "=" + t.Value + ":" + string(t.Effect)
	}
	return strings.Join(items, ",")
}
