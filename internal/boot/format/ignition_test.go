package format_test

import (
	"net/url"
	"testing"

	"github.com/nodemark/nodemark/internal/boot/limit"
	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

func TestIgnition(t *testing.T) { CheckRows(t, IgnitionRows()) }

func TestIgnitionNestsWithinTheLimit(t *testing.T) {
	config := `{"ignition": {}, "systemd": {"units": [{"name": "kubelet.service", "contents": "--node-labels"}]}}`
	for range limit.MaxDepth + 1 {
		config = `{"ignition": {"config": {"merge": [{"source": "data:,` + url.PathEscape(config) + `"}]}}}`
	}
	_, err := boot.Predict("f", []byte(config), boot.Options{})
	check.Error(t, err, "limit of 16 levels")
}
