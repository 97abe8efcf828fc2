package boot

import (
	"fmt"
	"iter"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// A ledger accounts for every mention of an input. It knows each by the origin of
// its bytes, so two that share a line or a blob are never taken for one another.
type ledger struct {
	search
	mentions []*entry
	byOrigin map[text.Origin]*entry
	// mentioned has the bytes of the mentions, and hinted those of every term.
	mentioned, hinted text.Set
	// settled has the bytes that, in this pass, have fed a Node, have given a finding,
	// or were overridden on purpose.
	settled text.Set
}

// An entry is one mention.
type entry struct {
	// at is the word, or the blob that holds it.
	at            text.Text
	blob, comment bool
	// accounted says that a finished pass has accounted for it.
	accounted bool
	// possible says that the word has other meanings too.
	possible bool
	// within is the blob from which its text was decoded, if there is one.
	within *entry
	// reason says why it is unread, if a reader knows.
	reason string
}

// enter adds the mentions of t to the ledger, and returns the weight of its heaviest
// term. A text is entered again whenever it is taken out of its quotes, because only
// then do its own comments show.
func (r *reading) enter(t text.Text, within *entry) (heaviest weight) {
	comments := commentFinder{s: t.String()}
	for h := range r.hits(t.String(), 0, hint) {
		at, comment := t.Slice(h.start, h.end), comments.has(h.start)
		if !comment {
			heaviest = max(heaviest, h.weight)
			r.hinted.Add(at)
		}
		if h.weight < possible || h.weight == possible && !h.key {
			continue
		}
		e := r.byOrigin[at.Origin(0)]
		if e == nil {
			if !r.within(&r.counts.mentions, 1, at) {
				break
			}
			e = &entry{at: at, blob: h.blob, possible: h.weight == possible, within: within}
			r.mentions, r.byOrigin[at.Origin(0)] = append(r.mentions, e), e
		}
		if e.comment = comment; !comment {
			r.mentioned.Add(at)
		}
	}
	return heaviest
}

// isOpen reports whether the mention has yet to be accounted for.
func (l *ledger) isOpen(e *entry) bool { return !e.comment && !l.settled.Overlaps(e.at) }

// endPass keeps what the pass has accounted for. The next one starts afresh, so that it
// reads a mention that they share in the same way.
func (l *ledger) endPass() {
	for _, e := range l.mentions {
		e.accounted = e.accounted || !l.isOpen(e)
	}
	l.settled = text.Set{}
}

// open yields the mentions of t that have yet to be accounted for.
func (l *ledger) open(t text.Text) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		if !l.mentioned.Overlaps(t) {
			return
		}
		for h := range l.hits(t.String(), 0, possible) {
			if e := l.byOrigin[t.Origin(h.start)]; e != nil && l.isOpen(e) && !yield(e) {
				return
			}
		}
	}
}

// hasOpen reports whether t has a mention that has yet to be accounted for.
func (l *ledger) hasOpen(t text.Text) bool {
	for range l.open(t) {
		return true
	}
	return false
}

// settle accounts for the mentions of t with no finding. That is right only for
// ordinary layering, where something overrides or clears them on purpose.
func (l *ledger) settle(t text.Text) { l.settled.Add(t) }

// excuse gives the reason for the [Unread] note that each mention of t gets if
// nothing accounts for it. The reason completes "this is not read, because".
func (l *ledger) excuse(t text.Text, reason string) {
	for e := range l.open(t) {
		e.reason = reason
	}
}

// name returns how a message refers to the mention.
func (e *entry) name() string {
	if e.blob {
		return "encoded text that may set labels or taints"
	}
	return fmt.Sprintf("%q", e.at.String())
}

// unread returns a note for each mention that nothing has accounted for. A possible
// one gets a note only if the input would else give no answer at all.
func (l *ledger) unread(hasNodes bool) []finding.Finding {
	var notes []finding.Finding
	for _, e := range l.mentions {
		if e.accounted || e.possible && hasNodes {
			continue
		}
		reason := e.reason
		if reason == "" {
			reason = "no launcher that nodemark knows is seen to use it"
		}
		notes = append(notes, finding.Finding{
			Code: finding.Unread, Severity: finding.Note, Place: e.at.Place(),
			Cause:  e.name() + " is not read, because " + reason,
			Remedy: "check the file that the machine really gets, or check this by hand",
		})
	}
	return notes
}
