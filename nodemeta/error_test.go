package nodemeta_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"k8s.io/apimachinery/pkg/util/validation/field"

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

func TestEveryFaultHasItsFields(t *testing.T) {
	decode := func(source string) error {
		_, err := nodemeta.Decode("f.yaml", []byte(source))
		return err
	}
	_, absent := nodemeta.Load(fstest.MapFS{}, "f.yaml")
	_, locked := nodemeta.Merge(check.Sources(t, "{locked: true, labels: a=1}", "labels: a=2")...)
	for _, c := range []struct {
		err  error
		want string
	}{
		{decode("\nlabels: a=-b"), `Invalid|f.yaml|2||labels[a]: Invalid value: "-b": the value starts with the character "-"|` +
			`start and end with a letter or digit, as in "b"`},
		{decode("taints: a:noschedule"), `Invalid|f.yaml|1||taints[0].effect: Unsupported value: "noschedule"|did you mean "NoSchedule"?`},
		{decode("taints: {a: }"), "Invalid|f.yaml|1||taints[a].effect: Required value: a taint needs an effect|use NoSchedule, PreferNoSchedule or NoExecute"},
		{absent, "Invalid|f.yaml|0||cannot be read: file does not exist|check the path and its permissions"},
		{locked, "Invalid|b.yaml|1|label a|labels[a]: Forbidden: a.yaml:1 is locked and sets label a=1|leave the key out here, or change it there"},
		{&nodemeta.Error{Source: "own", Err: field.Forbidden(field.NewPath("x"), "no; drop it")}, "Invalid|own|0||x: Forbidden: no|drop it"},
		{&nodemeta.Error{Code: nodemeta.Limit, Cause: "big", Remedy: "split it"}, "Limit||0||big|split it"},
	} {
		e := nodemeta.Errors(c.err)[0]
		check.Equal(t, fmt.Sprintf("%s|%s|%d|%s|%s|%s", e.Code, e.Source, e.Line, e.Key, e.Cause, e.Remedy), c.want)
		check.Contains(t, e.Err.Detail, e.Remedy)
		check.Equal(t, e.Error(), c.err.Error())
	}
	check.Equal(t, nodemeta.Errors(decode(strings.Repeat(" ", 5<<20)))[0].Code, nodemeta.Limit)
}

func TestEveryWarningHasItsFields(t *testing.T) {
	check.Equal(t, check.Merged(t, "\nremove: {labels: [a]}").Warnings(), []nodemeta.Warning{{
		Code: nodemeta.UnmatchedRemoval, Source: "a.yaml", Line: 2, Key: "label a",
		Cause: "removes label a, which no earlier source leaves set", Remedy: "check its spelling and the order of the sources",
		Message: "a.yaml:2: removes label a, which no earlier source leaves set; check its spelling and the order of the sources",
	}})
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
