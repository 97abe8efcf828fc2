// Package edge turns findings into the errors and warnings of the public API,
// and those back into findings. Nothing is lost either way.
package edge

import (
	"errors"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// Err returns the errors among the findings as joined [*nodemeta.Error] values,
// or nil if there are none. The cap on faults holds for all of them together.
func Err(findings ...finding.Finding) error {
	var list finding.List
	list.Add(findings...)
	var errs []error
	for _, err := range nodemeta.Errors(list.Err()) {
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// Warnings returns the warnings among the findings. Each message starts with its place.
func Warnings(findings ...finding.Finding) []nodemeta.Warning {
	var warnings []nodemeta.Warning
	for _, f := range findings {
		if f.Severity == finding.Warning {
			warnings = append(warnings, Warning(f))
		}
	}
	return warnings
}

// Warning returns one finding as a warning, whatever its severity.
func Warning(f finding.Finding) nodemeta.Warning {
	w := nodemeta.Warning{Code: nodemeta.WarningCode(f.Code), Source: f.Place.File, Line: f.Place.Line, Key: f.Key, Message: f.Error()}
	w.Cause, w.Remedy = f.Explain()
	return w
}

// Findings is the reverse of [Err]: it returns the faults that err joins. A
// [finding.Finding] stays as it is.
func Findings(err error) []finding.Finding {
	var findings []finding.Finding
	switch err := err.(type) { //nolint:errorlint // Each joined error is wanted, not the first that matches.
	case finding.Finding:
		return []finding.Finding{err}
	case interface{ Unwrap() []error }:
		for _, each := range err.Unwrap() {
			findings = append(findings, Findings(each)...)
		}
		return findings
	}
	for _, e := range nodemeta.Errors(err) {
		f := finding.Finding{Code: finding.Code(e.Code), Severity: finding.Error, Place: text.Place{File: e.Source, Line: e.Line}, Key: e.Key}
		if e.Err.Field == "" {
			f.Cause, f.Remedy = e.Cause, e.Remedy
		} else {
			f.Field = e.Err
		}
		findings = append(findings, f)
	}
	return findings
}
