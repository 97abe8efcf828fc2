package nodemeta

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// The scans in this file only ever say yes. Whatever they do not recognise goes
// to apimachinery, whose regular expressions are the authority but are far
// slower. FuzzSyntax holds the two together.

const (
	maxName   = validation.LabelValueMaxLength
	maxPrefix = validation.DNS1123SubdomainMaxLength
)

// Classes of bytes.
const (
	inName       = 1 << iota // may stand inside a name or value
	endsName                 // may start and end one
	inPrefix                 // may stand inside a prefix
	endsDNSLabel             // may start and end one part of a prefix
)

var classes = func() (table [256]uint8) {
	for c := range table {
		switch {
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9':
			table[c] = inName | endsName | inPrefix | endsDNSLabel
		case 'A' <= c && c <= 'Z':
			table[c] = inName | endsName
		case c == '-', c == '.':
			table[c] = inName | inPrefix
		case c == '_':
			table[c] = inName
		}
	}
	return table
}()

// plainKey reports whether key is certainly a qualified name.
func plainKey(key string) bool {
	slash := strings.IndexByte(key, '/')
	return (slash < 0 || plainPrefix(key[:slash])) && plainName(key[slash+1:])
}

// plainValue reports whether value is certainly a label value.
func plainValue(value string) bool { return value == "" || plainName(value) }

func plainName(s string) bool {
	if s == "" || len(s) > maxName || classes[s[0]]&classes[s[len(s)-1]]&endsName == 0 {
		return false
	}
	all := uint8(inName)
	for i := range len(s) {
		all &= classes[s[i]]
	}
	return all != 0
}

func plainPrefix(s string) bool {
	if s == "" || len(s) > maxPrefix || classes[s[0]]&classes[s[len(s)-1]]&endsDNSLabel == 0 {
		return false
	}
	all := uint8(inPrefix)
	for i := 1; i < len(s)-1; i++ {
		all &= classes[s[i]]
		if s[i] == '.' && classes[s[i-1]]&classes[s[i+1]]&endsDNSLabel == 0 {
			return false
		}
	}
	return all != 0
}

// keyFault says what is wrong with a key, or returns "".
func keyFault(key string) string {
	if plainKey(key) || len(validation.IsQualifiedName(key)) == 0 {
		return ""
	}
	return explainKey(key)
}

// valueFault says what is wrong with a label or taint value, or returns "".
func valueFault(value string) string {
	if plainValue(value) || len(validation.IsValidLabelValue(value)) == 0 {
		return ""
	}
	return explainValue(value)
}
