package quote

import (
	"cmp"
	"regexp"
	"strings"
)

const (
	errPowerShellStopParsing reason = "PowerShell never passes on --%, even in quotes; remove it"
	errPowerShellUnfilled    reason = "PowerShell does not fill in a placeholder of this spelling; " +
		"fill it in first, or write ${NAME}, ${env:NAME} or $(command)"
	errPowerShellComment reason = "this comment is never closed; end it with #>"
)

// PowerShell takes typographic quotes and dashes for the ASCII ones.
const (
	powerShellSingleQuotes = "'\u2018\u2019\u201A\u201B"
	powerShellDoubleQuotes = "\"\u201C\u201D\u201E"
	powerShellQuotes       = powerShellSingleQuotes + powerShellDoubleQuotes
	powerShellDashes       = "-\u2013\u2014\u2015"

	powerShellInert       = letters + digits + "-_=/"
	powerShellWordEnds    = " \t\r\n"
	powerShellStopParsing = "--%"
)

// environmentName matches what follows $env where that names an environment variable,
// and PowerShell reads no further.
var environmentName = regexp.MustCompile(`^:\w+(?:$|[,=./-])`)

// JoinPowerShell returns args as the words that follow a native command, such
// as kubelet.exe, in PowerShell. A word is bare if, after an optional --, it
// starts with an ASCII letter and holds only such letters, digits and -_=/. Any
// other is in single quotes, because PowerShell cuts or retypes some bare words
// with a comma, a dot or a colon. The text is one line unless an argument holds
// a newline, which stays inside its quotes.
//
// A word with a variable, $env:NAME or a $(command) in a label or taint is in double
// quotes, so that PowerShell fills it in. A specifier or a default is an error there.
//
// The argument --% is an error: no quoting makes PowerShell pass it on.
//
// The arguments arrive exactly in PowerShell 7.3 and later. Windows PowerShell
// 5.1, like any version up to 7.2, drops an empty argument and does not escape
// a double quote inside an argument, so the program loses the quote and may see
// other word boundaries. In 5.1, moreover, an argument that holds a space and
// ends in a backslash runs into the next, and a script that is not all ASCII
// needs a byte order mark. Valid labels and taints meet none of this.
func JoinPowerShell(args []string) (string, error) {
	return writer{word: powerShellWord, expandingWord: powerShellDoubleQuoted, fill: fillInPowerShell, findUnfit: findUnfitForPowerShell}.join(args)
}

func fillInPowerShell(r reference) (string, error) {
	// Without braces, PowerShell reads on into a colon, as in $value:NoSchedule.
	runsOn := !r.hasBraces() && strings.HasPrefix(r.after, ":")
	variable, isEnvironment := strings.CutPrefix(strings.ToLower(r.inside()), "env")
	switch {
	case r.isCommand() && !r.isWhole():
		return "", errQuoteInPlaceholder
	case r.isCommand(), r.isVariable() && !runsOn:
		return r.spelling, nil
	case isEnvironment && (variable == "" || variable[0] == ':'):
		if environmentName.MatchString(cmp.Or(variable, r.after)) {
			return r.spelling, nil
		}
	case r.isVariable():
		return "${" + r.inside() + "}", nil
	}
	return "", errPowerShellUnfilled
}

func findUnfitForPowerShell(arg string) (int, error) {
	if arg == powerShellStopParsing {
		return 0, errPowerShellStopParsing
	}
	return findUnfit(arg)
}

func powerShellWord(arg string) string {
	if madeOf(arg, powerShellInert) && startsWith(strings.TrimPrefix(arg, "--"), letters) {
		return arg
	}
	var b strings.Builder
	for _, r := range arg {
		if strings.ContainsRune(powerShellSingleQuotes, r) {
			b.WriteRune(r)
		}
		b.WriteRune(r)
	}
	if keepsPlaceholders(arg, b.String()) {
		return "'" + b.String() + "'"
	}
	// Adjacent strings are separate arguments, so the whole word changes quotes.
	return powerShellDoubleQuoted(arg)
}

func powerShellDoubleQuoted(s string) string {
	return `"` + prefixEach(s, powerShellDoubleQuotes+"$`", '`') + `"`
}

// SplitPowerShell returns the arguments that PowerShell 7.3 and later pass for
// text, the words that follow a native command. It reads both kinds of quote
// and their typographic forms, backticks, continued lines, comments, and bare
// lists such as --node-labels=a=b,c=d.
//
// It refuses variables, expressions, operators, wildcards, --% and a second
// command. It also refuses the words that PowerShell passes otherwise than they
// look, such as -a.b, 'a'b and a,'b'.
func SplitPowerShell(text string) ([]string, error) {
	if i, err := findUnfit(text); err != nil {
		return nil, errorAt(text, i, err)
	}
	s := powerShellScanner{cursor{text: text}}
	var args []string
	for ended := false; !s.done(); {
		switch start := s.cursor; {
		case s.skip(" "), s.skip("\t"), s.skip("`\n"), s.skip("`\r\n"):
		case s.skip("\n"), s.skip("\r"):
			ended = true
		case s.at("#"):
			s.skipUntil("\r\n")
		case s.skip("<#"):
			comment, _, closed := strings.Cut(s.rest(), "#>")
			if !closed {
				return nil, start.fail(errPowerShellComment)
			}
			s.skip(comment + "#>")
		case ended:
			return nil, s.fail(errAfterLastLine)
		default:
			arg, err := s.word()
			if err != nil {
				return nil, err
			}
			if _, err := findUnfitForPowerShell(arg); err != nil {
				return nil, start.fail(err)
			}
			args = append(args, arg)
		}
	}
	return args, nil
}
