package placeholder

import (
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"regexp"
	"strconv"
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

// IsToken reports whether s starts as a token does.
func IsToken(s string) bool { return strings.HasPrefix(s, tokenPrefix) }

// digestMark parts the redacted spelling in a token from the digest of [Conceal] or the
// number of [Numbered].
const digestMark = "\x00"

// Conceal is [Token] for a reader that never writes the text back. The token holds only what
// [Redact] shows, and a digest that tells two spellings apart. It therefore carries no
// secret, and does not grow with a command or an expression.
func Conceal(spelling string) string {
	shown := redacted(spelling)
	if shown == spelling {
		return Token(spelling)
	}
	digest := crc32.ChecksumIEEE([]byte(spelling))
	return Token(string(binary.BigEndian.AppendUint32([]byte(shown+digestMark), digest)))
}

// Numbered is [Conceal] for a command or a variable that has another value each time that it is
// used. The number tells those values apart.
func Numbered(spelling string, number int) string {
	return Token(redacted(spelling) + digestMark + strconv.Itoa(number))
}

// Renamed returns a token of [Numbered] with the same number and another spelling.
func Renamed(token, spelling string) string {
	old, _ := spellingOf(token)
	_, number, _ := strings.Cut(old, digestMark)
	return Token(redacted(spelling) + digestMark + number)
}

// HasToken reports whether s holds a token.
func HasToken(s string) bool { return strings.Contains(s, tokenPrefix) }

// Tokens returns the start and the end of each token of s.
func Tokens(s string) [][]int { return tokenPattern.FindAllStringIndex(s, -1) }

// Hide replaces each placeholder by its [Token]. All other bytes keep their origins.
func Hide(t text.Text) text.Text {
	return replace(t, func(Placeholder) bool { return true }, Token)
}

// ConcealSpaced applies [Conceal] to each placeholder that has a blank, such as
// $(hostname -f), so that the text can be cut into words. It leaves markers as they are.
func ConcealSpaced(t text.Text) text.Text {
	isSpaced := func(p Placeholder) bool { return !p.Marker && strings.ContainsAny(t.String()[p.Start:p.End], " \t\n") }
	return replace(t, isSpaced, Conceal)
}

func replace(t text.Text, wanted func(Placeholder) bool, token func(spelling string) string) text.Text {
	var hidden text.Builder
	done := 0
	for p := range All(t.String()) {
		if !wanted(p) {
			continue
		}
		hidden.Write(t.Slice(done, p.Start))
		hidden.WriteAt(t.From(p.Start), token(t.String()[p.Start:p.End]))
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
	if !HasToken(t.String()) {
		return t
	}
	var revealed text.Builder
	done := 0
	for _, span := range Tokens(t.String()) {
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
	if !HasToken(message) {
		return message
	}
	return tokenPattern.ReplaceAllStringFunc(message, func(token string) string {
		spelling, whole := spellingOf(token)
		if !whole {
			return "…"
		}
		spelling, _, _ = strings.Cut(spelling, digestMark)
		return redacted(spelling)
	})
}

// operatedParameter matches the start of a shell's ${…} that does something to a variable.
var operatedParameter = regexp.MustCompile(`^\$\{[#!]?(\w+)[-}:%#/^,+=?@\[]`)

func redacted(spelling string) string {
	var first Placeholder
	for p := range All(spelling) {
		first = p
		break
	}
	switch {
	case IsToken(spelling):
		return Redact(spelling)
	case first.Start == 0 && first.Name != "" && !first.HasDefault:
		return spelling
	case first.Start == 0 && first.Name != "":
		return "${" + first.Name + "}"
	case operatedParameter.MatchString(spelling):
		return "${" + operatedParameter.FindStringSubmatch(spelling)[1] + "}"
	case strings.HasPrefix(spelling, "$("), strings.HasPrefix(spelling, "`"):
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
