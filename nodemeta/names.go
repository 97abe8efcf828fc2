package nodemeta

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodemark/nodemark/internal/placeholder"
)

// This file says which keys and values are valid, and why one is not. Its quick
// scans can only accept. Whatever they do not accept goes to apimachinery, whose
// regular expressions are the authority but are far slower. FuzzSyntax checks
// that the two agree.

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

// keyFault returns what is wrong with a key and the way out, or "" if it is valid.
func keyFault(key string) string {
	if plainKey(key) || len(validation.IsQualifiedName(key)) == 0 {
		return ""
	}
	prefix, name, hasPrefix := strings.Cut(key, "/")
	if !hasPrefix {
		name = key
	}
	switch {
	case key == "":
		return "the key is empty; give one, such as example.com/pool"
	case leftoverFault(key) != "":
		return leftoverFault(key)
	case strings.HasSuffix(key, "-") && plainKey(key[:len(key)-1]):
		return fmt.Sprintf(`a key may not end in "-"; to take %s away, list it under remove`, key[:len(key)-1])
	case strings.Contains(key, "="):
		return `a key may not hold "="; write key=value in a list, and key: value in a map`
	case strings.Contains(key, ":"):
		return `a key may not hold ":"; write key=value in a list, and key: value, with the space, in a map`
	case strings.Contains(name, "/"):
		return `a key may hold only one "/"; write the others as "-" or "."`
	case hasPrefix && len(prefix) > maxPrefix:
		return fmt.Sprintf("the prefix has %d characters; shorten it to %d", len(prefix), maxPrefix)
	case hasPrefix && !plainPrefix(prefix):
		return prefixFault(prefix)
	case name == "":
		return `there is no name after the "/"; add one`
	}
	return "the name " + nameFault(name)
}

func prefixFault(prefix string) string {
	if lower := strings.ToLower(prefix); plainPrefix(lower) {
		return fmt.Sprintf("the prefix must be lower case; write %q", lower)
	}
	const fix = `write a DNS name such as example.com before the "/"`
	if bad := firstOutside(prefix, inPrefix); bad != "" {
		return fmt.Sprintf("the prefix holds the character %+q; %s", bad, fix)
	}
	return "each part of the prefix must start and end with a letter or digit; " + fix
}

// valueFault is keyFault for the value of a label or taint.
func valueFault(value string) string {
	switch {
	case plainValue(value) || len(validation.IsValidLabelValue(value)) == 0:
		return ""
	case leftoverFault(value) != "":
		return leftoverFault(value)
	case strings.Contains(value, "="):
		return `the value holds the character "="; if these are several entries, separate them with commas`
	}
	return fmt.Sprintf("the value %s, as in %q", nameFault(value), SanitizeLabelValue(value))
}

// leftoverFault explains what a shell or a template should have taken out of s, or
// returns "". Suggesting a valid spelling of such text would hide the real mistake.
func leftoverFault(s string) string {
	for p := range placeholder.All(s) {
		const remedy = "fill it in first, or keep the entry in the template that is filled in at boot"
		return fmt.Sprintf("the character %q starts a variable or placeholder that was not filled in; %s", s[p.Start:p.Start+1], remedy)
	}
	if strings.Trim(s, `"'`) != s {
		return "the quotes were not stripped, since no shell read them; leave them out"
	}
	return ""
}

func nameFault(name string) string {
	if bad := firstOutside(name, inName); bad != "" {
		return fmt.Sprintf(`holds the character %+q; use only letters, digits, "-", "_" and "."`, bad)
	}
	if len(name) > maxName {
		return fmt.Sprintf("has %d characters; shorten it to %d", len(name), maxName)
	}
	verb, bad := "ends", name[len(name)-1:]
	if classes[name[0]]&endsName == 0 {
		verb, bad = "starts", name[:1]
	}
	return fmt.Sprintf("%s with the character %q; start and end with a letter or digit", verb, bad)
}

// firstOutside returns the first character of s that is not in the class.
func firstOutside(s string, class uint8) string {
	for i := range len(s) {
		if classes[s[i]]&class == 0 {
			_, size := utf8.DecodeRuneInString(s[i:])
			return s[i : i+size]
		}
	}
	return ""
}

// SanitizeLabelValue makes a valid label value of any text, such as a product
// name or an OS version found at boot.
//
// A valid value is returned as it is. Otherwise each run of other characters
// becomes one "-", and the ends are trimmed. If that is too long, or leaves
// nothing of text that was not blank, the result ends in eight hex digits of
// the SHA-256 of s, so that such inputs stay different. The mapping is the same
// in every release.
func SanitizeLabelValue(s string) string {
	if plainValue(s) {
		return s
	}
	const punctuation = "-_."
	words := strings.FieldsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf || classes[r]&inName == 0 })
	value := strings.Trim(strings.Join(words, "-"), punctuation)
	if plainName(value) || strings.TrimSpace(s) == "" {
		return value
	}
	sum := sha256.Sum256([]byte(s))
	digest := hex.EncodeToString(sum[:4])
	if value == "" {
		return digest
	}
	return strings.TrimRight(value[:maxName-1-len(digest)], punctuation) + "-" + digest
}
