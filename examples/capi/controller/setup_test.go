package controller

import (
	"strings"
	"testing"
	"time"
)

func TestBadOptions(t *testing.T) {
	for want, options := range map[string]Options{
		"is negative":             {SyncPeriod: -time.Second},
		"is not a label's prefix": {InfrastructurePrefixes: []string{"example.com/*"}},
	} {
		if err := Setup(t.Context(), nil, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
