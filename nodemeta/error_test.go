package nodemeta_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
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

func TestErrorsLooksThroughWrappers(t *testing.T) {
	_, err := nodemeta.Decode("f.yaml", []byte("a: 1\nb: 2"))
	faults := nodemeta.Errors(err)
	check.Equal(t, nodemeta.Errors(fmt.Errorf("y: %w", fmt.Errorf("x: %w", err))), faults)
	check.Equal(t, nodemeta.Errors(fmt.Errorf("x: %w", faults[1])), faults[1:])
	check.Equal(t, nodemeta.Errors(fmt.Errorf("x: %w", errors.New("cause")))[0].Error(), "x: cause")
}

func TestLeftoversOfShellsAndTemplates(t *testing.T) {
	for says, sources := range map[string][]string{
		"quotes were not stripped": {`labels: role=''`, `labels: a="b"`, `labels: a='b,c=d'`, `taints: a="":NoSchedule`, `taints: {a: "'NoSchedule'"}`},
		"was not filled in":        {"labels: zone=${ZONE}", "labels: {zone: $ZONE}", "labels: $(cat labels)", "labels: host=%H", "taints: ${TAINTS}", "taints: [{key: a, effect: $EFFECT}]", "annotations: {$KEY: a}"},
	} {
		for _, source := range sources {
			_, err := nodemeta.Decode("f.yaml", []byte(source))
			check.Error(t, err)
			for _, fault := range nodemeta.Errors(err) {
				check.Error(t, fault, says)
			}
		}
	}
}
