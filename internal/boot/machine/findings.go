package machine

import (
	"regexp"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// Unresolved returns a note on something that the input does not show.
func Unresolved(at text.Place, cause, remedy string) finding.Finding {
	return finding.Finding{Code: finding.Unresolved, Severity: finding.Note, Place: at, Cause: cause, Remedy: remedy}
}

// Hole returns the note for a placeholder that may stand for more of a file. The parameter what
// completes "may stand for more", as in "of the config".
func Hole(at text.Text, what string) finding.Finding {
	return Unresolved(at.Place(), "this placeholder may stand for more "+what, "give its value, or check the file once it is filled in")
}

// Lacks returns the note for a file that the text at names, and that the input lacks.
func Lacks(name string, at text.Text) finding.Finding {
	cause := "the input lacks " + ShownPath(name) + ", which may change the Node"
	return Unresolved(at.Place(), cause, "check the machine's root, or user data that writes the file")
}

// Unused returns the note for a file that is read though nothing is seen to use it.
func Unused(f *File) finding.Finding {
	return Unresolved(f.Content.Place(), "nothing in the input is seen to use "+ShownPath(f.Path), "check that the machine does")
}

// Misencoded returns the error for a file that was saved in a way that its program cannot read.
func Misencoded(at text.Text, cause, remedy string) finding.Finding {
	return finding.Finding{Code: finding.Encoding, Severity: finding.Error, Place: at.Place(), Cause: cause, Remedy: remedy}
}

// SaveAsUTF8 is the way out for a file whose first line a program cannot see.
const SaveAsUTF8 = "save it as UTF-8, with nothing before its first line"

var plainPath = regexp.MustCompile(`^[\w./@${}%-]{1,200}$`)

// ShownPath returns a path for a message. What does not look like one may be a secret.
func ShownPath(name string) string {
	if plainPath.MatchString(name) {
		return "the file " + name
	}
	return "a file"
}
