package edge_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

func TestNothingIsLostEitherWay(t *testing.T) {
	at := text.Place{File: "f", Line: 7}
	faults := []finding.Finding{
		{Code: finding.Uneditable, Severity: finding.Error, Place: at, Key: "label a", Cause: "a; b", Remedy: "c; d"},
		{Code: finding.Unregistrable, Severity: finding.Error, Place: at, Key: "label a", Field: field.Forbidden(field.NewPath("labels"), "no; drop it")},
		finding.Exceeded(text.Place{}, "too large", ""),
	}
	doubt := finding.Finding{Code: finding.LateLabels, Severity: finding.Warning, Place: at, Key: "label a", Cause: "late", Remedy: "move it"}
	all := append([]finding.Finding{doubt}, faults...)

	err := edge.Err(all...)
	check.Equal(t, edge.Findings(err), faults)
	check.Equal(t, edge.Findings(fmt.Errorf("wrapped: %w", err)), faults)
	check.Equal(t, *nodemeta.Errors(err)[1],
		nodemeta.Error{Code: "Unregistrable", Source: "f", Line: 7, Key: "label a", Cause: "labels: Forbidden: no", Remedy: "drop it", Err: faults[1].Field})

	warnings := edge.Warnings(all...)
	check.Equal(t, warnings,
		[]nodemeta.Warning{{Code: "LateLabels", Source: "f", Line: 7, Key: "label a", Cause: "late", Remedy: "move it", Message: "f:7: late; move it"}})
}
