package quote

import (
	"errors"
	"strings"
)

// A writer describes how one format writes a list of arguments.
type writer struct {
	// word returns the text that the format reads as the one argument given.
	word func(arg string) string
	// findUnfit finds what the format cannot hold in an argument.
	findUnfit func(arg string) (int, error)
	// outer, if set, is a second layer of quoting around the whole list.
	outer func(list string) string
	// tooLong, if set, is the error for a list of more than limit bytes, not
	// counting the outer layer.
	tooLong error
	limit   int
}

// join separates the words of args by single spaces. It reports every argument
// that the format cannot hold.
func (w writer) join(args []string) (string, error) {
	var (
		list strings.Builder
		errs []error
	)
	for i, arg := range args {
		if err := w.check(arg); err != nil {
			errs = append(errs, errorInArg(i, arg, err))
			continue
		}
		before := list.Len()
		if i > 0 {
			list.WriteByte(' ')
		}
		list.WriteString(w.word(arg))
		if w.tooLong != nil && before <= w.limit && w.limit < list.Len() {
			errs = append(errs, errorInArg(i, arg, w.tooLong))
		}
	}
	if len(errs) > 0 {
		return "", errors.Join(errs...)
	}
	return w.wrap(list.String()), nil
}

func (w writer) check(arg string) error {
	if _, err := w.findUnfit(arg); err != nil {
		return err
	}
	if placeholder.MatchString(arg) && !keepsPlaceholders(arg, w.wrap(w.word(arg))) {
		return errPlaceholderEscaped
	}
	return nil
}

func (w writer) wrap(list string) string {
	if w.outer == nil {
		return list
	}
	return w.outer(list)
}
