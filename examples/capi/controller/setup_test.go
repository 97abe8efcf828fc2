package controller

import (
	"strings"
	"testing"
	"time"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
)

func TestBadOptions(t *testing.T) {
	for want, config := range map[string]Config{
		"is negative":                    {SyncPeriod: -time.Second},
		"is not a label's prefix":        {InfrastructurePrefixes: []string{"example.com/*"}},
		"is not the name of a namespace": {Namespace: "a,b"},
		"is not a DNS name":              {Owner: "example.org/nodes"},
		"at most 63 characters":          {Owner: hierarchy.Domain(strings.Repeat("a.", 32) + "org")},
	} {
		if err := config.Setup(t.Context(), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
