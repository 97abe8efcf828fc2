package kubeletargs

import (
	"strings"

	"github.com/nodemark/nodemark/internal/flagtext"
)

func hasPlaceholder(s string) bool {
	_, rest, opened := strings.Cut(s, "{{")
	return opened && strings.Contains(rest, "}}")
}

// splitLabels splits the value of --node-labels at its commas, except, in a
// templated invocation, those inside {{ }}.
func splitLabels(list string, templated bool) []string {
	if !templated {
		return strings.Split(list, ",")
	}
	var items []string
	start, lastClose := 0, strings.LastIndex(list, "}}")
	for i := 0; i < len(list); i++ {
		switch {
		case list[i] == ',':
			items, start = append(items, list[start:i]), i+1
		case i < lastClose && strings.HasPrefix(list[i:], "{{"):
			i += strings.Index(list[i:], "}}") + 1
		}
	}
	return append(items, list[start:])
}

// templateKey returns the key of a label with a placeholder, unless the key
// itself is filled in at boot.
func templateKey(item string) (string, bool) {
	key, _ := flagtext.CutPair(item)
	return key, !strings.Contains(key, "{{")
}
