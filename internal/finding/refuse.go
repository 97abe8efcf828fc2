package finding

import "github.com/nodemark/nodemark/internal/text"

// Refuse returns an error with the code [Uneditable]: the file may be valid, but no
// edit of it is certain to be right.
func Refuse(place text.Place, cause, remedy string) Finding {
	return Finding{Code: Uneditable, Severity: Error, Place: place, Cause: cause, Remedy: remedy}
}

// Misencoded returns an error with the code [Encoding], for a file in UTF-16 that is
// meant for a program which cannot read that.
func Misencoded(place text.Place, program string) Finding {
	return Finding{Code: Encoding, Severity: Error, Place: place, Cause: program + " cannot read a file that is saved as UTF-16", Remedy: "save it as UTF-8"}
}
