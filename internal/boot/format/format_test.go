package format_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/boot/machine"
	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

func TestManifests(t *testing.T) {
	const script = "#!/bin/sh\nif a; then b; fi\nkubelet --node-labels=a=1\nother --node-labels=b=2\n# --node-labels=c=3\n"
	const unit = "[Service]\nExecStart=kubelet --node-labels=a=1 $B\nEnvironmentFile=/e\n"
	CheckRows(t, []Row{
		{Name: "ConfigMap", File: Lines("kind: ConfigMap", "data:", "  a.sh: |", "    kubelet --node-labels=a=1", "  b.sh: kubelet --node-labels=b=2"),
			Want: "kubelet@4 joins a=1; kubelet@5 joins b=2"},
		{Name: "Secret", File: Lines("kind: Secret", "data:", "  value: "+InBase64(script)), Want: "kubelet@3 joins a=1; [note Unread@3]"},
		{Name: "JSON on one line", File: fmt.Sprintf(`{"kind": "X", "a": %q, "b": "unused --node-labels"}`, script),
			Want: "kubelet@1 joins a=1; [note Unread@1, note Unread@1]"},
		{Name: "a branch in a blob", File: "userData: " + InBase64("if a; then kubelet --node-labels=a=1; else kubelet --node-labels=b=2; fi"),
			Want: "kubelet@1 unknown maybe a=1,b=2 [note Unresolved@1, note Unresolved@1]"},
		{Name: "a blob under a condition", File: Lines("{{ if .A }}", "userData: "+InBase64("kubelet --node-labels=a=1"), "{{ end }}"),
			Want: "kubelet@2 unknown maybe a=1 [note Unresolved@2]"},
		{Name: "files and commands",
			File: Lines("spec:", "  files:", fmt.Sprintf("  - {path: %s, encoding: gzip+base64, content: %s}", UnitFile, InBase64(InGzip(unit))),
				"  - {path: /e, content: B=--v=2}", `  - {path: /e, append: true, content: " --node-labels=b=2"}`, "  - {content: x}",
				"  preRKE2Commands: [A=3, 'echo ,c=$A >>/e']"), Want: "systemd@3 joins a=1,b=2,c=3"},
		{Name: "a file from a Secret", File: Lines("files:", fmt.Sprintf("- {path: %s, content: %q}", UnitFile, unit), "- {path: /e, contentFrom: {}}",
			"- {path: /f, encoding: base64, content: $X}"), Want: "systemd@2 unknown a=1 [note Unresolved@2, note Unresolved@2, note Unresolved@3]"},
		{Name: "values of a chart", File: Lines("nodeLabels: {a: b}", "args: --node-labels=a=1"), Want: "[note Unread@1, note Unread@2]"},
	})
}

func TestScriptsAsTheyAreSaved(t *testing.T) {
	script := Lines("#!/bin/sh", `kubelet \`, " --node-labels=a=1")
	const want = "kubelet@2 joins a=1 [warning Encoding@1]"
	CheckRows(t, []Row{
		{Name: "CRLF", File: strings.ReplaceAll(script, "\n", "\r\n"), Want: want, Says: []string{"CRLF"}},
		{Name: "byte order mark", File: machine.ByteOrderMark + script, Want: want, Says: []string{"byte order mark"}},
		{Name: "UTF-16", File: InUTF16(script), Want: want, Says: []string{"UTF-16"}},
		{Name: "UTF-16 YAML", File: InUTF16(Lines(ConfigHeader, "registerWithTaints: [{key: a, effect: NoSchedule}]")),
			Want: "kubelet-config@1 joins a=:NoSchedule"},
		{Name: "gzip in a script", File: "echo " + InBase64(InGzip("kubelet --node-labels=a=1")) + " | base64 -d | gunzip | sh", Want: "kubelet@1 joins a=1"},
	})
}
