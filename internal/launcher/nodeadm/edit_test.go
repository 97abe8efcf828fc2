package nodeadm_test

import (
	"testing"

	"github.com/nodemark/nodemark/internal/launcher/nodeadm"
	. "github.com/nodemark/nodemark/internal/testing/edittest"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
)

func TestEdits(t *testing.T) {
	earlier := boot.File{Name: "earlier.yaml", Data: []byte(nodeadm.Header + "spec: {kubelet: {config: {registerWithTaints: [{key: a, effect: NoSchedule}]}}}")}
	keep := boot.EditOptions{Options: kubeletargs.Options{KeepRegistered: true}}
	Run(t, "nodeadm", []Case{
		{File: "own-configdir-clears.yaml", Source: Label, Options: boot.EditOptions{Before: []boot.File{earlier}}},
		{File: "own-configdir-at-times.yaml.tpl", Source: Label, Options: keep},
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
