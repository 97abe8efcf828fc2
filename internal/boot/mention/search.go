package mention

import (
	"encoding/base64"
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
)

// A search looks for terms, also inside blobs. It remembers each blob, so that it decodes
// none twice.
type search struct {
	vocabulary *Vocabulary
	blobs      map[string]Weight
	// budget is the search's own, since it looks into blobs that a format then opens too.
	budget  userdata.Budget
	gzipped int
	// decoded counts the bytes that have come out of blobs.
	decoded int
}

// maxGzipped bounds the blobs of gzip. To set up a reader costs as much as to inflate 2 KiB.
const maxGzipped = userdata.MaxInflated / (2 << 10)

func (sr *search) holds(s string, least Weight) bool { return sr.weigh(s, 0, least, least) >= least }

// weigh returns the weight of the heaviest term of s outside comments. It passes over terms
// that are lighter than least, and stops at the first that weighs enough. The depth is the
// number of blobs round s.
func (sr *search) weigh(s string, depth int, least, enough Weight) (heaviest Weight) {
	if userdata.IsGzip(text.Plain(s)) {
		return sr.remember(s, func() Weight { return sr.weighGzip(s, depth) })
	}
	if depth > 0 {
		sr.decoded += len(s)
	}
	decoded, _ := text.Decode(text.Plain(s))
	comments := NewCommentFinder(decoded.String())
	for h := range sr.hits(decoded.String(), depth, query{least: least}) {
		if h.weight > heaviest && !comments.InComment(h.start) {
			heaviest = h.weight
		}
		if heaviest >= enough {
			break
		}
	}
	return heaviest
}

// weighGzip returns [Certain] past a limit: what we cannot look into must not pass in silence.
func (sr *search) weighGzip(s string, depth int) Weight {
	sr.gzipped++
	if depth > limit.MaxDepth || sr.gzipped > maxGzipped {
		return Certain
	}
	content, err := sr.budget.Inflate(s)
	if errors.Is(err, userdata.ErrTooLarge) {
		return Certain
	}
	found := sr.weigh(content, depth+1, Hint, Certain)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		// An escape of the enclosing format may have cut the blob short.
		return max(found, Possible)
	}
	return found
}

// hits yields the terms of s that are asked for, and then its blobs. Each of the
// two comes mostly in order.
func (sr *search) hits(s string, depth int, asked query) iter.Seq[hit] {
	return func(yield func(hit) bool) {
		if isOneBlob(s) {
			s = strings.TrimRight(s, "=\r\n")
			if w := sr.weighBlob(s, depth); w >= asked.least {
				yield(hit{end: len(s), weight: w, blob: true})
			}
			return
		}
		for h := range sr.vocabulary.hits(s, asked) {
			if !yield(h) {
				return
			}
		}
		for start, end := range blobs(s) {
			if w := sr.weighBlob(s[start:end], depth); w >= asked.least && !yield(hit{start: start, end: end, weight: w, blob: true}) {
				return
			}
		}
	}
}

// isOneBlob reports whether s is a long line of base64 and nothing else, as much user data is.
func isOneBlob(s string) bool {
	const shortest = 256
	digits := strings.TrimRight(s, "=\r\n")
	for i := range len(digits) {
		if !isBase64(digits[i]) {
			return false
		}
	}
	return len(digits) >= shortest
}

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
			// The letter of an escape such as \n is no digit.
			if start > 0 && s[start-1] == '\\' && strings.ContainsRune("nrt", rune(s[start])) {
				start++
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

func (sr *search) weighBlob(blob string, depth int) Weight {
	return sr.remember(blob, func() Weight {
		digits := blob
		if strings.ContainsAny(blob, "\\ \t") {
			digits = unwrap.Replace(blob)
		}
		// User data mostly has its mentions near the start, and then the rest need not be decoded twice.
		const head = 4096
		if len(digits) > 2*head {
			data, _ := base64.RawStdEncoding.DecodeString(digits[:head])
			if !userdata.IsGzip(text.Plain(string(data))) && sr.weigh(string(data), depth+1, Certain, Certain) == Certain {
				return Certain
			}
		}
		// A word of the next line may have joined the run, so its end need not be valid.
		data, _ := base64.RawStdEncoding.DecodeString(digits)
		return sr.weigh(string(data), depth+1, Hint, Certain)
	})
}

// remember returns the weight of a blob, and calls weigh only if it does not know that yet.
func (sr *search) remember(blob string, weigh func() Weight) Weight {
	// Most short runs are paths or names, and are quicker to decode than to remember.
	const worthRemembering = 64
	if len(blob) < worthRemembering {
		return weigh()
	}
	if w, ok := sr.blobs[blob]; ok {
		return w
	}
	if sr.blobs == nil {
		sr.blobs = map[string]Weight{}
	}
	w := weigh()
	sr.blobs[blob] = w
	return w
}
