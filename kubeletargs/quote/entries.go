package quote

import (
	"iter"
	"regexp"
	"strings"

	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/systemd"
)

// No label or taint can hold a $, a % or a brace, so in a flag that lists them such text
// is a placeholder, and to escape it would lose the entry. This file finds those
// placeholders, and each format's filler says how they are to be written.

const (
	errStraySign reason = "no label or taint can hold a $, a % or a backtick, and this one starts no known placeholder; " +
		"remove it, or write ${NAME}, $(command) or {{ name }}"
	errQuoteInPlaceholder reason = "a quote or an escape in a placeholder hides where it ends; set a variable first, and write ${NAME}"
)

// standIn takes the place of a placeholder while the text round it is quoted. No
// argument can hold it, and no quoting changes it.
const standIn = "\x00"

// eksFlag has a value that the bootstrap.sh of EKS pastes into a unit, where systemd
// fills in specifiers.
const eksFlag = "--kubelet-extra-args"

// entryFlags are the names of the kubelet's two flags, and of those of k3s.
const entryFlags = `(?:node[-_]labels?|node-taint|register[-_]with[-_]taints)`

var (
	// loneFlag matches such a flag whose value is the next argument.
	loneFlag = regexp.MustCompile(`^--` + entryFlags + `$`)
	// listStart finds such a flag up to its value, also where it is the value of another
	// flag, or one of several flags in a word.
	listStart = regexp.MustCompile(`(?:^|[\s="'])(?:--` + entryFlags + `\s+|(?:--)?` + entryFlags + `=)`)
	nextFlag  = regexp.MustCompile(`\s["']?-`)
	// flagWord matches an argument that holds flags, and is no script for sh -c or the like.
	flagWord = regexp.MustCompile(`^[\s"']*(?:(?:\w+=["']?)?-|` + entryFlags + `=)`)
	// closedQuotes matches text that ends outside any quote or escape.
	closedQuotes = regexp.MustCompile(`(?s)^(?:[^"'\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")*$`)
)

// A reference is a placeholder that the reader of a text may fill in: a variable, a
// command or a specifier.
type reference struct {
	spelling string
	// after is the rest of the list in which it stands.
	after string
}

func (r reference) isSpecifier() bool { return r.spelling[0] == '%' }
func (r reference) isCommand() bool   { return strings.HasPrefix(r.spelling, "$(") }
func (r reference) hasBraces() bool   { return strings.HasSuffix(r.spelling, "}") }

// isVariable reports whether it is $NAME, ${NAME} or $${NAME}, and no more than that.
func (r reference) isVariable() bool { return systemd.IsName(r.inside()) }

func (r reference) inside() string {
	return strings.TrimSuffix(strings.TrimPrefix(strings.TrimLeft(r.spelling, "$"), "{"), "}")
}

// isWhole reports whether a shell ends the reference where package placeholder does. An open
// quote or an escape before its last byte would make the shell read on.
func (r reference) isWhole() bool { return closedQuotes.MatchString(r.spelling[:len(r.spelling)-1]) }

// A filler returns the spelling in which a format fills in a reference, or why it cannot.
type filler func(reference) (string, error)

// A shieldedArg has a standIn for each placeholder that quoting must not change.
type shieldedArg struct {
	arg       string
	spellings []string
	// signed has the {{ }} of its lists that hold a $, a % or a backtick. They get no standIn, and
	// quoting must leave them whole, even one that has a second {{ in it.
	signed []string
	// expands says that the reader of the text has to fill in one of them.
	expands bool
}

// shield takes the placeholders out of the labels and taints of an argument, until [restore]
// puts them back. previous is the argument before it, which may be its flag.
func shield(previous, arg string, fill filler) (shieldedArg, error) {
	if !strings.ContainsAny(arg, "$%`") {
		return shieldedArg{arg: arg}, nil
	}
	var shielded shieldedArg
	var rest strings.Builder
	done := 0
	for start, end := range entryLists(previous, arg) {
		list := arg[start:end]
		if strings.ContainsAny(placeholder.Mask(list), "$%`") {
			return shieldedArg{}, errStraySign
		}
		for p := range placeholder.All(list) {
			r := reference{spelling: list[p.Start:p.End], after: list[p.End:]}
			spelling := r.spelling
			switch {
			case strings.HasPrefix(spelling, "{{") && strings.ContainsAny(spelling, "$%`"):
				shielded.signed = append(shielded.signed, spelling)
				continue
			case !strings.ContainsAny(spelling, "$%"):
				continue // Quoting keeps these in any argument.
			case isForTemplateEngine(p, spelling), r.isSpecifier() && previous == eksFlag:
				// Another program fills these in, so they keep their spelling.
			default:
				filled, err := fill(r)
				if err != nil {
					return shieldedArg{}, err
				}
				spelling, shielded.expands = filled, true
			}
			rest.WriteString(arg[done:start+p.Start] + standIn)
			shielded.spellings = append(shielded.spellings, spelling)
			done = start + p.End
		}
	}
	shielded.arg = rest.String() + arg[done:]
	return shielded, nil
}

// entryLists yields the start and end of each list of labels or taints in arg.
func entryLists(previous, arg string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		if loneFlag.MatchString(previous) {
			yield(0, len(arg))
			return
		}
		if !flagWord.MatchString(arg) {
			return
		}
		shape := placeholder.Mask(arg)
		for done := 0; ; {
			flag := listStart.FindStringIndex(shape[done:])
			if flag == nil {
				return
			}
			start, end := done+flag[1], len(arg)
			if next := nextFlag.FindStringIndex(shape[start:]); next != nil {
				end = start + next[0]
			}
			if !yield(start, end) {
				return
			}
			done = end
		}
	}
}

// isForTemplateEngine reports whether no shell and no systemd knows the spelling, as
// with {% if x %}, %{ if x }, <%= x %> and ${var.x}.
func isForTemplateEngine(p placeholder.Placeholder, spelling string) bool {
	return p.Marker || strings.HasPrefix(spelling, "{%") || strings.HasPrefix(spelling, "%{") || strings.Contains(p.Name, ".")
}

// restore puts the spellings back in the place of their stand-ins.
func restore(text string, spellings []string) string {
	var b strings.Builder
	for _, spelling := range spellings {
		before, after, _ := strings.Cut(text, standIn)
		b.WriteString(before + spelling)
		text = after
	}
	return b.String() + text
}
