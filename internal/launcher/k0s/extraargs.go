package k0s

import (
	"regexp"
	"slices"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// extraArgs is what --kubelet-extra-args gives the kubelet. k0s cuts its value at blanks and
// keeps each word by its name, so a word replaces an earlier one of that name, and k0s's own.
type extraArgs struct {
	// invocation has the words that are not replaced, and the config and the drop-ins that they name.
	invocation kubelet.Invocation
	// names has the names of those words, with their dashes.
	names map[string]bool
	// replaced has the words that a later one replaces.
	replaced []kubelet.Hidden
}

// has reports whether a word is the kubelet's flag of that name.
func (e extraArgs) has(flag string) bool { return e.names["--"+flag] }

func readExtraArgs(n *machine.Node, line *commandLine) extraArgs {
	uses := line.uses[extraArgsFlag]
	for _, earlier := range uses[:max(0, len(uses)-1)] {
		n.Machine.Lose(earlier.value, "k0s takes only the last "+extraArgsFlag, "join them")
	}
	e := extraArgs{names: map[string]bool{}}
	value, _ := line.last(extraArgsFlag)
	if !n.Machine.Limits.MayParse(value) {
		return e
	}
	var args []text.Text
	for _, word := range slices.Backward(fields(withoutQuotes(n, extraArgsFlag, placeholder.ConcealSpaced(value)))) {
		name, _, hasValue := word.Cut("=")
		if e.names[name.String()] {
			reason := "k0s keeps only the last flag of each name in " + extraArgsFlag + "; join their values with commas"
			e.replaced = append(e.replaced, kubelet.Hidden{Word: word, Reason: reason})
			continue
		}
		e.names[name.String()] = true
		if !hasValue && machine.IsFlag(word) && !placeholder.In(word.String()) {
			// The kubelet gets an empty value, and so takes no next word for one.
			word = text.Join([]text.Text{word, text.At(word.Place(), "=")}, "")
		}
		args = append(args, word)
	}
	slices.Reverse(args)
	e.invocation = n.WithFiles(args, text.Text.String)
	n.UseInvocation(kubelet.Invocation{Args: args, Hidden: e.replaced})
	return e
}

var field = regexp.MustCompile(`\S+`)

func fields(t text.Text) (words []text.Text) {
	for _, at := range field.FindAllStringIndex(t.String(), -1) {
		words = append(words, t.Slice(at[0], at[1]))
	}
	return words
}
