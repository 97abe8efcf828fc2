package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

const (
	homepage = "https://github.com/nodemark/nodemark"
	manual   = homepage + "/blob/main/docs/"
)

// unusedIgnore is the code of a comment that silences nothing.
const unusedIgnore boot.Code = "UnusedIgnore"

// titles has each code that the checker can give.
var titles = map[boot.Code]string{
	boot.Invalid:        "A label, a taint or a config that is refused",
	boot.Lost:           "A label or a taint that does not reach the Node",
	boot.Encoding:       "A file that its program cannot read as it is saved",
	boot.TaintsInLoop:   "A taints flag that a loop repeats",
	boot.AutoscalerHint: "A hint for the autoscaler that disagrees with its pool",
	boot.AwaitedTaint:   "A Node that lacks the taint which its provisioner waits for",
	boot.MalformedItem:  "An item of k3s that is not one label or taint",
	boot.LateLabels:     "Labels of k3s that arrive after the Node has registered",
	boot.Unresolved:     "A Node that depends on what the input does not show",
	boot.Unread:         "A mention of labels or taints that was not followed to a Node",
	unusedIgnore:        "A comment that silences nothing",

	boot.Code(kubeletargs.DeprecatedKey):  "A key that Kubernetes has deprecated",
	boot.Code(kubeletargs.OverwrittenKey): "A key that the kubelet sets by itself",
	boot.Code(kubeletargs.NewerMinor):     "A minor that is newer than the checker's rules",
}

// hints names what bears on a code in this command. The library's messages name no flag.
var hints = map[boot.Code]string{boot.Unresolved: " (-var fills in a placeholder)"}

func messageOf(f boot.Finding) string { return f.Message + hints[f.Code] }

// linkTo returns the address of a code's entry in the manual.
func linkTo(code boot.Code) string { return manual + "findings.md#" + strings.ToLower(string(code)) }

func isCode(word string) bool { return titles[boot.Code(word)] != "" }

func noSuchCode(word string) string { return fmt.Sprintf("there is no code %.40q", word) }

func suggestCode(word string) string {
	return fmt.Sprintf("did you mean %q?", nearest(word, slices.Sorted(maps.Keys(titles))))
}

// nearest returns the first of the words that are most like the one that was written.
func nearest[Word ~string](written string, words []Word) Word {
	const longest = 80
	written = strings.ToLower(written[:min(len(written), longest)])
	likeness := func(word Word) float64 { return levenshtein.Match(written, strings.ToLower(string(word)), nil) }
	return slices.MaxFunc(words, func(a, b Word) int { return cmp.Compare(likeness(a), likeness(b)) })
}
