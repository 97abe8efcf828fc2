package quote

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/nodemark/nodemark/internal/systemd"
)

// A format is a Join function with its Split function.
type format struct {
	name  string
	join  func(args []string) (string, error)
	split func(text string) ([]string, error)
}

var (
	shell           = format{"Shell", JoinShell, SplitShell}
	execStart       = format{"ExecStart", JoinExecStart, SplitExecStart}
	powerShell      = format{"PowerShell", JoinPowerShell, SplitPowerShell}
	environmentFile = format{
		"EnvironmentFile",
		func(args []string) (string, error) { return JoinEnvironmentFile("A", args) },
		func(text string) ([]string, error) { return SplitEnvironmentFile("A", text) },
	}
	environment = format{
		"Environment",
		func(args []string) (string, error) { return JoinEnvironment("A", args) },
		func(text string) ([]string, error) { return SplitEnvironment("A", text) },
	}
	formats = []format{shell, execStart, environmentFile, environment, powerShell}
)

type reading struct {
	text string
	want []string
}

func (f format) checkReadings(t *testing.T, readings []reading) {
	t.Helper()
	for _, r := range readings {
		if got, err := f.split(r.text); err != nil || !slices.Equal(got, r.want) {
			t.Errorf("Split%s(%q) = %q, %v; want %q", f.name, r.text, got, err, r.want)
		}
	}
}

type refusal struct {
	text  string
	where string
	want  reason
}

func (f format) checkRefusals(t *testing.T, refusals []refusal) {
	t.Helper()
	for _, r := range refusals {
		got, err := f.split(r.text)
		if got != nil || !errors.Is(err, r.want) || !strings.HasPrefix(err.Error(), r.where+": ") {
			t.Errorf("Split%s(%q) = %q, %v; want the error %s: %v", f.name, r.text, got, err, r.where, r.want)
		}
	}
}

var entryWithSign = regexp.MustCompile("(?s)(node.label|node-taint|register.with.taints).*[$%`]")

// checkRoundTrip fails unless args come back from their joined text, or the
// documentation says that the format cannot hold them.
func (f format) checkRoundTrip(t *testing.T, args []string) {
	t.Helper()
	if entryWithSign.MatchString(strings.Join(args, " ")) {
		return // It is meant to be filled in, which FuzzEntries holds.
	}
	text, err := f.join(args)
	if err != nil {
		if !f.mayRefuse(args) {
			t.Fatalf("Join%s(%q): %v", f.name, args, err)
		}
		return
	}
	if got, err := f.split(text); err != nil || !slices.Equal(got, args) {
		t.Fatalf("Join%s(%q) = %q, which splits into %q, %v", f.name, args, text, got, err)
	}
	for _, arg := range args {
		for _, p := range expressionsOf(arg) {
			if !strings.Contains(text, p) {
				t.Fatalf("Join%s(%q) = %q, which lacks %q", f.name, args, text, p)
			}
		}
	}
}

func (f format) mayRefuse(args []string) bool {
	isVariable := strings.HasPrefix(f.name, "Environment")
	// Quoting makes no list eight times as long.
	if len(strings.Join(args, " ")) > maxVariable/8 {
		return true
	}
	return slices.ContainsFunc(args, func(arg string) bool {
		inPlaceholders := strings.Join(expressionsOf(arg), "")
		return strings.Contains(arg, "\x00") || strings.ToValidUTF8(arg, "") != arg ||
			f.name == powerShell.name && arg == "--%" ||
			strings.ContainsFunc(arg, systemd.IsNoncharacter) && (isVariable || inPlaceholders != "") ||
			strings.ContainsAny(inPlaceholders, "\\$%`") || strings.ContainsFunc(inPlaceholders, unicode.IsControl) ||
			isVariable && strings.ContainsAny(inPlaceholders, `"'`) && slices.ContainsFunc(args, isUnbalanced) ||
			strings.ContainsAny(inPlaceholders, powerShellSingleQuotes) && strings.ContainsAny(inPlaceholders, powerShellDoubleQuotes)
	})
}

// plainExpression matches a {{ }} with no brace inside it.
var plainExpression = regexp.MustCompile(`\{\{[^{}]*\}\}`)

// isUnbalanced reports whether a template engine may take an expression of arg to end in a later argument.
func isUnbalanced(arg string) bool {
	hasOpenQuote := func(s string) bool { return !closedQuotes.MatchString(s) }
	hasStrayStart := strings.Contains(arg, "{{{") || strings.Contains(plainExpression.ReplaceAllString(arg, "x"), "{{")
	return hasStrayStart || slices.ContainsFunc(expressionsOf(arg), hasOpenQuote)
}

// FuzzRoundTrip takes the arguments as one string, separated by NUL.
func FuzzRoundTrip(f *testing.F) {
	for _, row := range golden {
		f.Add(strings.Join(row.args, "\x00"))
	}
	f.Add("{{\x00\"\x00}}\x00{{ ' }}{{ \" }}\x00\\\r\n\x00--%\x00\ufffe\x00\xff")
	f.Add("{{\"}}\x00\"}}")
	f.Add("{{{}}'}}'\x00{{{\"\"}}}")
	f.Add("{{{}}\x00{{{\"\"}}}")
	f.Add("{{{}}'d}'\x00{{{\"\"}}}")
	f.Add("{{}0}\x00{{{\"\"}}}")
	f.Fuzz(func(t *testing.T, list string) {
		for _, format := range formats {
			format.checkRoundTrip(t, strings.Split(list, "\x00"))
		}
	})
}

func FuzzSplit(f *testing.F) {
	for _, row := range golden {
		for _, text := range row.texts {
			f.Add(text)
		}
	}
	f.Add("--a=b,c \\\n# d\n  'e'\"f\" `\r\n<# g #> \\x41 $$ %% {{ h }}")
	f.Add(`'{{ " }}}}'`)
	f.Add("[Service]\r\nEnvironment=B=c \\\n 'A=d\\\\ e'\n;f\\\n\nA='g' h\\\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range formats {
			args, err := format.split(text)
			if err == nil {
				format.checkRoundTrip(t, args)
			} else if !errors.As(err, new(reason)) || args != nil {
				t.Fatalf("Split%s(%q) = %q, %v; want no words and a reason", format.name, text, args, err)
			}
		}
	})
}
