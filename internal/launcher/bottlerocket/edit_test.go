package bottlerocket_test

import (
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/edittest"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
)

func TestEdits(t *testing.T) {
	Run(t, "bottlerocket", []Case{
		{File: "marker.toml", Source: Both},
		{File: "terraform.toml", Source: Both},
		{File: "line.toml", Source: Label},
		{File: "bare.toml", Source: Taint},
	})
}

func TestRefusals(t *testing.T) {
	Refused(t, text.UTF16BigEndian.Encode("[settings.kubernetes]\n"), nodemeta.Encoding, "Bottlerocket", "UTF-16")
	Refused(t, "[settings.kubernetes]\nnode-labels = '${labels}'\n", kubeletargs.Uneditable, "file:2:", "is a placeholder")
}
