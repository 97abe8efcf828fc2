// Package limit holds the one budget of work for the reading of an input, and ends the
// reading at the first limit that it passes. Every layer of the reading shares one [Meter].
package limit

import (
	"errors"
	"fmt"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
)

const (
	// MaxSize bounds the bytes of one file.
	MaxSize = document.MaxSize
	// MaxDepth bounds how many files may be inside the input.
	MaxDepth = 16
	// MaxNesting bounds the control flow of a template or a script.
	MaxNesting = 64
	// MaxCalls bounds how many functions of a script may be running at once.
	MaxCalls = 64
	// MaxNodes bounds the Nodes of one input.
	MaxNodes = 1000
)

// Budget is the work that one input may cost. A unit is about one byte of memory, or five
// nanoseconds of a processor.
const Budget = 160_000_000

// A Cost is the units of work that one of something takes.
type Cost int

// The costs.
const (
	// Copied is a byte that is expanded, copied or searched.
	Copied Cost = 1
	// Unpacked is a byte that is decoded, filled in or parsed.
	Unpacked Cost = 8
	// Step is a word, a command, a placeholder, or an operation on conditions.
	Step Cost = 128
	// Record is a file, a finding or a Node, each time that it is made.
	Record Cost = 1024
)

// Kind is a thing of which an input may have a limited number, whatever work they take.
type Kind int

// The kinds.
const (
	Parts Kind = iota
	Files
	Nodes
	Mentions
	Findings
)

// limits has, for each kind, the most that an input may have and what a message calls it.
var limits = [...]struct {
	most   int
	things string
}{
	Parts:    {userdata.MaxParts, "parts of an archive"},
	Files:    {20_000, "files"},
	Nodes:    {MaxNodes, "Nodes"},
	Mentions: {20_000, "mentions of labels or taints"},
	Findings: {20_000, "findings"},
}

// A Meter counts the cost of one input. Its zero value has counted nothing.
type Meter struct {
	Tally
	spent   int
	refusal *finding.Finding
	// last is the latest text that has been charged for, since some work has none of its own.
	last text.Text
}

// A Tally is the things that an input has been seen to have. Whoever reads a part of the
// input once more puts the earlier Tally back, so that only the work counts twice.
type Tally struct {
	// Envelopes opens gzip and MIME, within their own limits.
	Envelopes userdata.Budget
	counts    [len(limits)]int
}

// Charge takes n times a cost from the budget for the text at, and reports whether the
// reading may go on.
func (m *Meter) Charge(cost Cost, n int, at text.Text) bool {
	m.spent += int(cost) * min(n, Budget+1)
	if at.Len() > 0 {
		m.last = at
	}
	if m.spent > Budget && m.refusal == nil {
		cause := fmt.Sprintf("more work than the limit of %d million units, which is that of about 200,000 commands or 8 MiB of text", Budget/1_000_000)
		m.Refuse(finding.Exceeded(m.last.Place(), cause, splitInput))
	}
	return m.refusal == nil
}

const splitInput = "split the input, or check its parts one by one"

// Count counts n more of a kind, which the text at has brought, and reports whether the
// reading may go on.
func (m *Meter) Count(kind Kind, n int, at text.Text) bool {
	m.counts[kind] += n
	if l := limits[kind]; m.counts[kind] > l.most && m.refusal == nil {
		m.Refuse(finding.Exceeded(at.Place(), fmt.Sprintf("more than the limit of %d %s", l.most, l.things), splitInput))
	}
	return m.Charge(Record, n, at)
}

// Spent returns the units of work so far.
func (m *Meter) Spent() int { return m.spent }

// Left returns the units of work that the budget still has.
func (m *Meter) Left() int { return Budget - m.spent }

// MayParse charges for a script, a unit or an environment file, and reports whether the
// reading may go on. A parser keeps up to a few hundred bytes for each word or punctuation mark.
func (m *Meter) MayParse(t text.Text) bool {
	marks, wasBlank := 0, false
	for _, c := range []byte(t.String()) {
		isBlank := c == ' ' || c == '\t'
		isAlphanumeric := '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !isAlphanumeric && (!isBlank || !wasBlank) {
			marks++
		}
		wasBlank = isBlank
	}
	return m.Charge(Step, 2*marks+1, t) && m.Charge(Unpacked, t.Len(), t)
}

// Copy charges for a copy of a value, and returns the value. Past the limit it returns nothing.
func (m *Meter) Copy(value text.Text) text.Text {
	if !m.Charge(Copied, value.Size()+1, value) {
		return text.Text{}
	}
	return value
}

// Refuse ends the reading with an error. Every reader then has nothing left to do.
func (m *Meter) Refuse(f finding.Finding) {
	if m.refusal == nil {
		m.refusal = &f
	}
}

// RefuseIfLimit ends the reading if err is a finding with the code Limit.
func (m *Meter) RefuseIfLimit(err error) {
	var f finding.Finding
	if errors.As(err, &f) && f.Code == finding.Limit {
		m.Refuse(f)
	}
}

// RefuseDepth ends the reading because the text at is nested in more than most levels.
func (m *Meter) RefuseDepth(at text.Text, most int) {
	m.Refuse(finding.Exceeded(at.Place(), fmt.Sprintf("nested deeper than the limit of %d levels", most), "flatten it"))
}

// Refused reports whether the reading has ended.
func (m *Meter) Refused() bool { return m.refusal != nil }

// Refusal returns the first limit that was passed, or nil.
func (m *Meter) Refusal() *finding.Finding { return m.refusal }

// TooLarge returns the error for a file of more than [MaxSize] bytes.
func TooLarge(name string) finding.Finding {
	return finding.Exceeded(text.Place{File: name}, "larger than the limit of 4 MiB for one file", "split it, or check its parts one by one")
}
