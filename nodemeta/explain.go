package nodemeta

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// explainKey gives the cause and the fix for a key that apimachinery refused.
func explainKey(key string) string {
	prefix, name, hasPrefix := strings.Cut(key, "/")
	if !hasPrefix {
		name = key
	}
	switch {
	case key == "":
		return "the key is empty; give one, such as example.com/pool"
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
		return explainPrefix(prefix)
	case name == "":
		return `there is no name after the "/"; add one`
	}
	return "the name " + explainName(name)
}

func explainPrefix(prefix string) string {
	if lower := strings.ToLower(prefix); plainPrefix(lower) {
		return fmt.Sprintf("the prefix must be lower case; write %q", lower)
	}
	const fix = `write a DNS name such as example.com before the "/"`
	if bad := firstOutside(prefix, inPrefix); bad != "" {
		return fmt.Sprintf("the prefix holds the character %+q; %s", bad, fix)
	}
	return "each part of the prefix must start and end with a letter or digit; " + fix
}

// explainValue gives the cause and the fix for a value that apimachinery refused.
func explainValue(value string) string {
	if strings.Contains(value, "{{") {
		return "the value holds a {{ }} placeholder; fill it in first, or keep the label in a Templated invocation"
	}
	if strings.Contains(value, "=") {
		return `the value holds the character "="; if these are several entries, separate them with commas`
	}
	return fmt.Sprintf("the value %s, as in %q", explainName(value), SanitizeLabelValue(value))
}

func explainName(name string) string {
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
