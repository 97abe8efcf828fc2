// Package eks holds what the launchers of EKS share. nodeadm, bootstrap.sh and the
// Windows script all take the kubelet's flags as a line of text, which something
// else cuts into words later, and all add a flag that bears on the taints.
package eks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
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
		if n++; n > maxWords {
			return []finding.Finding{finding.Exceeded(line.Place(), fmt.Sprintf("the kubelet's flags have more than the limit of %d words and quoted strings", maxWords), "use fewer")}
		}
	}
	return nil
}

// Invocation returns the invocation of a kubelet to which a user adds the words.
// Its first argument is the launcher's own.
func Invocation(words []text.Text, templated bool) kubelet.Invocation {
	args := slices.Concat([]text.Text{text.Plain("--cloud-provider=external")}, words)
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
			switch at := min(word.Origin(n).Offset(), line.Len()-1); {
			case word.Origin(n) == masked.Origin(at) && word.String()[n] == masked.String()[at]:
				b.Write(line.Slice(at, at+1))
			default:
				b.WriteAt(line.From(at), word.String()[n:n+1])
			}
		}
		words[i] = b.Text()
	}
	return words
}

// Strings returns the words without their places.
func Strings(words []text.Text) []string {
	args := make([]string, len(words))
	for i, word := range words {
		args[i] = word.String()
	}
	return args
}

// isOurs reports whether a word is --node-labels or --register-with-taints.
func isOurs(word string) bool {
	name, _, _ := syntax.CutFlag(word)
	return strings.HasPrefix(word, "--") && (name == syntax.LabelsFlag || name == syntax.TaintsFlag)
}

// Others returns the words less our two flags and their values.
func Others(words []text.Text) []string {
	var c Cutter
	return slices.DeleteFunc(Strings(words), c.takes)
}

// Cutter takes our two flags out of a line, which it is given piece by piece, and
// leaves all other words as they are spelt. It knows quotes but not escapes, so its
// caller must split the result and compare [Others].
type Cutter struct {
	Templated bool
	// valueFollows means that the last word was a flag of ours without its value.
	valueFollows bool
}

// spelling matches one word with its quotes, and the space after it.
var spelling = regexp.MustCompile(`(?:[^\s"']|"[^"]*"|'[^']*')+\s*`)

// Cut returns the next piece without our flags.
func (c *Cutter) Cut(piece string) string {
	if !c.valueFollows && !strings.Contains(piece, "labels") && !strings.Contains(piece, "taints") {
		return piece
	}
	shape := piece
	if c.Templated {
		shape = placeholder.Mask(piece)
	}
	var kept strings.Builder
	for at := 0; ; {
		span := spelling.FindStringIndex(shape[at:])
		if span == nil {
			return kept.String() + piece[at:]
		}
		start, end := at+span[0], at+span[1]
		kept.WriteString(piece[at:start])
		if at = end; !c.takes(strings.Trim(shape[start:end], " \t\n\"'")) {
			kept.WriteString(piece[start:end])
		}
	}
}

func (c *Cutter) takes(word string) bool {
	if !c.valueFollows && !isOurs(word) {
		return false
	}
	c.valueFollows = !c.valueFollows && !strings.Contains(word, "=")
	return true
}
