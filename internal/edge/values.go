package edge

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/nodemeta"
)

// unkeyedTaint matches the start of a field path that leads to a taint and lacks its key.
var unkeyedTaint = regexp.MustCompile(`^(taints\[\d+\]|` + syntax.TaintsField + `)`)

// ForValues returns the faults of Go values that were read as a file of the given name. Since
// those have no lines, the path of a taint's fault gets its key, as that of a label has.
func ForValues(name string, err error) error {
	faults := Findings(err)
	for i, f := range faults {
		key, isTaint := strings.CutPrefix(f.Key, nodemeta.Taint.String()+" ")
		if !isTaint || f.Field == nil || f.Place.File != name {
			continue
		}
		key, _, _ = strings.Cut(key, ":")
		keyed := *f.Field
		keyed.Field = unkeyedTaint.ReplaceAllLiteralString(keyed.Field, field.NewPath("taints").Key(key).String())
		faults[i].Field = &keyed
	}
	return Err(faults...)
}
