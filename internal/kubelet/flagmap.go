package kubelet

import (
	"maps"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/text"
)

// FlagMap has the value of each flag under its name, with or without the two dashes.
type FlagMap map[string]string

// Words returns the flags as arguments, in the order of their keys. The place of each is
// its key after the map's name, as in "base node-labels".
func (m FlagMap) Words(name string) []text.Text {
	words := make([]text.Text, 0, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		word := key + "=" + m[key]
		if !strings.HasPrefix(key, "-") {
			word = "--" + word
		}
		words = append(words, text.At(text.Place{File: name + " " + firstWord(key)}, word))
	}
	return words
}

// With returns a copy of m that has the labels and taints of the arguments in place of its
// own. Their keys have dashes if any key of m has.
func (m FlagMap) With(args []string) map[string]string {
	out, dashes := make(map[string]string, len(m)+2), ""
	for key, value := range m {
		if strings.HasPrefix(key, "--") {
			dashes = "--"
		}
		if newFlag(text.Plain(key)).kind() == 0 {
			out[key] = value
		}
	}
	for _, word := range args {
		if f := newFlag(text.Plain(word)); f.kind() != 0 {
			out[dashes+f.name] = f.value.String()
		}
	}
	return out
}
