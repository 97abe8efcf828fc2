// Package eks holds what the launchers of EKS share. nodeadm, bootstrap.sh and the
// Windows script all take the kubelet's flags as a line of text, which something
// else cuts into words later, and all add a flag that bears on the taints.
package eks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// MaxLine is the room for flags in the one variable that holds them all. Its name and
// the launcher's own flags take the rest.
const MaxLine = kubelet.MaxWord - 1<<10

// maxWords bounds memory. It is four times as many as fit in [MaxLine].
const maxWords = 1 << 18

// CheckWords returns a fault if a line has too many words to be split.
func CheckWords(line text.Text) []finding.Finding {
	// Each quote and backslash cuts a word into pieces, which take memory as words do.
	s := line.String()
	n := (strings.Count(s, `"`) + strings.Count(s, "'") + strings.Count(s, `\`)) / 2
	for range strings.FieldsSeq(s) {
		n++
		if n > maxWords {
			cause := fmt.Sprintf("the kubelet's flags have more than the limit of %d words and quoted strings", maxWords)
			return []finding.Finding{finding.Exceeded(line.Place(), cause, "use fewer")}
		}
	}
	return nil
}

// Invocation returns the invocation of a kubelet to which a user adds the words.
// Its first argument is the launcher's own.
func Invocation(words []text.Text, templated bool) kubelet.Invocation {
	args := slices.Concat([]text.Text{text.Plain(kubelet.ExternalCloud)}, words)
	return kubelet.Invocation{Args: args, Templated: templated}
}

// Split returns the words that split makes of a line. In a templated line each
// placeholder stays whole and verbatim, whatever blanks and quotes it holds.
func Split(line text.Text, templated bool, split func(text.Text) []text.Text) []text.Text {
	if !templated || !placeholder.In(line.String()) {
		return split(line)
	}
	// The mask is as long as the line, so the origin of a byte in it leads back.
	masked := text.File("", placeholder.Mask(line.String()))
	words := split(masked)
	for i, word := range words {
		var b text.Builder
		for n := range word.Len() {
			at := min(word.Origin(n).Offset(), line.Len()-1)
			if word.Origin(n) == masked.Origin(at) && word.String()[n] == masked.String()[at] {
				b.Write(line.Slice(at, at+1))
			} else {
				b.WriteAt(line.From(at), word.String()[n:n+1])
			}
		}
		words[i] = b.Text()
	}
	return words
}
