package mention

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// A Ledger accounts for every mention of an input. It knows each by the origin of
// its bytes, so two that share a line or a blob are never taken for one another.
type Ledger struct {
	search   search
	limits   *limit.Meter
	mentions []*Mention
	byOrigin map[text.Origin]*Mention
	// mentioned has the bytes of the mentions, hinted those of every term, and commented those of
	// the terms in comments.
	mentioned, hinted, commented text.Set
	// used has the bytes that have gone into a Node, have given a finding, or were overridden
	// on purpose. It has one more set for each call of [Ledger.Apart] that has not returned.
	used []text.Set
	// last is the latest whole text that was entered, and lastWeight its weight. They spare
	// [Ledger.Enter] a second search of it, or of a part of it that has no term.
	last       text.Text
	lastWeight Weight
}

// A Mention is one place where the input may set labels or taints.
type Mention struct {
	// At is the word, or the blob that holds it if Blob is set.
	At   text.Text
	Blob bool
	// UnreadReason completes "this is not read, because", if a reader knows why.
	UnreadReason string

	comment bool
	// possible says that the word has other meanings too.
	possible bool
}

// NewLedger returns an empty ledger for the terms of a vocabulary.
func NewLedger(v *Vocabulary, limits *limit.Meter) *Ledger {
	return &Ledger{search: search{vocabulary: v}, limits: limits, byOrigin: map[text.Origin]*Mention{}, used: make([]text.Set, 1)}
}

// Holds is [Vocabulary.Holds], but remembers the blobs of s for when it is entered.
func (l *Ledger) Holds(s string, least Weight) bool { return l.search.holds(s, least) }

// Enter adds the mentions of t, and returns the weight of its heaviest term. A text is
// entered again whenever it is taken out of its quotes, because only then do its own comments show.
func (l *Ledger) Enter(t text.Text) (heaviest Weight) {
	switch isPart := t.IsPartOf(l.last); {
	case isPart && t.Len() == l.last.Len():
		return l.lastWeight
	case isPart && !l.hadTerm(t):
		return 0
	case !isPart && t.IsOfOnePiece():
		defer func() { l.last, l.lastWeight = t, heaviest }()
	}
	comments := NewCommentFinder(t.String())
	for h := range l.search.hits(t.String(), 0, query{least: Hint}) {
		at, comment := t.Slice(h.start, h.end), comments.InComment(h.start)
		if comment {
			l.commented.Add(at)
		} else {
			heaviest = max(heaviest, h.weight)
			l.hinted.Add(at)
		}
		if h.weight < Possible || h.weight == Possible && !h.key {
			continue
		}
		m := l.Starting(at)
		if m == nil {
			if !l.limits.Count(limit.Mentions, 1, at) {
				break
			}
			m = &Mention{At: at, Blob: h.blob, possible: h.weight == Possible}
			if h.meant != "" {
				m.UnreadReason = fmt.Sprintf("capital and small letters count, and it should be %q", h.meant)
			}
			l.add(m)
		}
		m.comment = comment
		if !comment {
			l.mentioned.Add(at)
		}
	}
	l.limits.Charge(limit.Copied, 2*l.search.decoded, t)
	l.search.decoded = 0
	return heaviest
}

// Reenter is [Ledger.Enter] for bytes that have all been entered before. It searches them only
// if they had a term then.
func (l *Ledger) Reenter(t text.Text) Weight {
	if !l.hadTerm(t) {
		return 0
	}
	return l.Enter(t)
}

func (l *Ledger) hadTerm(t text.Text) bool { return l.hinted.Overlaps(t) || l.commented.Overlaps(t) }

// EnterGzip is [Ledger.Enter] for gzip data, which is one mention if it holds any.
func (l *Ledger) EnterGzip(blob text.Text) {
	if l.Holds(blob.String(), Certain) {
		l.add(&Mention{At: blob, Blob: true})
		l.mentioned.Add(blob)
	}
}

func (l *Ledger) add(m *Mention) {
	l.mentions = append(l.mentions, m)
	l.byOrigin[m.At.Origin(0)] = m
}

// Starting returns the mention that starts where t does, or nil.
func (l *Ledger) Starting(t text.Text) *Mention { return l.byOrigin[t.Origin(0)] }

