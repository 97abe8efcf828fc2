// Package fault collects errors up to a limit. An input can have a fault in
// every few bytes, and each message is a hundred or more, so a full report could
// exhaust the memory that the limits on input are meant to protect.
package fault

import (
	"errors"
	"fmt"
)

// Max is the most faults that one list reports.
const Max = 1000

// ErrTooMany ends a report that leaves faults out.
var ErrTooMany = fmt.Errorf("stopped after %d faults; mend these and try again", Max)

// List is the first faults that were added. Its zero value is empty.
type List struct{ errs []error }

// Add notes each error that is not nil.
func (l *List) Add(errs ...error) {
	for _, err := range errs {
		if err == nil || l.Full() {
			continue
		}
		if len(l.errs) == Max {
			err = ErrTooMany
		}
		l.errs = append(l.errs, err)
	}
}

// Full reports whether looking for more faults is pointless.
func (l *List) Full() bool { return len(l.errs) > Max }

// Err returns the faults joined, or nil if there are none.
func (l *List) Err() error { return errors.Join(l.errs...) }
