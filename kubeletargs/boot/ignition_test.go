package boot

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
)

func ignitionRows() []row {
	const (
		unit   = "[Service]\nEnvironmentFile=/etc/args\nExecStart=/usr/bin/kubelet --node-labels=a=1 $ARGS\n"
		butane = "variant: fcos\nversion: 1.5.0\nsystemd:\n  units:\n  - name: kubelet.service\n    contents: |\n      [Service]\n      EnvironmentFile=/etc/args\n      ExecStart=/usr/bin/kubelet --node-labels=a=1 $ARGS\n"
		files  = "storage:\n  files:\n  - path: /etc/args\n"
		empty  = files + "    contents: {inline: ARGS=}\n"
		args   = "ARGS=--node-labels=b=2\n"
	)
	units := fmt.Sprintf(`"systemd": {"units": [{"name": "kubelet.service", "contents": %q}]}`, unit)
	config := func(fields ...string) string {
		return "{\n\"ignition\": {\"version\": \"3.3.0\"},\n" + strings.Join(fields, ",\n") + "\n}"
	}
	argsFile := func(fields string) string { return `"storage": {"files": [{"path": "/etc/args", ` + fields + `}]}` }
	plain := func(s string) string { return `{"source": "data:,` + url.PathEscape(s) + `"}` }
	merging := func(how string, fields ...string) string {
		return strings.Replace(config(fields...), `"3.3.0"`, `"3.3.0", "config": `+how, 1)
	}
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	w.Extra = []byte("@NAME@") // This looks like a marker.
	_, _ = w.Write([]byte(args))
	_ = w.Close()

	return []row{
		{name: "Butane", file: butane + files + "    contents: {inline: " + args + "    }\n", want: "systemd@9 joins a=1,b=2"},
		{name: "Container Linux Config", file: strings.SplitN(butane, "\n", 3)[2] + files + "    filesystem: root\n    contents:\n      remote: {url: 'data:," + args[:len(args)-1] + "'}\n", want: "systemd@7 joins a=1,b=2"},
		{name: "a drop-in", file: butane + "    dropins:\n    - name: 10.conf\n      contents: |\n        [Service]\n        Environment=ARGS=--node-labels=c=3\n" + files, want: "systemd@9 joins a=1,c=3"},
		{name: "a masked unit", file: butane + "    mask: true\n", want: "[note Unread@9]"},
		{name: "a link", file: butane + "storage:\n  links: [{path: /etc/args, target: real}]\n  files: [{path: /etc/real, contents: {inline: ARGS=--node-labels=b=2}}]\n", want: "systemd@9 joins a=1,b=2"},
		{name: "a local file", file: butane + files + "    contents: {local: args}\n", want: "systemd@9 unknown a=1 [note Unresolved@8, note Unresolved@9, note Unresolved@13]"},
		{name: "a local drop-in", file: butane + "    dropins: [{name: 10.conf, contents_local: x}]\n" + empty, want: "systemd@9 unknown a=1 [note Unresolved@10]"},
		{name: "a tree", file: butane + empty + "  trees: [{local: x, path: /etc}]\n", want: "systemd@9 unknown a=1 [note Unresolved@14]"},
		{name: "two documents", file: butane + empty + "---\n" + strings.Replace(butane, "a=1", "a=2", 1) + empty, want: "systemd@9 joins a=1; systemd@23 joins a=2"},

		{name: "a data URL", file: config(units, argsFile(`"contents": `+plain(args))), want: "systemd@3 joins a=1,b=2"},
		{name: "base64 and gzip", file: config(units, argsFile(`"contents": {"compression": "gzip", "source": "data:;base64,`+base64.StdEncoding.EncodeToString(zipped.Bytes())+`"}`)), want: "systemd@3 joins a=1,b=2"},
		{name: "gzip without base64", file: config(units, argsFile(`"contents": {"compression": "gzip", "source": "data:,`+url.PathEscape(zipped.String())+`"}`)), want: "systemd@3 joins a=1,b=2"},
		{name: "a variable in a data URL", file: config(units, argsFile(`"contents": {"source": "data:,ARGS%3D--node%2Dlabels%3Db%3D${B}"}`)), want: "systemd@3 unknown a=1 [note Unresolved@4]"},
		{name: "a damaged data URL", file: config(units, argsFile(`"contents": {"source": "data:,ARGS=--node-labels=b=2 `+secret+`"}`)), want: "systemd@3 unknown a=1 [note Unresolved@3, note Unresolved@3, note Unresolved@4]; [note Unread@4]"},
		{name: "appending", file: config(units, argsFile(`"contents": `+plain("ARGS=--node-labels=b=2")+`, "append": [`+plain(",c=3")+`]`)), want: "systemd@3 joins a=1,b=2,c=3"},
		{name: "a merged config", file: merging(`{"merge": [`+plain(config(argsFile(`"contents": `+plain("ARGS=--node-labels=b=2"))))+`]}`, units, argsFile(`"append": [`+plain(",c=3")+`]`)), want: "systemd@3 joins a=1,b=2,c=3"},
		{name: "a remote config", file: merging(`{"merge": [{"source": "https://example.com/?`+secret+`"}]}`, units, argsFile(`"contents": `+plain("ARGS="))), want: "systemd@3 unknown a=1 [note Unresolved@2]"},
		{name: "a replaced config", file: merging(`{"replace": `+plain(config(`"storage": {}`))+`}`, units), want: "[error Lost@3]", says: []string{"replaced by another"}},
		{name: "a MachineConfig", file: "kind: MachineConfig\nspec:\n  config: " + strings.ReplaceAll(config(units, argsFile(`"contents": `+plain(args))), "\n", " "), want: "systemd@3 joins a=1,b=2"},
		{name: "a byte order mark", file: byteOrderMark + config(units, argsFile(`"contents": `+plain("ARGS="))), want: "systemd@3 fails [error Encoding@1]"},
		{name: "a byte order mark in Butane", file: byteOrderMark + strings.ReplaceAll(butane+empty, "\n", "\r\n"), want: "systemd@9 joins a=1"},
	}
}

func TestIgnition(t *testing.T) { checkRows(t, ignitionRows()) }

func TestIgnitionNestsWithinTheLimit(t *testing.T) {
	config := `{"ignition": {}, "systemd": {"units": [{"name": "kubelet.service", "contents": "--node-labels"}]}}`
	for range maxDepth + 1 {
		config = `{"ignition": {"config": {"merge": [{"source": "data:,` + url.PathEscape(config) + `"}]}}}`
	}
	_, err := Predict("f", []byte(config), Options{})
	check.Error(t, err, "limit of 16 levels")
}
