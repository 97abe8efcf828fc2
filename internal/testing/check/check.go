// Package check holds the assertions and shorthands that nodemark's own tests share.
package check

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/nodemeta"
)

// NoError stops the test if there is an error.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

// Error fails the test unless there is an error that holds each of the parts.
func Error(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	Contains(t, err.Error(), parts...)
}

// Contains fails the test unless text holds each of the parts.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.2000s", part, text)
		}
	}
}

// Equal fails the test unless the values are equal. Nil and empty are the same.
func Equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(nodemeta.Source{})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// Taints parses a comma list of taints.
func Taints(t testing.TB, list string) []corev1.Taint {
	t.Helper()
	taints, err := nodemeta.ParseTaints(list)
	NoError(t, err)
	return taints
}

// Sources decodes documents, and names them a.yaml, b.yaml and so on.
func Sources(t testing.TB, documents ...string) []nodemeta.Source {
	t.Helper()
	sources := make([]nodemeta.Source, len(documents))
	for i, text := range documents {
		var err error
		sources[i], err = nodemeta.Decode(string(rune('a'+i))+".yaml", []byte(text))
		NoError(t, err)
	}
	return sources
}

// Merged merges documents as [Sources] decodes them.
func Merged(t testing.TB, documents ...string) *nodemeta.Merged {
	t.Helper()
	m, err := nodemeta.Merge(Sources(t, documents...)...)
	NoError(t, err)
	return m
}

// MergedSpec merges one Spec.
func MergedSpec(t testing.TB, s nodemeta.Spec) *nodemeta.Merged {
	t.Helper()
	m, err := nodemeta.Merge(nodemeta.Source{Name: "spec", Spec: s})
	NoError(t, err)
	return m
}

// Warnings fails the test unless the warnings have exactly these codes, in order.
func Warnings(t testing.TB, got []nodemeta.Warning, want ...nodemeta.WarningCode) {
	t.Helper()
	var codes []nodemeta.WarningCode
	for _, w := range got {
		codes = append(codes, w.Code)
	}
	if !cmp.Equal(codes, want, cmpopts.EquateEmpty()) {
		t.Errorf("warnings are %q %q, want %q", codes, got, want)
	}
}
