// Package mention finds where an input mentions node labels or taints, and accounts for
// each mention, so that none is passed over in silence. Its callers say which words count.
//
// A [Vocabulary] searches for the words, and a [Ledger] knows which mentions have been used.
package mention

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// A Weight says how much a term matters. The zero Weight is that of a text with no term.
type Weight int

const (
	// Hint is for a word that names a launcher, which may give a Node though the file sets nothing.
	Hint Weight = iota + 1
	// Possible is for a mention that has other meanings too, so it need not be accounted for.
	Possible
	// Certain is for a mention that must be used by a Node or give a finding.
	Certain
)

// A Term is a word to search for. Only a [Hint] may have fewer than six bytes.
type Term struct {
	Word   string
	Weight Weight
	// With, if set, says that the word counts only in a text that has this word too.
	With string
	// Key says that the word counts only as a key of a mapping.
	Key bool
}

// Terms returns a term of one weight for each word.
func Terms(weight Weight, words ...string) []Term {
	terms := make([]Term, len(words))
	for i, word := range words {
		terms[i] = Term{Word: word, Weight: weight}
	}
	return terms
}

// Every term of at least shortest bytes has three bytes that start at a multiple of stride
// in the text, so the search looks only there. The few shorter terms are looked for singly.
const (
	stride   = 4
	shortest = stride + 2
	// maxLongTerms is the most that an [anchor] can tell apart.
	maxLongTerms = 256
)

// A Vocabulary is the terms that make a file worth reading. It is safe for concurrent use.
type Vocabulary struct {
	long, short []Term
	// anchors[listOf[h]] lists the anchors whose hash is h. The first list is empty, for the hashes that have none.
	anchors [][]anchor
	listOf  [1 << 14]uint16
}

// An anchor is three bytes of a long term that start within its first stride indexes.
type anchor struct{ term, offset uint8 }

// NewVocabulary returns the vocabulary of the terms, which may repeat. They are constants
// of the program, so it panics if there are too many, or if one is too short for its weight.
func NewVocabulary(terms []Term) *Vocabulary {
	v := &Vocabulary{anchors: [][]anchor{nil}}
	for i, t := range terms {
		switch {
		case slices.Contains(terms[:i], t):
		case len(t.Word) >= shortest && len(v.long) < maxLongTerms:
			for offset := stride - 1; offset >= 0; offset-- {
				v.addAnchor(hash(t.Word[offset:]), anchor{uint8(len(v.long)), uint8(offset)})
			}
			v.long = append(v.long, t)
		case len(t.Word) < shortest && t == Term{Word: t.Word, Weight: Hint}:
			v.short = append(v.short, t)
		default:
			panic(fmt.Sprintf("mention: no room for the term %q", t.Word))
		}
	}
	return v
}

func (v *Vocabulary) addAnchor(hash uint32, a anchor) {
	if v.listOf[hash] == 0 {
		v.listOf[hash] = uint16(len(v.anchors))
		v.anchors = append(v.anchors, nil)
	}
	v.anchors[v.listOf[hash]] = append(v.anchors[v.listOf[hash]], a)
}

// hash is the same for capital and small letters.
func hash(s string) uint32 {
	return (uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | 0x202020) * 0x9e3779b1 >> 18
}

// Holds reports whether s has, outside comments, a term of at least that weight: in its
// own text, or under any layers of UTF-16, base64 and gzip.
func (v *Vocabulary) Holds(s string, least Weight) bool {
	return (&search{vocabulary: v}).holds(s, least)
}

// A hit is a term, or a blob that holds one, in a text.
type hit struct {
	start, end int
	weight     Weight
	blob, key  bool
	// meant is the term, if the text has it in another letter case.
	meant string
}

// A query says which terms a search is for.
type query struct {
	least Weight
	// inPart says that the text is a part of one that has been searched, so it need not
	// have the word that a term counts only with.
	inPart bool
}

// hits yields the terms of s that are asked for. They come mostly in order.
func (v *Vocabulary) hits(s string, q query) iter.Seq[hit] {
	return func(yield func(hit) bool) {
		if v.longHits(s, q, yield) && q.least <= Hint {
			v.shortHits(s, yield)
		}
	}
}

