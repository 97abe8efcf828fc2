package literal

import (
	"iter"
	"regexp"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// This file finds entries by the words around them, in text of any syntax.

// occurrences yields each index at which a word stands in a file, outside comments.
func occurrences(file text.Text, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		s, comments := file.String(), mention.NewCommentFinder(file.String())
		for done := 0; ; done += len(word) {
			n := strings.Index(s[done:], word)
			done += n
			if n < 0 || !comments.InComment(done) && !yield(done) {
				return
			}
		}
	}
}

// longestWord bounds how far the search looks from a word, so that its cost stays linear.
const longestWord = 80

// wordAround returns the run of letters, digits, dashes and underscores that an index is in.
func wordAround(file text.Text, at int) text.Text {
	isIn := func(c byte) bool {
		return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '_'
	}
	s, start, end := file.String(), at, at
	for start > max(0, at-longestWord) && isIn(s[start-1]) {
		start--
	}
	for end < min(len(s), at+longestWord) && isIn(s[end]) {
		end++
	}
	return file.Slice(start, end)
}

// lineBefore returns what precedes an index on its line, within a bound.
func lineBefore(file text.Text, at int) string {
	before := file.String()[max(0, at-4*longestWord):at]
	return before[strings.LastIndexAny(before, "\r\n")+1:]
}

// restOfLine returns what follows an index on its line, within a bound.
func restOfLine(file text.Text, at int) text.Text {
	const longestList = 4096
	rest := file.Slice(at, min(file.Len(), at+longestList))
	if end := strings.IndexAny(rest.String(), "\r\n"); end >= 0 {
		return rest.Slice(0, end)
	}
	return rest
}

// flagValue matches the end of a flag's name and its value, in text whose placeholders are masked.
var flagValue = regexp.MustCompile(`^s?(?:=| +)\\?["']?([^\s"'\\]+)`)

// readFlags judges the lists of the kubelet's and k3s's flags.
func (v *review) readFlags(file text.Text) {
	flags := []struct {
		name string
		kind nodemeta.Kind
	}{{"node-label", nodemeta.Label}, {"node-taint", nodemeta.Taint}, {"register-with-taint", nodemeta.Taint}}
	for _, flag := range flags {
		done := 0
		for at := range occurrences(file, flag.name) {
			end := at + len(flag.name)
			if at < done || v.r.Mentions.AnyUsed(file.Slice(at, end)) || !v.countInspected() {
				continue
			}
			word, rest := wordAround(file, at), restOfLine(file, end)
			match := flagValue.FindStringSubmatchIndex(placeholder.Mask(rest.String()))
			isFlag := strings.HasPrefix(word.String(), "--") || strings.HasPrefix(strings.TrimPrefix(rest.String(), "s"), "=")
			if match == nil || !isFlag || strings.Contains(lineBefore(file, at), "sed ") {
				continue
			}
			done = end + match[3]
			byKubelet := strings.HasPrefix(strings.TrimPrefix(word.String(), "--"), flag.name)
			for item := range syntax.Split(trimPunctuation(rest.Slice(match[2], match[3])), true) {
				if v.checkItem(flag.kind, item, byKubelet) {
					v.note(word)
				}
			}
		}
	}
}

const maxInspected = 2000

// countInspected counts one more flag or command, and reports whether that is still within the limit.
func (v *review) countInspected() bool {
	v.inspected++
	return v.inspected <= maxInspected
}

// trimPunctuation takes off what may end a sentence or a list of some syntax.
func trimPunctuation(t text.Text) text.Text {
	return t.Slice(0, len(strings.TrimRight(t.String(), ".,;)]")))
}

// kubectl matches the name of the program, and that of OpenShift's.
var kubectl = regexp.MustCompile(`(?:kubectl|\boc )`)

// readCommands judges what kubectl is told to put on a Node.
func (v *review) readCommands(file text.Text) {
	for _, verb := range []string{" label node", " taint node"} {
		for at := range occurrences(file, verb) {
			word := file.Slice(at+1, at+len(" label"))
			if !kubectl.MatchString(lineBefore(file, at)) || v.r.Mentions.AnyUsed(word) || !v.countInspected() {
				continue
			}
			if !v.hasNodes {
				v.note(word)
			}
			for _, argument := range arguments(restOfLine(file, at+len(verb))) {
				if word.String() == "label" {
					v.checkItem(nodemeta.Label, argument, false)
				} else {
					v.checkItem(nodemeta.Taint, argument, false)
				}
			}
		}
	}
}

// arguments returns the words of a command that are no options, up to the first that only a shell can read or has an escape.
func arguments(line text.Text) (words []text.Text) {
	line, _, _ = line.Cut(`\`)
	previous := ""
	for _, word := range machine.SplitWords(line) {
		s := word.String()
		if strings.ContainsAny(placeholder.Mask(s), "|&;<>#()`") {
			break
		}
		if !strings.HasPrefix(s, "-") && previous != "-l" && previous != "--selector" {
			words = append(words, word)
		}
		previous = s
	}
	return words
}

var jsonEffect = regexp.MustCompile(`^\\?": ?\\?"(\w+)\\?"`)

// readInlineJSON judges the effects in a line that has a list of taints in JSON, such as a patch in a command.
func (v *review) readInlineJSON(file text.Text) {
	for at := range occurrences(file, `"effect`) {
		before, rest := lineBefore(file, at), file.Slice(at, min(file.Len(), at+longestWord)).From(len(`"effect`))
		key := strings.LastIndex(before, `"taints`)
		if key <= strings.LastIndex(before, "tolerations") {
			continue
		}
		match := jsonEffect.FindStringSubmatchIndex(rest.String())
		word := wordAround(file, at-len(before)+key+1)
		if match != nil && !v.r.Mentions.AnyUsed(word) && !v.covered.Overlaps(word) && v.countInspected() {
			v.checkTaint(text.Text{}, text.Text{}, rest.Slice(match[2], match[3]))
			v.note(word)
		}
	}
}

var effects = []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}

func looksLikeEffect(word string) bool {
	start := strings.ToLower(word[:min(2, len(word))])
	return (start == "no" || start == "pr") && !strings.HasPrefix(strings.ToLower(word), "node") && syntax.Closest(word, effects) != ""
}

// readEffects judges each word after a colon that is an effect, or nearly one. What stands before
// the colon may be a part of anything.
func (v *review) readEffects(file text.Text) {
	isNoted := v.hasNodes || len(v.noted) > 0 || v.r.Mentions.HasAnyOpen()
	for _, start := range []string{":No", ":no", ":NO", ":Pr", ":pr"} {
		for at := range occurrences(file, start) {
			word := wordAround(file, at+1)
			after := file.String()[at+1+word.Len():]
			isWhole := !strings.HasPrefix(after, "$") && !strings.HasPrefix(after, "{")
			if v.isFull() || !isWhole || !looksLikeEffect(word.String()) || v.covered.Overlaps(word) || v.r.Mentions.AnyUsed(word) {
				continue
			}
			v.checkTaint(text.Text{}, text.Text{}, word)
			if !isNoted {
				v.note(word)
				isNoted = true
			}
		}
	}
}
