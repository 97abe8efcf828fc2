package template

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	indentFilter = regexp.MustCompile(`\|\s*n?indent (\d\d?)\b`)
	keyLine      = regexp.MustCompile(`^( *)[A-Za-z][\w.-]*:`)
)

// padding returns the blanks that the value of the placeholder from start to end is
// sure to bring, and without which the text around it would not be YAML.
func padding(s string, start, end int) string {
	rest := strings.TrimLeft(s[end:], " \t\r")
	if rest != "" && rest[0] != '\n' {
		return ""
	}
	above, before := cutLastLine(s[:start])
	// Helm's {{ .x | indent 8 }} stands at the margin, and its lines do not.
	if strings.TrimLeft(before, " ") == "" {
		if m := indentFilter.FindStringSubmatch(s[start:end]); m != nil {
			width, _ := strconv.Atoi(m[1]) // It is two digits at most.
			return strings.Repeat(" ", max(0, width-len(before)))
		}
	}
	// A line such as key:${list} is a field if it stands beside one. Alone, it may be a taint.
	if key := keyLine.FindStringSubmatch(before); key != nil && key[0] == before {
		_, previous := cutLastLine(above)
		for _, neighbour := range []string{previous, strings.TrimPrefix(rest, "\n")} {
			if m := keyLine.FindStringSubmatch(neighbour); m != nil && m[1] == key[1] && strings.HasPrefix(neighbour[len(m[0]):], " ") {
				return " "
			}
		}
	}
	return ""
}

func cutLastLine(s string) (above, last string) {
	i := strings.LastIndexByte(s, '\n')
	return s[:max(0, i)], s[i+1:]
}
