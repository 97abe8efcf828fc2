package eksscript_test

import (
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	. "github.com/nodemark/nodemark/internal/testing/edittest"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

func TestEdits(t *testing.T) {
	Run(t, "eks", []Case{
		{File: "glued.txt", Source: Taint},
		{File: "echo.txt", Source: Label},
		{File: "two-calls.txt", Source: Label},
		{File: "mime-b64.txt", Source: Label},
		{File: "comment-in-continuation.txt", Source: Label},
		{File: "trailing-placeholder.txt", Source: Label},
		{File: "hash-in-placeholder.txt", Source: Both},
		{File: "hash-in-placeholder.txt", Source: CloudTaint, Minor: "1.25", Variant: "1.25"},
		{File: "cloud-config.yaml", Source: Both},
		{File: "terraform.txt", Source: Both},
		{File: "windows.txt", Source: Both},
	})
}

const (
	call        = "#!/bin/bash\n/etc/eks/bootstrap.sh prod "
	windowsCall = "<powershell>\n& $EKSBootstrapScriptFile "
)

func TestRefusals(t *testing.T) {
	for script, says := range map[string]string{
		call + "--kubelet-extra-args '' --kubelet-extra-args ''": "file:2: the kubelet's arguments are given a second time",
		call + "--kubelet-extra-args='--v=2'":                    "file:2: bootstrap.sh knows --kubelet-extra-args only as a word of its own",
		call + "--kubelet-extra-args":                            "only as a word of its own, before its value",
		call + "--kubelet-extra-args --v=2 --node-labels=a=1":    "this flag is not in the value",
		call + "--kubelet-extra-args '--v=2' ${more}":            "this placeholder may stand for --kubelet-extra-args",
		call + "${more}": "this placeholder may stand for --kubelet-extra-args",
		call + "--kubelet-extra-args '--v='\"$V\"":                      "only a shell can tell",
		call + "--kubelet-extra-args $ARGS":                             "only a shell can tell",
		call + "--kubelet-extra-args \"--v=2 \\\n --max-pods=9\"":       "only a shell can tell",
		call + "\n  --kubelet-extra-args '--v=2'":                       "file:3: this line is a command of its own",
		call + "\nexport KUBELET_EXTRA_ARGS=--v=2":                      "file:3: bootstrap.sh may take the kubelet's flags from this variable",
		"#!/bin/sh\ncat >/run/go.sh <<E\n/etc/eks/bootstrap.sh prod\nE": "file:3: this call of bootstrap.sh is in a string or a here-document",
		"#!/bin/sh\nsh -c '/etc/eks/bootstrap.sh prod'":                 "in a string or a here-document",
		"#!/bin/sh\necho '/etc/eks/bootstrap.sh prod' >/run/go.sh":      "in a string or a here-document",
		"#!/bin/sh\nchmod +x /etc/eks/bootstrap.sh":                     "file:2: no command that cloud-init or Windows would run",
		"#cloud-config\nruncmd:\n- [/etc/eks/bootstrap.sh, prod]\n":     "file:3: this call of bootstrap.sh is a list of words",
		windowsCall + "-EKSClusterName prod":                            "file:2: this call gives the kubelet no arguments",
		windowsCall + "-KubeletExtraArgs $flags":                        "only PowerShell can tell",
		windowsCall + "-KubeletExtraArgs '' -KubeletExtraArgs ''":       "a second time",
	} {
		t.Run(says, func(t *testing.T) { Refused(t, script, kubeletargs.Uneditable, says) })
	}
	Refused(t, call+"--kubelet-extra-args '", nodemeta.Invalid, "file:2: this is not a valid shell script")
	Refused(t, call+"--kubelet-extra-args '--node-labels=a=!'", nodemeta.Invalid, "file:2: labels[a]")
	Refused(t, text.UTF16LittleEndian.Encode(call), nodemeta.Encoding, "a shell cannot read", "UTF-16")
}

func TestALargeScriptIsNeverCutOff(t *testing.T) {
	padding := "\n# " + strings.Repeat("x", 4_500_000) + "\n"
	Refused(t, call+padding, nodemeta.Limit, "limit of 4 MiB")
	Refused(t, call+strings.Repeat(padding, 4), nodemeta.Limit, "limit of 16 MiB")
	Refused(t, call+"\n"+strings.Repeat("( ", 100_000), nodemeta.Limit, "nested deeper")
}

func TestAHereStringHidesNoCall(t *testing.T) {
	const before = "<powershell>\necho @'\nit's\n'@\n& $EKSBootstrapScriptFile -Url https://x/#y -KubeletExtraArgs "
	out, _, err := boot.Edit([]byte(before+"''\n"), check.Merged(t, Label), version.MustParse("1.34"), boot.EditOptions{})
	check.NoError(t, err)
	check.Equal(t, string(out), before+"'--node-labels=pool=gpu'\n")
}

func TestAWindowsScriptStaysInUTF16(t *testing.T) {
	script := text.UTF16LittleEndian.Encode(windowsCall + "-KubeletExtraArgs ''\r\n")
	out, _, err := boot.Edit([]byte(script), check.Merged(t, Label), version.MustParse("1.34"), boot.EditOptions{})
	check.NoError(t, err)
	check.Equal(t, string(out), text.UTF16LittleEndian.Encode(windowsCall+"-KubeletExtraArgs '--node-labels=pool=gpu'\r\n"))
}
