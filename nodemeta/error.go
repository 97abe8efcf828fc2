package nodemeta

import (
	"errors"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// Error is one fault in a source, or in a file that is read or edited.
type Error struct {
	// Code is stable, and meant for programs.
	Code ErrorCode
	// Source is the name of the source or file, or empty if the input had none.
	Source string
	// Line is the line of the fault, or 0 if it has none.
	Line int
	// Key names the entry at fault, as in "label tier". It may be empty.
	Key string
	// Cause says what is wrong, and Remedy is the way out, if one is known. Each is
	// one line for whoever wrote the input, and its wording may change.
	Cause, Remedy string
	// Err is the same fault in the form that Kubernetes APIs use. Its Field is empty
	// for a fault of the whole source.
	Err *field.Error
}

// ErrorCode names a kind of [Error]. Package kubeletargs has those of rendering.
type ErrorCode string

// The codes that any input can give.
const (
	// Invalid is input that is malformed or cannot be read, or that Kubernetes or a
	// launcher would refuse. Show the error to whoever wrote it. If the entry holds a
	// placeholder that is filled in later, keep it out of the sources, and put it in
	// the base of a rendering with Templated set.
	Invalid = ErrorCode(finding.Invalid)
	// Limit is input that is larger than docs/limits.md allows, or that has
	// more than 1,000 faults. No option raises a limit, so split or shorten the input.
	Limit = ErrorCode(finding.Limit)
	// Encoding is a file that is saved in a way that its reader cannot take. Convert
	// it to UTF-8 before the call, or ask its author to.
	Encoding = ErrorCode(finding.Encoding)
)

// Error returns the fault as in
// `pool.yaml:7: labels[tier]: Invalid value: "a/b": …`.
func (e *Error) Error() string {
	f := e.finding()
	if f.Text() == "" {
		return f.Place.String()
	}
	return f.Error()
}

func (e *Error) finding() finding.Finding {
	f := finding.Fault(text.Place{File: e.Source, Line: e.Line}, e.Cause, e.Remedy)
	f.Key = e.Key
	if e.Code != "" {
		f.Code = finding.Code(e.Code)
	}
	if e.Err != nil && (e.Err.Field != "" || e.Cause == "") {
		f.Field = e.Err
	}
	return f
}

// Unwrap returns Err.
func (e *Error) Unwrap() error {
	if e.Err == nil {
		return nil
	}
	return e.Err
}

// Errors returns the faults that err joins, in order, so that each can be shown
// where it belongs. It finds them inside wrappers, such as those of fmt.Errorf.
// An error that holds no [*Error], such as a failure to read a file, becomes one
// without a Source, and keeps all of its words. Every fault has a Code, a Cause and
// an Err, even if whoever made it gave only one of the last two.
func Errors(err error) []*Error {
	switch e := err.(type) { //nolint:errorlint // Each joined error is wanted, not the first that matches.
	case nil:
		return nil
	case *Error:
		if e.Code == "" || e.Cause == "" || e.Err == nil {
			e = newError(e.finding())
		}
		return []*Error{e}
	case finding.Finding:
		return []*Error{newError(e)}
	case interface{ Unwrap() []error }:
		var all []*Error
		for _, each := range e.Unwrap() {
			all = append(all, Errors(each)...)
		}
		return all
	case interface{ Unwrap() error }:
		if errors.As(err, new(*Error)) || errors.As(err, new(finding.Finding)) {
			return Errors(e.Unwrap())
		}
	}
	return []*Error{newError(finding.Fault(text.Place{}, err.Error(), ""))}
}

// Printable returns s as one line that does nothing in a terminal or a CI log: line
// breaks, escape sequences, invisible characters and log commands are escaped. A line of
// JSON keeps its value. Messages have been through it already. Use it for what you print
// beside them, such as the name in a Source field.
func Printable(s string) string { return text.Printable(s) }

func newError(f finding.Finding) *Error {
	e := &Error{Code: ErrorCode(f.Code), Source: f.Place.File, Line: f.Place.Line, Key: f.Key, Err: f.Field}
	e.Cause, e.Remedy = f.Explain()
	if e.Err == nil {
		e.Err = &field.Error{Type: field.ErrorTypeInvalid, BadValue: field.OmitValueType{}, Detail: f.Text()}
	}
	return e
}

// newErrors returns each fault as an [*Error], for [errors.Join].
func newErrors(faults []finding.Finding) []error {
	errs := make([]error, len(faults))
	for i, f := range faults {
		errs[i] = newError(f)
	}
	return errs
}

func invalid(p *field.Path, value, detail string) *field.Error {
	return field.Invalid(p, clip(value), detail)
}

func duplicate(p *field.Path, value, detail string) *field.Error {
	err := field.Duplicate(p, clip(value))
	err.Detail = detail
	return err
}

func keyPath(p *field.Path, key string) *field.Path { return p.Key(printable(key)) }

// printable shortens a huge key and quotes one with a line break, for use in a path.
func printable(key string) string {
	key = clip(key)
	if strings.ContainsFunc(key, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(key)
	}
	return key
}

// clip shortens text for a message. It leaves every valid key whole.
func clip(s string) string {
	const limit = 340
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}
