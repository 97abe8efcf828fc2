package tree

import (
	"github.com/nodemark/nodemark/internal/boot/machine"
)

// A Language makes boot files and pools of the files of a tree.
type Language interface {
	// Start returns the evaluation of one tree.
	Start(*Tree) Evaluation
}

// An Evaluation is what a [Language] does with one tree.
type Evaluation interface {
	// Take is called with each file of the search, from several goroutines. It reports whether the file is the language's own.
	Take(path, content string, isNamed bool) bool
	// Finish is called last, with the paths of the other files that may mention labels or taints.
	Finish(mentioning []string) Evaluated
}

// Evaluated is the result of an [Evaluation].
type Evaluated struct {
	Report machine.Report
	// Filled has the names of the files that it has read as parts of its own, and that are not read again.
	Filled map[string]bool
	// Errors are for what the search names, and what is past a limit.
	Errors []error
}
