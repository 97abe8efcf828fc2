package quote

import (
	"errors"
	"strings"
)

// A writer describes how one format writes a list of arguments.
type writer struct {
	// word returns the text that the format reads as the one argument given.
	word func(arg string) string
	// expandingWord, if set, is word for an argument in which the format has to fill in
	// a placeholder.
	expandingWord func(arg string) string
	fill          filler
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
		words, spellings []string
		errs             []error
		previous         string
	)
	size := -len(" ")
	for i, arg := range args {
		word, own, err := w.write(previous, arg)
		previous = arg
		if err != nil {
			errs = append(errs, errorInArg(i, arg, err))
			continue
		}
		words = append(words, word)
		spellings = append(spellings, own...)
		before := size
		size += len(" ") + len(restore(word, own))
		if w.tooLong != nil && before <= w.limit && w.limit < size {
			errs = append(errs, errorInArg(i, arg, w.tooLong))
		}
	}
	if len(errs) > 0 {
		return "", errors.Join(errs...)
	}
	text := restore(w.wrap(strings.Join(words, " ")), spellings)
	if err := checkExpressions(args, text); err != nil {
		return "", err
	}
	return text, nil
}

// write returns the word for one argument, and the spelling of each standIn in it.
func (w writer) write(previous, arg string) (word string, spellings []string, err error) {
	if _, err := w.findUnfit(arg); err != nil {
		return "", nil, err
	}
	shielded, err := shield(previous, arg, w.fill)
	if err != nil {
		return "", nil, err
	}
	quote := w.word
	if shielded.expands && w.expandingWord != nil {
		quote = w.expandingWord
	}
	word = quote(shielded.arg)
	if strings.Contains(shielded.arg, "{{") {
		text := w.wrap(word)
		_, keepsSigned := skipInOrder(text, shielded.signed)
		if !keepsSigned || !keepsPlaceholders(shielded.arg, text) {
			return "", nil, errPlaceholderEscaped
		}
	}
	return word, shielded.spellings, nil
}

func (w writer) wrap(list string) string {
	if w.outer == nil {
		return list
	}
	return w.outer(list)
}
