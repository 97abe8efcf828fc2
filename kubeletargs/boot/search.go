package boot

import (
	"compress/gzip"
	"encoding/base64"
	"io"
	"iter"
	"math/bits"
	"strings"

	"github.com/nodemark/nodemark/internal/text"
)

// MayMention reports whether data may mention node labels or taints, in its own
// text or under any layers of UTF-16, base64 and gzip. It parses nothing, so it
// suits a search through many files. For a file of which it says no, [Predict]
// finds no label or taint that the file writes.
func MayMention(data []byte) bool {
	return new(search).weigh(string(data), 0, possible) >= possible
}

// A weight says how much a term matters.
type weight int

const (
	// exact is no weight, but asks a search for the heaviest.
	exact weight = iota
	// A hint names a launcher, which may give a Node though the file sets nothing.
	hint
	// A possible mention has other meanings too, so it need not be accounted for.
	possible
	// A mention must feed a Node or give a finding.
	mention
)

// A term is a word to search for.
type term struct {
	word   string
	weight weight
	// keyWith, if set, says that the word counts only as a key of a mapping, and
	// only in a text that has this word too.
	keyWith string
}

// Every term of at least shortest bytes has three bytes that start at a multiple of stride
// in the text, so the search looks only there. The few shorter terms are looked for singly.
const (
	stride   = 4
	shortest = stride + 2
)

// termsWith has, by the hash of three bytes, a bit for each term that has them within its
// first stride indexes.
var termsWith = func() *[1 << 12]uint64 {
	var table [1 << 12]uint64
	for i, t := range terms {
		for at := 0; at < stride && len(t.word) >= shortest; at++ {
			table[hash(t.word[at:])] |= 1 << i
		}
	}
	return &table
}()

func hash(s string) uint32 {
	return (uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16) * 0x9e3779b1 >> 20
}

// A hit is a term, or a blob that holds one, in a text.
type hit struct {
	start, end int
	weight     weight
	blob, key  bool
}

// A search looks for terms. It remembers each blob, so that it decodes none twice.
type search struct {
	blobs    map[string]weight
	inflated int
}

// weigh returns the weight of the heaviest term of s outside comments. Unless it is to be
// exact, it stops at the first term that has the least weight, and looks for no lighter.
func (q *search) weigh(s string, depth int, least weight) (heaviest weight) {
	if strings.HasPrefix(s, gzipMagic) {
		return q.remember(s, func() weight { return q.weighGzip(s, depth) })
	}
	decoded, _ := text.Decode(text.Plain(s))
	comments := commentFinder{s: decoded.String()}
	for h := range q.hits(comments.s, depth, max(least, hint)) {
		if h.weight > heaviest && !comments.has(h.start) {
			if heaviest = h.weight; heaviest == mention || least != exact {
				break
			}
		}
	}
	return heaviest
}

const gzipMagic = "\x1f\x8b"

func (q *search) weighGzip(s string, depth int) weight {
	// Setting up a reader costs as much as inflating a few KiB.
	if q.inflated += 2 << 10; depth > maxDepth || q.inflated > maxUnpacked {
		return mention
	}
	var content strings.Builder
	r, err := gzip.NewReader(strings.NewReader(s))
	if err == nil {
		_, err = io.Copy(&content, io.LimitReader(r, int64(maxUnpacked-q.inflated+1)))
	}
	if q.inflated += content.Len(); q.inflated > maxUnpacked {
		return mention // What we cannot look into must not pass in silence.
	}
	found := q.weigh(content.String(), depth+1, exact)
	if err == io.ErrUnexpectedEOF { //nolint:errorlint // Package gzip returns this very value.
		// An escape of the enclosing format may have cut the blob short.
		return max(found, possible)
	}
	return found
}

// hits yields the terms of s that have at least a weight, and then its blobs. Each of the
// two comes mostly in order.
func (q *search) hits(s string, depth int, least weight) iter.Seq[hit] {
	return func(yield func(hit) bool) {
		if !longTerms(s, least, yield) || !shortTerms(s, least, yield) {
			return
		}
		for start, end := range blobs(s) {
			if w := q.weighBlob(s[start:end], depth); w >= least && !yield(hit{start: start, end: end, weight: w, blob: true}) {
				return
			}
		}
	}
}

func longTerms(s string, least weight, yield func(hit) bool) bool {
	// Each term is either wanted or not, once it has been seen.
	var seen, unwanted uint64
	for at := 0; at+3 <= len(s); at += stride {
		for set := termsWith[hash(s[at:at+3])] &^ unwanted; set != 0; set &= set - 1 {
			t, bit := &terms[bits.TrailingZeros64(set)], set&-set
			for i := max(0, at-stride+1); i <= at; i++ {
				if s[i] != t.word[0] {
					continue
				}
				end, ok := t.match(s, i)
				if ok && seen&bit == 0 {
					if seen |= bit; t.weight < least || !strings.Contains(s, t.keyWith) {
						unwanted |= bit
					}
				}
				if ok && unwanted&bit == 0 && !yield(hit{start: i, end: end, weight: t.weight, key: t.keyWith != ""}) {
					return false
				}
			}
		}
	}
	return true
}

