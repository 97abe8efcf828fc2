package kubeadm

import (
	"fmt"
	"strings"

	kfield "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/nodemeta"
)

// Validate returns the faults that leave no safe way to edit r.
func (r *Registration) Validate(overruled *kubelet.Overruled) []finding.Finding {
	var faults finding.List
	faults.Add(blocking(r.Findings.All())...)
	if faults.Failed() {
		return faults.All()
	}
	faults.Add(validateTaints(r.Taints, overruled)...)
	values := make(map[string]string, len(r.Args))
	for _, arg := range r.Args {
		name, value := arg.Name.String(), arg.Value.String()
		fail := func(bad, detail string) {
			faults.Add(finding.FieldFault(arg.Name.Place(), kfield.Invalid(kfield.NewPath(registrationField, argsField).Key(name), bad, detail)))
		}
		switch earlier, repeated := values[name]; {
		case name == "" || name[0] == '-' || strings.Contains(placeholder.Mask(name), "="):
			fail(name, `write the flag's name alone, with no dashes before it and no "="`)
		case arg.isList():
		case strings.Contains(value, " --"+syntax.LabelsFlag) || strings.Contains(value, " --"+syntax.TaintsFlag):
			fail(name, "its value holds a second flag with labels or taints; make that an extra argument of its own")
		case repeated && earlier != value && !r.repeats:
			fail(value, fmt.Sprintf("the name also has the value %q, and v1beta3 and Cluster API hold one entry for each name; join the two", earlier))
		}
		values[name] = value
	}
	return faults.All()
}

// blocking returns, as errors, the findings after which a file is not edited.
func blocking(findings []finding.Finding) []finding.Finding {
	var faults []finding.Finding
	for _, f := range findings {
		if f.Severity != finding.Warning || f.Code == finding.Invalid {
			f.Severity = finding.Error
			faults = append(faults, f)
		}
	}
	return faults
}

// validateTaints returns the faults of a list, but for what placeholders stand for.
func validateTaints(list []Taint, overruled *kubelet.Overruled) []finding.Finding {
	var faults finding.List
	path := kfield.NewPath(registrationField, taintsField)
	first := make(map[nodemeta.Key]int, len(list))
	for i, t := range list {
		e := t.entry()
		if e.Opaque() || faults.Full() {
			continue
		}
		errs := e.ValidateTaint(path.Index(i))
		if t.TimeAdded != nil {
			errs = append(errs, kfield.Forbidden(path.Index(i).Child("timeAdded"), finding.Detail("only Kubernetes sets it", "leave it out")))
		}
		if earlier, repeated := first[e.Key]; repeated {
			errs = append(errs, e.Duplicate(path.Index(i), fmt.Sprintf("%s has the same key and effect", path.Index(earlier))))
		} else {
			first[e.Key] = i
		}
		if len(errs) > 0 && overruled.Has(e) {
			continue
		}
		for _, err := range errs {
			faults.Add(finding.FieldFault(t.Place, err))
		}
	}
	return faults.All()
}
