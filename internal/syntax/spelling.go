package syntax

import (
	"strings"
)

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// Closest returns the choice that word is probably a misspelling of, or "".
func Closest[S ~string](word string, choices []S) S {
	const longestWord, mostEdits = 40, 2
	if len(word) > longestWord {
		return ""
	}
	word = separators.Replace(strings.ToLower(word))
	var best S
	least := mostEdits + 1
	for _, choice := range choices {
		text := strings.ToLower(string(choice))
		// nodeLabels and node_taints are how other tools name these fields.
		for _, written := range []string{word, strings.TrimPrefix(word, "node")} {
			if max(len(written)-len(text), len(text)-len(written)) >= least {
				continue
			}
			if distance := editDistance(written, text); distance < least {
				best, least = choice, distance
			}
		}
	}
	if least > len(best)/2 {
		return ""
	}
	return best
}

// editDistance counts the bytes to insert, delete or replace to turn a into b.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
