package main

import (
	"regexp"
	"strings"

	"github.com/nodemark/nodemark/kubeletargs/boot"
)

// An excerpt is the offending entry, or a field of it, as a line of its file has it. The rest of the line may
// hold a secret, so an excerpt has only a taint's own fields, or words that the finding's cause has too.
type excerpt struct {
	line  int
	entry string
	// before and after are an ellipsis where the line has more.
	before, after string
}

// An excerpter keeps the lines of the last file, since findings come in the order of their files.
type excerpter struct {
	sources *sources
	file    string
	lines   []string
}

// longestLine bounds the work for each finding. What is longer is encoded or generated.
const longestLine = 4096

var word = regexp.MustCompile("[^\\s=:,;\"'`\\[\\]{}()\\\\]+")

func (e *excerpter) of(f boot.Finding) []excerpt {
	if f.File != e.file {
		e.file, e.lines = f.File, splitLines(decode(e.sources.read(f.File)))
	}
	if fields := e.taintAt(f.Line); fields != nil {
		return fields
	}
	said := map[string]bool{}
	for _, each := range word.FindAllString(f.Cause, -1) {
		said[each] = true
	}
	line := e.line(f.Line)
	start, end := longestRun(line, said)
	if !isEntry(line[start:end]) {
		return nil
	}
	return []excerpt{{f.Line, line[start:end], ellipsis(line[:start]), ellipsis(line[end:])}}
}

// line returns "" for one that the file lacks, or that is too long.
func (e *excerpter) line(number int) string {
	if number < 1 || number > len(e.lines) || len(e.lines[number-1]) > longestLine {
		return ""
	}
	return e.lines[number-1]
}

// taintField matches a line of YAML, JSON or HCL that is one field of a taint. The first group starts an item.
var taintField = regexp.MustCompile(`^\s*(- +)?("?(key|value|effect)"? *[:=] *["']?[\w./-]*["']?),?\s*(?:#.*)?$`)

// taintAt returns the fields of a taint that has one on each line, if the line is among them.
func (e *excerpter) taintAt(number int) (fields []excerpt) {
	const mostFields = 3
	first := number
	for first > number-mostFields+1 && continuesItem(e.line(first)) && taintField.MatchString(e.line(first-1)) {
		first--
	}
	hasEffect := false
	for n := first; n < first+mostFields; n++ {
		match := taintField.FindStringSubmatch(e.line(n))
		if match == nil || n > first && !continuesItem(e.line(n)) {
			break
		}
		fields, hasEffect = append(fields, excerpt{line: n, entry: match[2]}), hasEffect || match[3] == "effect"
	}
	if !hasEffect {
		return nil
	}
	return fields
}

func continuesItem(line string) bool {
	match := taintField.FindStringSubmatch(line)
	return match != nil && match[1] == ""
}

// longestRun returns the longest part of a line whose words are all said, and that is no more than one entry.
func longestRun(line string, said map[string]bool) (start, end int) {
	runStart, runEnd := -1, 0
	for _, at := range word.FindAllStringIndex(line, -1) {
		if !said[line[at[0]:at[1]]] {
			runStart = -1
			continue
		}
		if runStart < 0 || !joinsEntry.MatchString(line[runEnd:at[0]]) {
			runStart = at[0]
		}
		runEnd = at[1]
		if runEnd-runStart > end-start {
			start, end = runStart, runEnd
		}
	}
	return withQuotes(line, start, end)
}

// joinsEntry matches what stands between a key and its value.
var joinsEntry = regexp.MustCompile(`^["']?\s*[=:]+\s*["']?$`)

// withQuotes widens a part of a line by a quote at either end.
func withQuotes(line string, start, end int) (int, int) {
	part := line[start:end]
	for _, quote := range []string{`"`, `'`} {
		if !strings.Contains(part, quote) {
			continue
		}
		if strings.HasSuffix(line[:start], quote) {
			start--
		}
		if strings.HasPrefix(line[end:], quote) {
			end++
		}
	}
	return start, end
}

// isEntry tells an entry from a word that a cause has by chance, such as "kubelet".
func isEntry(s string) bool { return strings.Trim(s, "abcdefghijklmnopqrstuvwxyz") != "" }

func ellipsis(rest string) string {
	if strings.Trim(rest, " \t-,\"'\\") == "" {
		return ""
	}
	return "…"
}
