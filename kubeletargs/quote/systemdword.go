package quote

import "strings"

// systemdBlanks separate words everywhere in systemd.
const systemdBlanks = " \t\r\n"

// An unescaper decodes the escape that starts s, a backslash and at least one
// more byte, and says how many bytes of s it spans.
type unescaper func(s string) (decoded string, size int, err error)

// A systemdWord is a word without its quotes and escapes.
type systemdWord struct {
	*excerpt
	spelling string // the word as written
	offset   int    // where it starts in the source
}

// splitSystemdWords cuts list at unquoted blanks. Unlike in a shell, quotes of
// both kinds are alike, and a backslash escapes inside either.
func splitSystemdWords(list *excerpt, unescape unescaper) ([]systemdWord, error) {
	var words []systemdWord
	c := cursor{text: list.String()}
	for c.skipAll(systemdBlanks); !c.done(); c.skipAll(systemdBlanks) {
		start := c.offset
		word, err := readSystemdWord(list, &c, unescape)
		if err != nil {
			return nil, err
		}
		words = append(words, systemdWord{word, c.text[start:c.offset], list.offsets[start]})
	}
	return words, nil
}

// readSystemdWord consumes one word. The text of c is that of list.
func readSystemdWord(list *excerpt, c *cursor, unescape unescaper) (*excerpt, error) {
	word := &excerpt{source: list.source}
	const unquoted = -1
	open := unquoted // else the index of the opening quote
	for !c.done() && (open != unquoted || !c.at(systemdBlanks)) {
		i, size := c.offset, 1
		switch {
		case c.rest() == `\`:
			return nil, list.fail(i, errLastEscape)
		case c.at(`\`):
			decoded, n, err := unescape(c.rest())
			if err != nil {
				return nil, list.fail(i, err)
			}
			word.add(decoded, list.offsets[i])
			size = n
		case open != unquoted && c.text[i] == c.text[open]:
			open = unquoted
		case open == unquoted && c.at(`"'`):
			open = i
		case open == unquoted && startsWithSpacedPlaceholder(c.rest()):
			return nil, list.fail(i, errPlaceholderCut)
		default:
			word.add(c.text[i:i+1], list.offsets[i])
		}
		c.offset += size
	}
	if open != unquoted {
		return nil, list.fail(open, errUnclosedQuote)
	}
	return word, nil
}

// trimSystemdBlanks returns e without the blanks at its end.
func trimSystemdBlanks(e *excerpt) *excerpt {
	return e.slice(0, len(strings.TrimRight(e.String(), systemdBlanks)))
}
