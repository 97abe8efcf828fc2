package placeholder

import (
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/nodemark/nodemark/internal/text"
)

const tokenPrefix = "$nodemark"

// tokenPattern also matches a token whose end is missing, as in a message that was cut short.
var tokenPattern = regexp.MustCompile(`\$nodemark([0-9a-f]*)(_?)`)

// Token returns the word that stands for a placeholder while a parser reads the text
// around it. A token is one plain word in every format, is still a placeholder to [All],
// and holds its own spelling, so no table has to travel with it.
func Token(spelling string) string {
	return tokenPrefix + hex.EncodeToString([]byte(spelling)) + "_"
}

// Hide replaces each placeholder by its [Token]. All other bytes keep their origins.
func Hide(t text.Text) text.Text {
	var hidden text.Builder
	done := 0
	for p := range All(t.String()) {
		hidden.Write(t.Slice(done, p.Start))
		hidden.WriteAt(t.From(p.Start), Token(t.String()[p.Start:p.End]))
		done = p.End
	}
	if done == 0 {
		return t
	}
	hidden.Write(t.From(done))
	return hidden.Text()
}

// Reveal is the reverse of [Hide], for the text or for any words that were cut from it.
func Reveal(t text.Text) text.Text {
	if !strings.Contains(t.String(), tokenPrefix) {
		return t
	}
	var revealed text.Builder
	done := 0
	for _, span := range tokenPattern.FindAllStringIndex(t.String(), -1) {
		spelling, whole := spellingOf(t.String()[span[0]:span[1]])
		if !whole {
			continue
		}
		revealed.Write(t.Slice(done, span[0]))
		revealed.WriteAt(t.From(span[0]), spelling)
		done = span[1]
	}
	revealed.Write(t.From(done))
	return revealed.Text()
}

// Redact is [Reveal] for a message. It shows a placeholder by its name alone, because a
// default, an expression or a command may hold a secret.
func Redact(message string) string {
	if !strings.Contains(message, tokenPrefix) {
		return message
	}
	return tokenPattern.ReplaceAllStringFunc(message, func(token string) string {
		spelling, whole := spellingOf(token)
		if !whole {
			return "…"
		}
		return redacted(spelling)
	})
}

func redacted(spelling string) string {
	var first Placeholder
	for p := range All(spelling) {
		first = p
		break
	}
	switch {
	case strings.HasPrefix(spelling, tokenPrefix):
		return Redact(spelling)
	case first.Start == 0 && first.Name != "" && !first.HasDefault:
		return spelling
	case first.Start == 0 && first.Name != "":
		return "${" + first.Name + "}"
	case strings.HasPrefix(spelling, "$("):
		return "$(…)"
	case strings.HasPrefix(spelling, "$"):
		return "${…}"
	}
	return "{{ … }}"
}

func spellingOf(token string) (spelling string, whole bool) {
	digits, ended := strings.CutSuffix(token[len(tokenPrefix):], "_")
	decoded, err := hex.DecodeString(digits)
	return string(decoded), ended && err == nil
}
