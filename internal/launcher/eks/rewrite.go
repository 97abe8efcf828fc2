package eks

import (
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/systemd"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

// A Rewriter puts new uses of our two flags in the place of all that a line has, and
// leaves every other word as it is spelt. It knows quotes but not escapes, so what it
// writes must be read back.
type Rewriter struct {
	Minor     version.Minor
	Templated bool
	// Windows says that the line is one of Windows, where a single quote is plain text.
	Windows bool
	// Labels and Taints are the new words.
	Labels, Taints []string
	// TaintsFirst puts the taints before the labels, where both go at the end.
	TaintsFirst bool
	// InPlace puts each flag where its last use was. Without it, that is done only for a
	// flag that a placeholder follows, and which must therefore not overtake it.
	InPlace bool
}

// wordSpan is one word of a line, as a range of one of its pieces.
type wordSpan struct {
	piece, start, end int
	// next is where the following word of the piece starts.
	next int
	role kubelet.Role
}

// Rewrite takes a line in pieces, such as the items of a list. It returns what becomes
// of each piece, and the words to add after them all.
func (r Rewriter) Rewrite(pieces []string) (rewritten, tail []string) {
	words := r.words(pieces)
	// changed has the new text of each word that changes.
	changed := map[int]string{}
	for i, w := range words {
		if w.role == kubelet.LabelsWord || w.role == kubelet.TaintsWord {
			changed[i] = ""
		}
	}
	labels := r.place(words, kubelet.LabelsWord, r.Labels, changed)
	taints := r.place(words, kubelet.TaintsWord, r.Taints, changed)
	tail = slices.Concat(labels, taints)
	if r.TaintsFirst {
		tail = slices.Concat(taints, labels)
	}
	r.giveBooleansValues(pieces, words, changed, tail)

	rewritten = slices.Clone(pieces)
	var out strings.Builder
	done := 0
	for i, w := range words {
		piece := pieces[w.piece]
		if word, isChanged := changed[i]; isChanged && word == "" {
			out.WriteString(piece[done:w.start])
			done = w.next
		} else if isChanged {
			out.WriteString(piece[done:w.start] + word)
			done = w.end
		}
		if i+1 == len(words) || words[i+1].piece != w.piece {
			rewritten[w.piece] = out.String() + piece[done:]
			out.Reset()
			done = 0
		}
	}
	return rewritten, tail
}

// place puts the new words of one flag over its last use, or else returns them for the end.
func (r Rewriter) place(words []wordSpan, role kubelet.Role, uses []string, changed map[int]string) []string {
	beforeOpen := false
	for i, w := range slices.Backward(words) {
		beforeOpen = beforeOpen || w.role == kubelet.OpenWord
		if w.role != role {
			continue
		}
		if !beforeOpen && !r.InPlace {
			break
		}
		changed[i] = strings.Join(uses, " ")
		return nil
	}
	return uses
}

// giveBooleansValues gives its value to each bare boolean that would lack one in the kubelet's
// second parse, or would take our taints for it.
func (r Rewriter) giveBooleansValues(pieces []string, words []wordSpan, changed map[int]string, tail []string) {
	next := strings.Join(tail, " ")
	for i, w := range slices.Backward(words) {
		word, isChanged := changed[i]
		if !isChanged {
			word = pieces[w.piece][w.start:w.end]
		}
		takesTaints := r.Minor.Supports(version.ConfigTaints) && strings.HasPrefix(next, "--"+syntax.TaintsFlag)
		if w.role == kubelet.GreedyWord && (next == "" || takesTaints) {
			changed[i] = word + "=true"
		}
		if word != "" {
			next = word
		}
	}
}

// quotes returns the marks that keep blanks within a word.
func (r Rewriter) quotes() string {
	if r.Windows {
		return `"`
	}
	return `"'`
}

func (r Rewriter) withoutQuotes(word string) string {
	for _, quote := range r.quotes() {
		word = strings.ReplaceAll(word, string(quote), "")
	}
	return word
}

// words cuts the pieces at the blanks that are outside quotes and placeholders.
func (r Rewriter) words(pieces []string) []wordSpan {
	var words []wordSpan
	var args []text.Text
	for i, piece := range pieces {
		shape := piece
		if r.Templated {
			shape = placeholder.Mask(piece)
		}
		for start := skipBlanks(shape, 0); start < len(shape); {
			end := r.endOfWord(shape, start)
			w := wordSpan{piece: i, start: start, end: end, next: skipBlanks(shape, end)}
			words = append(words, w)
			args = append(args, text.Plain(r.withoutQuotes(piece[start:end])))
			start = w.next
		}
	}
	for i, role := range kubelet.Roles(args, r.Templated) {
		words[i].role = role
	}
	return words
}

func skipBlanks(s string, from int) int {
	return len(s) - len(strings.TrimLeft(s[from:], systemd.Blanks))
}

func (r Rewriter) endOfWord(s string, start int) int {
	var quote byte
	for i := start; i < len(s); i++ {
		switch c := s[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
		case strings.IndexByte(r.quotes(), c) >= 0:
			quote = c
		case strings.IndexByte(systemd.Blanks, c) >= 0:
			return i
		}
	}
	return len(s)
}
