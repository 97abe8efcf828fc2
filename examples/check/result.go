package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/kubeletargs/boot"
)

// A result is what all inputs come to. No finding that is ignored is in any other field than ignored.
type result struct {
	boot.Report
	// findings has those of the report and of its Nodes, each once, and says whether each is listed.
	findings map[boot.Finding]bool
	ignored  []boot.Finding
	// listedNodes are those that the text shows.
	listedNodes []boot.Node
	sources     *sources
}

func newResult(s *sources) *result { return &result{findings: map[boot.Finding]bool{}, sources: s} }

// A listing says which Nodes and notes are printed. The others are only counted.
type listing struct {
	hasFile func(name string) bool
	// hasNotes is set to list every note.
	hasNotes bool
}

func (r *result) add(report *boot.Report, isIgnored func(boot.Finding) bool, l listing) {
	keep := func(findings []boot.Finding, listsNotes bool) (kept []boot.Finding) {
		for _, f := range findings {
			if isIgnored(f) {
				r.ignored = append(r.ignored, f)
				continue
			}
			kept = append(kept, f)
			r.findings[f] = r.findings[f] || f.Severity != boot.Note || listsNotes || l.hasFile(f.File)
		}
		return kept
	}
	for _, n := range report.Nodes {
		isListed := l.hasFile(n.File)
		n.Findings = keep(n.Findings, l.hasNotes || isListed)
		r.Nodes = append(r.Nodes, n)
		if isListed {
			r.listedNodes = append(r.listedNodes, n)
		}
	}
	r.Findings = append(r.Findings, keep(report.Findings, l.hasNotes)...)
	r.Read = append(r.Read, report.Read...)
}

// sort is called once all reports have been added.
func (r *result) sort() {
	for _, nodes := range [][]boot.Node{r.Nodes, r.listedNodes} {
		slices.SortStableFunc(nodes, func(a, b boot.Node) int { return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line) })
	}
	r.Findings = slices.Compact(slices.SortedFunc(slices.Values(r.Findings), byPlace))
	r.ignored = slices.Compact(slices.SortedFunc(slices.Values(r.ignored), byPlace))
	r.Read = slices.Compact(slices.Sorted(slices.Values(r.Read)))
}

func byPlace(a, b boot.Finding) int {
	return cmp.Or(
		strings.Compare(a.File, b.File), a.Line-b.Line,
		cmp.Compare(a.Severity, b.Severity), strings.Compare(a.Message, b.Message), cmp.Compare(a.Code, b.Code),
	)
}

// listed returns the findings that are printed: notes, then warnings, and then errors, which so stay in sight.
func (r *result) listed() (findings []boot.Finding) {
	for f, isListed := range r.findings {
		if isListed {
			findings = append(findings, f)
		}
	}
	rank := map[boot.Severity]int{boot.Note: 0, boot.Warning: 1, boot.Error: 2}
	slices.SortFunc(findings, func(a, b boot.Finding) int { return cmp.Or(rank[a.Severity]-rank[b.Severity], byPlace(a, b)) })
	return findings
}

func (r *result) count(severity boot.Severity) (n int) {
	for f := range r.findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

func (r *result) fails(isStrict bool) bool {
	return r.count(boot.Error) > 0 || isStrict && len(r.findings) > 0
}

// notRead returns the files that have fed no Node, and that have a note which says so. To ignore the note does not read them.
func (r *result) notRead() []string {
	files := map[string]bool{}
	for _, f := range slices.AppendSeq(slices.Clone(r.ignored), maps.Keys(r.findings)) {
		if _, isRead := slices.BinarySearch(r.Read, f.File); f.Code == boot.Unread && !isRead {
			files[f.File] = true
		}
	}
	return slices.Sorted(maps.Keys(files))
}

// summary returns the last line of the output.
func (r *result) summary() string {
	counts := []string{
		r.countNodes(), plural(r.count(boot.Error), "error"), plural(r.count(boot.Warning), "warning"), plural(r.count(boot.Note), "note"),
	}
	if len(r.ignored) > 0 {
		counts = append(counts, fmt.Sprint(len(r.ignored), " ignored"))
	}
	line := fmt.Sprintf("%s; %s read, %d not read, %d searched",
		strings.Join(counts, ", "), plural(len(r.Read), "file"), len(r.notRead()), r.sources.searched.Load())
	if len(r.listedNodes) < len(r.Nodes) || len(r.listed()) < len(r.findings) {
		line += " (-v lists the Nodes and notes)"
	}
	return line
}

func (r *result) countNodes() string {
	unknown := 0
	for _, n := range r.Nodes {
		if n.Verdict == boot.Unknown {
			unknown++
		}
	}
	if unknown == 0 {
		return plural(len(r.Nodes), "Node")
	}
	return fmt.Sprintf("%s (%d unknown)", plural(len(r.Nodes), "Node"), unknown)
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
