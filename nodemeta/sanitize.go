package nodemeta

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode/utf8"
)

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