// longHits yields the hits of the long terms. It reports false if yield has asked it to stop.
func (v *Vocabulary) longHits(s string, q query, yield func(hit) bool) bool {
	// Whether a term is wanted in s is decided once, when it is first seen.
	var seen, unwanted [maxLongTerms]bool
	for at := 0; at+3 <= len(s); at += stride {
		list := v.listOf[hash(s[at:at+3])]
		if list == 0 {
			continue
		}
		for _, a := range v.anchors[list] {
			t, i := &v.long[a.term], at-int(a.offset)
			if i < 0 || unwanted[a.term] || i+shortest > len(s) || s[i]|0x20 != t.Word[0]|0x20 || s[i+shortest-1]|0x20 != t.Word[shortest-1]|0x20 {
				continue
			}
			end, ok := t.match(s, i)
			if !ok {
				continue
			}
			if !seen[a.term] {
				seen[a.term] = true
				unwanted[a.term] = t.Weight < q.least || !q.inPart && !t.isWith(s)
			}
			h := hit{start: i, end: end, weight: t.Weight, key: t.Key}
			if !strings.HasPrefix(s[i:], t.Word) {
				h.meant = t.Word + strings.Repeat("s", end-i-len(t.Word))
			}
			if !unwanted[a.term] && !yield(h) {
				return false
			}
		}
	}
	return true
}

func (v *Vocabulary) shortHits(s string, yield func(hit) bool) {
	for _, t := range v.short {
		for done := 0; ; {
			n := strings.Index(s[done:], t.Word)
			if n < 0 {
				break
			}
			done += n + len(t.Word)
			if !yield(hit{start: done - len(t.Word), end: done, weight: t.Weight}) {
				return
			}
		}
	}
}

// match reports whether the term stands at index i of s, and where it ends.
func (t *Term) match(s string, i int) (end int, ok bool) {
	rest, ok := strings.CutPrefix(s[i:], t.Word)
	switch {
	case !ok && t.Weight == Certain:
		return t.matchInOtherCase(s, i)
	case !ok || t.Weight == Hint:
	case t.Key:
		ok = strings.HasPrefix(strings.TrimLeft(rest, `"'\ `), ":") && (i == 0 || !isNameByte(s[i-1]) || strings.HasSuffix(s[:i], `\n`))
	default:
		// A word that ends a longer name, such as a label's key, is no mention.
		rest = strings.TrimPrefix(rest, "s")
		endsName := i >= 2 && s[i-1] == '-' && isAlphanumeric(s[i-2])
		ok = (rest == "" || !isNameByte(rest[0])) && (!endsName || t.Weight == Possible)
	}
	return len(s) - len(rest), ok
}

// matchInOtherCase is match for a word whose letters have another case. Such a word is mostly
// the name of a variable, so it counts only as a flag, a key or the name of a table.
func (t *Term) matchInOtherCase(s string, i int) (end int, ok bool) {
	end = min(i+len(t.Word), len(s))
	if !strings.EqualFold(s[i:end], t.Word) {
		return 0, false
	}
	if !t.Key && end < len(s) && s[end]|0x20 == 's' {
		end++
	}
	isFlag := !t.Key && (t.Word[0] == '-' || strings.HasSuffix(s[:i], "--")) && (end == len(s) || !isNameByte(s[end]))
	next := strings.TrimLeft(s[end:min(end+8, len(s))], `"'+ `)
	isKey := strings.HasPrefix(next, ":") || strings.Contains(t.Word, "-") && strings.IndexAny(next, "]=.") == 0
	return end, isFlag || isKey && (i == 0 || !isNameByte(s[i-1]))
}

// isWith reports whether s has the word that the term counts only with, in any letter case.
func (t *Term) isWith(s string) bool {
	return strings.Contains(s, t.With) || t.Weight == Certain && t.Key && strings.Contains(strings.ToLower(s), strings.ToLower(t.With))
}

func isNameByte(c byte) bool { return isAlphanumeric(c) || c == '-' || c == '_' }

// isAlphanumeric relies on "+" and "/", the other digits of base64, coming before "0".
func isAlphanumeric(c byte) bool { return isBase64(c) && c >= '0' }