func shortTerms(s string, least weight, yield func(hit) bool) bool {
	for i := range terms {
		t := &terms[i]
		for at := 0; len(t.word) < shortest && t.weight >= least; {
			n := strings.Index(s[at:], t.word)
			if n < 0 {
				break
			}
			if at += n + len(t.word); !yield(hit{start: at - len(t.word), end: at, weight: t.weight}) {
				return false
			}
		}
	}
	return true
}

// match reports whether the term stands at index i of s, and where it ends.
func (t *term) match(s string, i int) (end int, ok bool) {
	rest, ok := strings.CutPrefix(s[i:], t.word)
	switch {
	case !ok || t.weight == hint:
	case t.keyWith != "":
		ok = strings.HasPrefix(strings.TrimLeft(rest, `"'\ `), ":") && (i == 0 || !isNameByte(s[i-1]) || strings.HasSuffix(s[:i], `\n`))
	default:
		// In the singular, the word may as well end a longer name, such as a label's key.
		var plural bool
		rest, plural = strings.CutPrefix(rest, "s")
		ok = (rest == "" || !isNameByte(rest[0])) && (plural || i < 2 || s[i-1] != '-' || !isAlphanumeric(s[i-2]))
	}
	return len(s) - len(rest), ok
}

func isNameByte(c byte) bool { return isAlphanumeric(c) || c == '-' || c == '_' }

func isAlphanumeric(c byte) bool { return isBase64(c) && c >= '0' }

func isBase64(c byte) bool { return base64Digits[c] }

// A table is quicker than comparisons, whose outcomes no processor can foresee here.
var base64Digits = func() (table [256]bool) {
	for _, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/" {
		table[c] = true
	}
	return table
}()

// blobs yields the start and end of each run of base64 that is long enough to hold
// a setting. A run that reaches the end of its line goes on in the next.
func blobs(s string) iter.Seq2[int, int] {
	const shortestBlob = 20
	return func(yield func(int, int) bool) {
		// Looking backwards from where a run would end passes over most bytes.
		for start := 0; start+shortestBlob <= len(s); {
			end := start + shortestBlob
			for end > start && isBase64(s[end-1]) {
				end--
			}
			if end > start {
				start = end
				continue
			}
			for next := start; next < len(s) && isBase64(s[next]); {
				for end = next; end < len(s) && isBase64(s[end]); {
					end++
				}
				rest := strings.TrimPrefix(strings.TrimPrefix(s[end:], `\r`), `\n`)
				rest = strings.TrimLeft(rest, " \t\r\n")
				if gap := s[end : len(s)-len(rest)]; end-next < shortestBlob || !strings.ContainsAny(gap, "\n\\") {
					break
				}
				next = len(s) - len(rest)
			}
			if !yield(start, end) {
				return
			}
			start = end
		}
	}
}

var unwrap = strings.NewReplacer(`\r`, "", `\n`, "", " ", "", "\t", "")

func (q *search) weighBlob(blob string, depth int) weight {
	return q.remember(blob, func() weight {
		digits := blob
		if strings.ContainsAny(blob, "\\ \t") {
			digits = unwrap.Replace(blob)
		}
		// A word of the next line may have joined the run, so its end need not be valid.
		data, _ := base64.RawStdEncoding.DecodeString(digits)
		return q.weigh(string(data), depth+1, exact)
	})
}

func (q *search) remember(blob string, weigh func() weight) weight {
	// Most short runs are paths or names, and are quicker to decode than to remember.
	const worthRemembering = 64
	if len(blob) < worthRemembering {
		return weigh()
	}
	w, ok := q.blobs[blob]
	if !ok {
		if w = weigh(); q.blobs == nil {
			q.blobs = map[string]weight{}
		}
		q.blobs[blob] = w
	}
	return w
}

// A commentFinder tells whether bytes of s are in comments, as YAML, TOML, shells
// and units write them. It is quickest when it is asked in order.
type commentFinder struct {
	s string
	// The state is that of the line up to the index done.
	done           int
	quote          byte
	begun, comment bool
}

func (c *commentFinder) has(i int) bool {
	if i < c.done && c.done-i <= stride {
		return c.comment // Two terms overlap.
	} else if i < c.done {
		*c = commentFinder{s: c.s}
	}
	if n := strings.LastIndexAny(c.s[c.done:i], "\r\n"); n >= 0 {
		*c = commentFinder{s: c.s, done: c.done + n + 1}
	}
	for ; c.done < i && !c.comment; c.done++ {
		switch b := c.s[c.done]; {
		case b == '\\' && c.done+1 < i:
			c.done++
		case c.quote != 0:
			if b == c.quote {
				c.quote = 0
			}
		case b == '"' || b == '\'':
			c.quote = b
		case b == '#':
			c.comment = !c.begun || c.s[c.done-1] == ' ' || c.s[c.done-1] == '\t'
		case b == ';':
			c.comment = !c.begun
		case b == ' ' || b == '\t':
			continue
		}
		c.begun = true
	}
	c.done = i
	return c.comment
}
