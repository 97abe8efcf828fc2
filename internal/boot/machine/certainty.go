package machine

import (
	"slices"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// This file tells which findings hold on every outcome.

// A findingID is what a finding has on every outcome that gives it. The cause of one that
// names a key may have that key's index in a list, which varies.
type findingID struct {
	code     finding.Code
	severity finding.Severity
	place    text.Place
	subject  string
}

func idOf(f finding.Finding) findingID {
	subject := f.Text()
	if f.Key != "" && f.Severity == finding.Error {
		subject = f.Key
	}
	return findingID{f.Code, f.Severity, f.Place, placeholder.Redact(subject)}
}

// joinFindings returns the findings of some outcomes. An error becomes a warning unless each list
// has it and complete is set, which says that there is no other outcome.
func joinFindings(lists [][]finding.Finding, complete bool) []finding.Finding {
	var joined []finding.Finding
	// counts has the number of lists with a finding, and first and last the indexes of the first and the latest.
	counts, first, last := map[findingID]int{}, map[findingID]int{}, map[findingID]int{}
	for i, list := range lists {
		for _, f := range list {
			id := idOf(f)
			if counts[id] == 0 {
				first[id] = i
			}
			if counts[id] == 0 || last[id] != i {
				counts[id]++
			}
			last[id] = i
			if first[id] == i {
				joined = append(joined, f)
			}
		}
	}
	for i, f := range joined {
		if f.Severity == finding.Error && (!complete || counts[idOf(f)] < len(lists)) {
			joined[i] = onSomePaths(f)
		}
	}
	return joined
}

// onSomePaths returns the warning for an error that is not certain.
func onSomePaths(f finding.Finding) finding.Finding {
	cause, remedy := f.Explain()
	return finding.Warn(f.Code, f.Place, "on some paths: "+cause, remedy)
}

// isFault reports whether f keeps a Node from joining. A Node that only loses an entry still joins.
func isFault(f finding.Finding) bool { return f.Severity == finding.Error && f.Code != finding.Lost }

func withoutFaults(lists [][]finding.Finding) [][]finding.Finding {
	others := make([][]finding.Finding, len(lists))
	for i, list := range lists {
		others[i] = slices.DeleteFunc(slices.Clone(list), isFault)
	}
	return others
}

// faultsOf returns the faults that every list has. If there is none, it returns them all.
func faultsOf(lists [][]finding.Finding) []finding.Finding {
	faults := make([][]finding.Finding, len(lists))
	for i, list := range lists {
		faults[i] = slices.DeleteFunc(slices.Clone(list), func(f finding.Finding) bool { return !isFault(f) })
	}
	if joined := joinFindings(faults, true); slices.ContainsFunc(joined, isFault) {
		return joined
	}
	return slices.Concat(faults...)
}
