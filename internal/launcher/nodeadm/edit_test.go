package nodeadm_test

import (
	"testing"

	"github.com/nodemark/nodemark/internal/launcher/nodeadm"
	"github.com/nodemark/nodemark/nodemeta"

	. "github.com/nodemark/nodemark/internal/testing/edittest"
	"github.com/nodemark/nodemark/internal/text"
)

func TestEdits(t *testing.T) {
	Run(t, "nodeadm", []Case{
		{File: "flow-templated.yaml", Source: Taint},
		{File: "json-templated.json.tpl", Source: Taint},
		{File: "own-configdir.yaml", Source: Taint},
		{File: "own-configdir-hides-taint.yaml", Source: Label},
		{File: "greedy-flag.yaml", Source: Taint},
		{File: "trailing-placeholder.yaml", Source: Label, Variant: "label"},
		{File: "trailing-placeholder.yaml", Source: Taint, Variant: "taint"},
		{File: "loop.yaml.tpl", Source: Label},
		{File: "condition.yaml.tpl", Source: Label},
		{File: "condition-without-labels.yaml.tpl", Source: Label},
	})
}

func TestMIMEInUTF16IsRefused(t *testing.T) {
	message := "Content-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: application/node.eks.aws\n\n" + nodeadm.Header + "\n--B--\n"
	Refused(t, text.UTF16LittleEndian.Encode(message), nodemeta.Encoding, "MIME", "UTF-16")
}
