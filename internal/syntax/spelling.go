package syntax

import (
	"slices"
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
	distance := func(choice S) int {
		text := strings.ToLower(string(choice))
		// nodeLabels and node_taints are how other tools name these fields.
		return min(editDistance(word, text), editDistance(strings.TrimPrefix(word, "node"), text))
	}
	best := slices.MinFunc(choices, func(a, b S) int { return distance(a) - distance(b) })
	if distance(best) > min(mostEdits, len(best)/2) {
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
