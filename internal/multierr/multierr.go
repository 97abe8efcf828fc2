// Package multierr undoes errors.Join.
package multierr

// Split returns the errors that err joins, or err alone, or none if it is nil.
func Split(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return joined.Unwrap()
	}
	if err == nil {
		return nil
	}
	return []error{err}
}
