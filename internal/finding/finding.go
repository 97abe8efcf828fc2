// Package finding holds the one type in which every reader reports what it has
// found. The public errors, warnings and losses are made from it.
package finding

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/text"
)

// Severity says how much a finding matters.
type Severity string

// The severities.
const (
	// Error is certain: the input is refused, or the Node is not what was meant.
	Error Severity = "error"
	// Warning is something that works, but is probably not meant.
	Warning Severity = "warning"
	// Note is something that cannot be told from the input.
	Note Severity = "note"
)

// Finding is one thing to tell the user. It is an error, so that a function which
// stops at its first fault can return it as one.
type Finding struct {
	Code     Code
	Severity Severity
	Place    text.Place
	// Key is the entry that the finding is about, as in "label tier", or "".
	Key string
	// Cause says what is wrong, and Remedy is the way out. Neither repeats the place.
	// Both speak to whoever wrote the input, and so name no option or package of ours.
	Cause, Remedy string
	// Field is set for a fault of validation. It is the cause and the way out in
	// the form that Kubernetes APIs use, and Cause and Remedy are then empty. So
	// whoever shows a finding calls [Finding.Explain], and reads none of the three.
	Field *field.Error
}

// Fault returns an error with the code [Invalid].
func Fault(place text.Place, cause, remedy string) Finding {
	return Finding{Code: Invalid, Severity: Error, Place: place, Cause: cause, Remedy: remedy}
}

// FieldFault is [Fault] for a fault of validation.
func FieldFault(place text.Place, err *field.Error) Finding {
	return Finding{Code: Invalid, Severity: Error, Place: place, Field: err}
}

// Exceeded returns an error with the code [Limit]. The cause names the limit.
func Exceeded(place text.Place, cause, remedy string) Finding {
	return Finding{Code: Limit, Severity: Error, Place: place, Cause: cause, Remedy: remedy}
}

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

// Warn returns a warning.
func Warn(code Code, place text.Place, cause, remedy string) Finding {
	return Finding{Code: code, Severity: Warning, Place: place, Cause: cause, Remedy: remedy}
}

// Explain returns the cause and the way out of any finding, a fault of validation
// too. Each is one line that is safe to print. See [text.Printable].
func (f Finding) Explain() (cause, remedy string) {
	cause, remedy = f.Cause, f.Remedy
	if f.Field != nil {
		cause, remedy = explainField(*f.Field)
	}
	return text.Printable(cause), text.Printable(remedy)
}

// Text returns the cause and the way out as one line, without the place.
func (f Finding) Text() string {
	if f.Field != nil && f.Field.Field != "" {
		return text.Printable(f.Field.Error())
	}
	return Detail(f.Explain())
}

// Error returns the place, the cause and the way out.
func (f Finding) Error() string {
	if f.Place == (text.Place{}) {
		return f.Text()
	}
	return f.Place.String() + ": " + f.Text()
}

// MaxFaults is the most errors that one report holds. An input can have a fault
// in every few bytes, and each message has a hundred or more, so a full report
// could exhaust the memory that the limits on input are meant to protect.
const MaxFaults = 1000

var tooMany = Exceeded(text.Place{}, fmt.Sprintf("stopped after %d faults", MaxFaults), "mend these and try again")

// List collects findings. After [MaxFaults] errors it adds one that says so, and
// then takes no more. Its zero value is empty.
type List struct {
	all    []Finding
	faults int
	// seen has the text of each finding that [List.AddNew] has added.
	seen map[string]bool
}

// Add appends findings.
func (l *List) Add(findings ...Finding) {
	for _, f := range findings {
		if l.Full() {
			return
		}
		if f.Severity == Error {
			l.faults++
		}
		if l.Full() {
			f = tooMany
		}
		l.all = append(l.all, f)
	}
}

// AddNew is [List.Add] for the findings of one of several Nodes. It leaves out those
// that an earlier call has added, since Nodes share their sources and parts of their file.
func (l *List) AddNew(findings ...Finding) {
	var added []string
	for _, f := range findings {
		if message := f.Error(); !l.seen[message] {
			l.Add(f)
			added = append(added, message)
		}
	}
	if l.seen == nil && len(added) > 0 {
		l.seen = map[string]bool{}
	}
	for _, message := range added {
		l.seen[message] = true
	}
}

// All returns the findings in the order in which they were added.
func (l *List) All() []Finding { return l.all }

// Failed reports whether there is an error.
func (l *List) Failed() bool { return l.faults > 0 }

// Full reports whether looking for more faults is pointless.
func (l *List) Full() bool { return l.faults > MaxFaults }

// Err returns the errors joined, or nil if there are none.
func (l *List) Err() error {
	var errs []error
	for _, f := range l.all {
		if f.Severity == Error {
			errs = append(errs, f)
		}
	}
	return errors.Join(errs...)
}
