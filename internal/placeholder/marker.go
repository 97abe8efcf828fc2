package placeholder

import (
	"regexp"
	"strings"
)

// longestMarker keeps the search linear on a line that is full of opening marks.
const longestMarker = 256

// markers lists each spelling of a marker. The group in a pattern is the name.
var markers = []struct {
	open    string
	pattern *regexp.Regexp
	// fits reports whether a match is a marker, given the text on each side of it.
	fits func(before, after string) bool
}{
	{"__", regexp.MustCompile(`^__([A-Z][A-Z0-9_]*)__`), isOwnWord},
	{"@", regexp.MustCompile(`^@([A-Z][A-Z0-9_]*)@`), isNoDelimiter},
	{"@@", regexp.MustCompile(`^@@([A-Z][A-Z0-9_]*)@@`), isNoDelimiter},
	{"<%=", regexp.MustCompile(`^<%=[^%\n]*%>()`), isNoDelimiter},
	{"<", regexp.MustCompile(`^<([A-Za-z][\w-]*)>`), follows("=", ",", ":", `"`, "'", ": ", "- ")},
	// A shell would take this one for two redirections.
	{"<", regexp.MustCompile(`^<([A-Za-z][\w.-]*(?: [A-Za-z][\w.-]*){0,3})>`), isInCommand},
	{"{", regexp.MustCompile(`^\{([A-Za-z_]\w*)\}`), follows("=", ",")},
	{"#{", regexp.MustCompile(`^#\{([A-Za-z_]\w*)\}`), follows("=", ",")},
	{"[[ .", regexp.MustCompile(`^\[\[ \.[\w.]+ \]\]()`), isNoDelimiter},
	{"#@ ", regexp.MustCompile(`^#@ [^\r\n]*\S()`), follows(": ", "- ")},
}

func markerAt(s string, start int) (Placeholder, bool) {
	rest := s[start:min(len(s), start+longestMarker)]
	for i := range markers {
		marker := &markers[i]
		if rest[0] != marker.open[0] || !strings.HasPrefix(rest, marker.open) || rest[0] == '<' && !closesOnLine(rest) {
			continue
		}
		match := marker.pattern.FindStringSubmatch(rest)
		if match == nil {
			continue
		}
		end := start + len(match[0])
		if marker.fits(s[:start], s[end:]) {
			return Placeholder{Start: start, End: end, Name: match[1], Marker: true}, true
		}
	}
	return Placeholder{}, false
}

// closesOnLine spares most of a script's "<" the cost of a pattern.
func closesOnLine(s string) bool {
	line, _, _ := strings.Cut(s, "\n")
	return strings.Contains(line, ">")
}

// follows accepts a marker after one of the signs. It also accepts one at the start of
// an item or a value that has been cut out from behind such a sign.
func follows(signs ...string) func(before, after string) bool {
	return func(before, after string) bool {
		if before == "" {
			return after == "" || strings.ContainsAny(after[:1], "=:,/-._")
		}
		for _, sign := range signs {
			if strings.HasSuffix(before, sign) {
				return true
			}
		}
		return false
	}
}

// isInCommand accepts a marker that starts a word, or a part of an address or a name, and that
// is not the first thing on its line, as a tag of markup mostly is.
func isInCommand(before, after string) bool {
	const farthest = 64
	before = before[max(0, len(before)-farthest):]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	if strings.TrimSpace(line) == "" || !strings.ContainsAny(line[len(line)-1:], " /@=,:") {
		return false
	}
	return after == "" || !isLetter(after[0]) && after[0] != '<'
}

// isOwnWord keeps the middle of a name, such as A__B__C, from being a marker.
func isOwnWord(before, after string) bool {
	if before != "" {
		last := before[len(before)-1]
		if isLetter(last) || strings.IndexByte("0123456789_${", last) >= 0 {
			return false
		}
	}
	return isNoDelimiter(before, after)
}

// isNoDelimiter keeps the word round a here-document, such as __EOF__, from being a marker.
func isNoDelimiter(before, after string) bool {
	const longestOperator = len(`<<- "`)
	opens := strings.HasSuffix(strings.TrimRight(before[max(0, len(before)-longestOperator):], `- "'`), "<<")
	startsLine := before == "" || strings.HasSuffix(before, "\n")
	endsLine := strings.HasPrefix(after, "\n") || strings.HasPrefix(after, "\r\n") || after == "" && before != ""
	closes := startsLine && endsLine
	return !opens && !closes
}
