package nodemeta_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/nodemark/nodemark/internal/check"
	"github.com/nodemark/nodemark/nodemeta"
)

func TestErrors(t *testing.T) {
	_, decodeErr := nodemeta.Decode("f.yaml", []byte("a: 1\nb: 2"))
	var got []string
	for _, e := range nodemeta.Errors(errors.Join(decodeErr, nil, errors.New("no such file"))) {
		got = append(got, fmt.Sprintf("%s %d %.12s", e.Source, e.Line, e))
	}
	check.Equal(t, got, []string{"f.yaml 1 f.yaml:1: a:", "f.yaml 2 f.yaml:2: b:", " 0 no such file"})
	check.Equal(t, nodemeta.Errors(nil), nil)

	bare := &nodemeta.Error{Line: 3}
	check.Equal(t, bare.Error(), "line 3")
	check.Equal(t, errors.Unwrap(bare) == nil, true)
}
