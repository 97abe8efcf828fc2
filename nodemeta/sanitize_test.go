package nodemeta_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

// The results end up in rendered bytes, so they may never change.
func TestSanitizeLabelValue(t *testing.T) {
	long := strings.Repeat("x", 70)
	for text, want := range (pairs{
		"":                   "",
		" \n":                "",
		"Already_valid--1.0": "Already_valid--1.0",
		"Example Server™ X1": "Example-Server-X1",
		"EX-2V:8:20":         "EX-2V-8-20",
		"9 (Example)\n":      "9-Example",
		"1.2.3+build7":       "1.2.3-build7",
		"日本":                 "cf2abf0c",
		long + "a":           long[:54] + "-6e42a575",
		long + "b":           long[:54] + "-d6fc6fd3",
	}) {
		check.Equal(t, nodemeta.SanitizeLabelValue(text), want)
	}
}

func FuzzSanitizeLabelValue(f *testing.F) {
	for _, seed := range []string{"", "ok", "Example Server™ X1", "---", "\xff", strings.Repeat("a-", 40), strings.Repeat("a", 53) + "...........b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := nodemeta.SanitizeLabelValue(text)
		check.Equal(t, validation.IsValidLabelValue(got), nil)
		check.Equal(t, nodemeta.SanitizeLabelValue(got), got)
		if len(validation.IsValidLabelValue(text)) == 0 {
			check.Equal(t, got, text)
		}
	})
}
