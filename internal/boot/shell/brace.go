package shell

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/limit"
)

// maxAlternatives bounds the words that the braces of one word become.
const maxAlternatives = 1024

// expandBraces returns the parts of each word that a word with braces becomes. It reports false
// if there are too many, or if the braces are of a kind that is not followed.
func expandBraces(w *sh.Word) ([][]sh.WordPart, bool) {
	braces := 0
	for _, part := range w.Parts {
		if lit, ok := part.(*sh.Lit); ok {
			braces += strings.Count(lit.Value, "{")
		}
	}
	// SplitBraces changes its word, and a function or a loop comes by the same word again.
	split := &sh.Word{Parts: w.Parts}
	if braces == 0 || braces <= limit.MaxNesting && !sh.SplitBraces(split) {
		return [][]sh.WordPart{w.Parts}, true
	}
	if braces > limit.MaxNesting || len(w.Parts) > limit.MaxNesting {
		return nil, false
	}
	return alternatives(split.Parts)
}

func alternatives(parts []sh.WordPart) ([][]sh.WordPart, bool) {
	words := [][]sh.WordPart{nil}
	for _, part := range parts {
		ends := [][]sh.WordPart{{part}}
		if brace, isBrace := part.(*sh.BraceExp); isBrace {
			var ok bool
			ends, ok = braceAlternatives(brace)
			if !ok || len(words)*len(ends) > maxAlternatives {
				return nil, false
			}
		}
		longer := make([][]sh.WordPart, 0, len(words)*len(ends))
		for _, start := range words {
			for _, end := range ends {
				// Braces come before variables, so $A{b,c} names the variables Ab and Ac.
				if last := len(start) - 1; last >= 0 && len(ends) > 1 && isShortParameter(start[last]) {
					return nil, false
				}
				longer = append(longer, slices.Concat(start, end))
			}
		}
		words = longer
	}
	return words, true
}

func isShortParameter(part sh.WordPart) bool {
	p, ok := part.(*sh.ParamExp)
	return ok && p.Short
}

// plainBound matches the bounds of a sequence that the library expands as bash does.
var plainBound = regexp.MustCompile(`^(?:0|-?[1-9]\d{0,8}|[a-z])$`)

func braceAlternatives(brace *sh.BraceExp) (words [][]sh.WordPart, ok bool) {
	if !brace.Sequence {
		for _, each := range brace.Elems {
			more, ok := alternatives(each.Parts)
			words = append(words, more...)
			if !ok || len(words) > maxAlternatives {
				return nil, false
			}
		}
		return words, true
	}
	first, last := brace.Elems[0].Lit(), brace.Elems[1].Lit()
	from, _ := strconv.Atoi(first)
	to, _ := strconv.Atoi(last)
	if len(brace.Elems) > 2 || !plainBound.MatchString(first) || !plainBound.MatchString(last) || max(from-to, to-from) >= maxAlternatives {
		return nil, false
	}
	for _, each := range expand.Braces(&sh.Word{Parts: []sh.WordPart{brace}}) {
		words = append(words, each.Parts)
	}
	return words, true
}
