package document

import (
	"iter"
	"strings"
)

// A Section is a line of YAML that is not indented, with the indented and blank lines after it.
type Section struct {
	Start, End int
	// Head is that first line, without the white space at its end.
	Head string
}

// Outline yields the sections of a text. It parses nothing, and so lets a caller leave out what is not worth parsing.
func Outline(s string) iter.Seq[Section] {
	return func(yield func(Section) bool) {
		var section Section
		for line := range strings.Lines(s) {
			isHead := line[0] != ' ' && !isBreak(line[0])
			if isHead && section.End > section.Start {
				if !yield(section) {
					return
				}
				section.Start = section.End
			}
			if section.End == section.Start {
				section.Head = strings.TrimRight(line, " \t\r\n")
			}
			section.End += len(line)
		}
		yield(section)
	}
}
