// Package limit counts what the reading of one input costs, and ends the reading at the
// first limit that it passes. Every layer of the reading shares one [Meter].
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
	// MaxUnpacked bounds the bytes that are decoded, filled in or read from a root.
	MaxUnpacked = 16 << 20
	// MaxDepth bounds how many files may be inside one another.
	MaxDepth = 16
	// MaxNesting bounds the control flow of a template or a script.
	MaxNesting = 64
	// MaxPasses bounds how often an input is read for its other branches.
	MaxPasses = 8
	// MaxNodes bounds the Nodes of one pass.
	MaxNodes = 1000
)

// Kind is a thing of which one pass over an input has a limited number.
type Kind int

// The kinds.
const (
	Unpacked Kind = iota
	Expanded
	Parts
	Files
	Nodes
	Mentions
	Steps
	Findings
)

// limits has, for each kind, the most that a pass may count and what a message calls it.
var limits = [...]struct {
	most   int
	things string
}{
	Unpacked: {MaxUnpacked, "unpacked bytes"},
	Expanded: {16 << 20, "expanded variables and copied files"},
	Parts:    {userdata.MaxParts, "parts of an archive"},
	Files:    {20_000, "files"},
	Nodes:    {MaxNodes, "Nodes"},
	Mentions: {20_000, "mentions of labels or taints"},
	Steps:    {400_000, "words and commands in scripts and units"},
	Findings: {20_000, "findings"},
}

// A Meter counts the cost of one pass. Its zero value has counted nothing.
type Meter struct {
	// Envelopes opens gzip and MIME, within their own limits.
	Envelopes userdata.Budget

	used    [len(limits)]int
	refusal *finding.Finding
}

// Count counts n more of a kind, which the text at has cost, and reports whether the
// reading may go on.
func (m *Meter) Count(kind Kind, n int, at text.Text) bool {
	m.used[kind] += n
	if m.used[kind] > limits[kind].most && m.refusal == nil {
		m.Refuse(finding.Exceeded(at.Place(), "more than the limit of "+kind.limit(), "split the input, or check its parts one by one"))
	}
	return m.refusal == nil
}

func (k Kind) limit() string {
	if k == Unpacked || k == Expanded {
		return fmt.Sprintf("%d MiB of %s", limits[k].most>>20, limits[k].things)
	}
	return fmt.Sprintf("%d %s", limits[k].most, limits[k].things)
}

// Used returns how much of a kind has been counted.
func (m *Meter) Used(kind Kind) int { return m.used[kind] }

// MayParse counts a script, a unit or an environment file, and reports whether the reading
// may go on. A parser keeps up to a few hundred bytes for each word or punctuation mark.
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
	return m.Count(Steps, marks/2+1, t) && m.Count(Unpacked, t.Len(), t)
}

// Expand counts a value that is expanded, and returns it. Past the limit it returns nothing.
func (m *Meter) Expand(value text.Text) text.Text {
	if !m.Count(Expanded, value.Size()+1, value) {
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