// In reports whether t has any byte of a mention.
func (l *Ledger) In(t text.Text) bool { return l.mentioned.Overlaps(t) }

// HintIn reports whether t has any byte of a term, be it only a [Hint].
func (l *Ledger) HintIn(t text.Text) bool { return l.hinted.Overlaps(t) }

// isOpen reports whether the mention has yet to be accounted for.
func (l *Ledger) isOpen(m *Mention) bool { return !m.comment && !l.AnyUsed(m.At) }

// Open yields the mentions of t that have yet to be accounted for.
func (l *Ledger) Open(t text.Text) iter.Seq[*Mention] {
	return func(yield func(*Mention) bool) {
		if !l.In(t) || !l.limits.Charge(limit.Copied, 2*t.Len(), t) {
			return
		}
		for h := range l.search.hits(t.String(), 0, query{least: Possible, inPart: true}) {
			if m := l.byOrigin[t.Origin(h.start)]; m != nil && l.isOpen(m) && !yield(m) {
				return
			}
		}
	}
}

// HasOpen reports whether [Ledger.Open] yields any mention.
func (l *Ledger) HasOpen(t text.Text) bool {
	for range l.Open(t) {
		return true
	}
	return false
}

// HasAnyOpen reports whether any mention of the input has yet to be accounted for.
func (l *Ledger) HasAnyOpen() bool { return slices.ContainsFunc(l.mentions, l.isOpen) }

// MarkUsed accounts for the mentions of t with no finding. That is right if a Node is
// made from them, or if something overrides or clears them on purpose.
func (l *Ledger) MarkUsed(t text.Text) { l.used[len(l.used)-1].Add(t) }

// Disregard is [Ledger.MarkUsed] on every outcome, for text whose words are no mentions.
func (l *Ledger) Disregard(t text.Text) { l.used[0].Add(t) }

// AnyUsed reports whether any byte of t has been marked as used.
func (l *Ledger) AnyUsed(t text.Text) bool {
	return slices.ContainsFunc(l.used, func(used text.Set) bool { return used.Overlaps(t) })
}

// SetUnreadReason sets [Mention.UnreadReason] for each open mention of t.
func (l *Ledger) SetUnreadReason(t text.Text, reason string) {
	for m := range l.Open(t) {
		m.UnreadReason = reason
	}
}

// Apart calls read, and then takes back and returns what that has marked as used. Each
// outcome of an input thus finds the same mentions open.
func (l *Ledger) Apart(read func()) text.Set {
	depth := len(l.used)
	l.used = append(l.used, text.Set{})
	read()
	used := l.used[depth]
	l.used = l.used[:depth]
	return used
}

// MarkAllUsed is [Ledger.MarkUsed] for a set that [Ledger.Apart] has returned, which it uses up.
func (l *Ledger) MarkAllUsed(used text.Set) { l.used[len(l.used)-1].Take(used) }

// String returns how a message refers to the mention.
func (m *Mention) String() string {
	if m.Blob {
		return "encoded text that may set labels or taints"
	}
	return fmt.Sprintf("%q", m.At.String())
}

// Note returns the note that says that the mention is not read.
func (m *Mention) Note() finding.Finding {
	return UnreadNote(m.At.Place(), m.String(), cmp.Or(m.UnreadReason, "no launcher that nodemark knows is seen to use it"))
}

// UnreadNote returns the note "<subject> is not read, because <reason>".
func UnreadNote(at text.Place, subject, reason string) finding.Finding {
	return finding.Finding{
		Code: finding.Unread, Severity: finding.Note, Place: at,
		Cause:  subject + " is not read, because " + reason,
		Remedy: "check the file that the machine really gets, or check this by hand",
	}
}

// Unread returns a note for each mention that nothing has accounted for. A possible
// one gets a note only if the input would else give no answer at all.
func (l *Ledger) Unread(hasNodes bool) []finding.Finding {
	var notes []finding.Finding
	for _, m := range l.mentions {
		if !l.isOpen(m) || m.possible && hasNodes {
			continue
		}
		notes = append(notes, m.Note())
	}
	return notes
}
