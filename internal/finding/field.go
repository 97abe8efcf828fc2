package finding

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A [field.Error] has one string, its Detail, for both the cause and the way out.
// This file holds the one form in which the two are packed into it.

const separator = "; "

// Detail packs a cause and a way out into one string. For a [field.Error], the way
// out must hold no "; " outside a quoted string, since it is taken from the last one.
func Detail(cause, remedy string) string {
	if remedy == "" {
		return cause
	}
	return cause + separator + remedy
}

// explainField unpacks the Detail of err. The cause starts with the field, the kind
// of fault and the bad value, so that it can be shown by itself.
func explainField(err field.Error) (cause, remedy string) {
	if i := lastSeparator(err.Detail); i >= 0 {
		err.Detail, remedy = err.Detail[:i], err.Detail[i+len(separator):]
	} else if err.Type == field.ErrorTypeNotSupported {
		// Here Kubernetes' own Detail lists the values to use.
		err.Detail, remedy = "", err.Detail
	}
	if err.Field == "" {
		return err.Detail, remedy
	}
	return err.Error(), remedy
}

// lastSeparator returns the index of the last separator that is not in a quoted
// string, where it would belong to the user's input, or -1.
func lastSeparator(detail string) int {
	last := -1
	for i := 0; i < len(detail); i++ {
		if strings.HasPrefix(detail[i:], separator) {
			last = i
		}
		if detail[i] != '"' {
			continue
		}
		if quoted, err := strconv.QuotedPrefix(detail[i:]); err == nil {
			i += len(quoted) - 1
		}
	}
	return last
}
