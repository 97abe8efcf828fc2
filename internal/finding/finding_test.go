package finding

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/text"
)

func TestError(t *testing.T) {
	at := text.Place{File: "f", Line: 7}
	for want, f := range map[string]Finding{
		"f:7: cause; fix":            Fault(at, "cause", "fix"),
		"cause":                      Exceeded(text.Place{}, "cause", ""),
		"f:7: labels: Forbidden: no": FieldFault(at, field.Forbidden(field.NewPath("labels"), "no")),
	} {
		if f.Error() != want {
			t.Errorf("got %q, want %q", f.Error(), want)
		}
	}
}

func TestListCountsOnlyErrors(t *testing.T) {
	var l List
	if l.Add(Warn("W", text.Place{}, "doubt", "")); l.Failed() || l.Err() != nil {
		t.Fatalf("a warning gives the error %v", l.Err())
	}
	for range 2 * MaxFaults {
		l.Add(Fault(text.Place{}, "bad", ""))
	}
	if want := strings.Repeat("bad\n", MaxFaults) + tooMany.Error(); !l.Full() || len(l.All()) != MaxFaults+2 || l.Err().Error() != want {
		t.Errorf("the list has %d findings, and ends in %v", len(l.All()), l.All()[len(l.All())-1])
	}
}

func TestExplain(t *testing.T) {
	p := field.NewPath("labels")
	for _, c := range []struct {
		finding       Finding
		cause, remedy string
	}{
		{Finding{Cause: "a; b", Remedy: "c; d"}, "a; b", "c; d"},
		{Finding{Cause: "a\n::error::b", Remedy: "\x1b[2J"}, `a\n::error::b`, `\x1b[2J`},
		{Finding{Field: field.Forbidden(p, "no")}, "labels: Forbidden: no", ""},
		{Finding{Field: field.Forbidden(p, Detail("a; b.yaml is locked", "drop it"))}, "labels: Forbidden: a; b.yaml is locked", "drop it"},
		{Finding{Field: field.Invalid(p, "a; b", Detail("bad", `write "a\"; b"`))}, `labels: Invalid value: "a; b": bad`, `write "a\"; b"`},
		{Finding{Field: field.Forbidden(p, Detail(`a " is open`, "close it"))}, `labels: Forbidden: a " is open`, "close it"},
		{Finding{Field: field.NotSupported(p, "x", []string{"y"})}, `labels: Unsupported value: "x"`, `supported values: "y"`},
		{Finding{Field: &field.Error{Detail: "too big; split it"}}, "too big", "split it"},
	} {
		if cause, remedy := c.finding.Explain(); cause != c.cause || remedy != c.remedy {
			t.Errorf("got %q and %q, want %q and %q", cause, remedy, c.cause, c.remedy)
		}
	}
}
