package quote

import "github.com/nodemark/nodemark/internal/systemd"

const errFileSpecifier reason = "systemd fills in no specifier such as %H in an EnvironmentFile, so the kubelet would get it as text; " +
	"fill it in first, or put the flag in Environment= or ExecStart="

const errFileContinuedCRLF reason = "systemd does not continue a line of an EnvironmentFile that ends in CRLF; end lines with LF alone"

// JoinEnvironmentFile returns the assignment name="…" of a systemd
// EnvironmentFile, without a line end, after which $name in ExecStart= expands
// to args. The unit must say $name: ${name} is a single argument. Inside the
// double quotes, a word of ASCII letters, digits and -_./:=,+@ is bare, and any
// other is in single quotes. The text is one line unless an argument holds a
// newline, for which the format has no escape: it stays inside its quotes.
//
// A Unicode noncharacter such as U+FFFE is an error, and so is a variable of
// 128 KiB or more, which Linux does not pass to a program. So is a variable, a
// command or a specifier in a label or taint, since systemd fills in none of them here.
func JoinEnvironmentFile(name string, args []string) (string, error) {
	return joinVariable(name, args, fillInEnvironmentFile, func(value string) string {
		return name + "=" + enclose(value, shellDoubleQuoted, shellSingleQuoted)
	})
}

func fillInEnvironmentFile(r reference) (string, error) {
	if r.isSpecifier() {
		return "", errFileSpecifier
	}
	return "", errVariableUnfilled
}

// SplitEnvironmentFile returns what $name in ExecStart= expands to after
// systemd has read text as an EnvironmentFile. The last assignment wins. The
// file is no shell script: $OTHER is literal, a # after a value starts no
// comment, a line that begins with export is ignored, and quotes that the file
// leaves in the value, as in NAME=--a="b c", group words when $name is expanded.
//
// It is an error if name is not assigned, if a quote is left open, if the value
// is continued over CRLF, which systemd does not do, or if a comment ends in a
// backslash where versions of systemd disagree on what follows.
func SplitEnvironmentFile(name, text string) ([]string, error) {
	r := readStrictly(text)
	var last *systemd.Assignment
	for _, a := range systemd.EnvironmentFile(r.source, r.notice) {
		if a.Name == name {
			last = &a
		}
	}
	// In the value of a variable that was not asked for, this is harmless.
	if last != nil && last.ContinuedCRLF.Len() > 0 {
		r.fail(last.ContinuedCRLF, errFileContinuedCRLF)
	}
	return r.expand(name, last)
}
