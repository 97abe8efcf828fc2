package boottest

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
)

// IgnitionRows returns the rows for Ignition and Butane, which also seed a fuzz test.
func IgnitionRows() []Row {
	const (
		unit   = "[Service]\nEnvironmentFile=/etc/args\nExecStart=/usr/bin/kubelet --node-labels=a=1 $ARGS\n"
		butane = "variant: fcos\nversion: 1.5.0\nsystemd:\n  units:\n  - name: kubelet.service\n    contents: |\n" +
			"      [Service]\n      EnvironmentFile=/etc/args\n      ExecStart=/usr/bin/kubelet --node-labels=a=1 $ARGS\n"
		files = "storage:\n  files:\n  - path: /etc/args\n"
		empty = files + "    contents: {inline: ARGS=}\n"
		args  = "ARGS=--node-labels=b=2\n"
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

	return []Row{
		{Name: "Butane", File: butane + files + "    contents: {inline: " + args + "    }\n", Want: "systemd@9 joins a=1,b=2"},
		{Name: "Container Linux Config", File: strings.SplitN(butane, "\n", 3)[2] + files +
			"    filesystem: root\n    contents:\n      remote: {url: 'data:," + args[:len(args)-1] + "'}\n", Want: "systemd@7 joins a=1,b=2"},
		{Name: "a drop-in",
			File: butane + "    dropins:\n    - name: 10.conf\n      contents: |\n        [Service]\n        Environment=ARGS=--node-labels=c=3\n" + files,
			Want: "systemd@9 unknown a=1 maybe c=3 [note Unresolved@9, note Unresolved@14]"},
		{Name: "a masked unit", File: butane + "    mask: true\n", Want: "[note Unread@9]"},
		{Name: "a link",
			File: butane + "storage:\n  links: [{path: /etc/args, target: real}]\n  files: [{path: /etc/real, contents: {inline: ARGS=--node-labels=b=2}}]\n",
			Want: "systemd@9 joins a=1,b=2"},
		{Name: "a local file", File: butane + files + "    contents: {local: args}\n",
			Want: "systemd@9 unknown a=1 [note Unresolved@8, note Unresolved@9, note Unresolved@13]"},
		{Name: "a local drop-in", File: butane + "    dropins: [{name: 10.conf, contents_local: x}]\n" + empty,
			Want: "systemd@9 unknown a=1 [note Unresolved@10]"},
		{Name: "a tree", File: butane + empty + "  trees: [{local: x, path: /etc}]\n", Want: "systemd@9 unknown a=1 [note Unresolved@14]"},
		{Name: "two documents", File: butane + empty + "---\n" + strings.Replace(butane, "a=1", "a=2", 1) + empty,
			Want: "systemd@9 joins a=1; systemd@23 joins a=2"},

		{Name: "a data URL", File: config(units, argsFile(`"contents": `+plain(args))), Want: "systemd@3 joins a=1,b=2"},
		{Name: "base64 and gzip", File: config(units, argsFile(`"contents": {"compression": "gzip", "source": "data:;base64,`+
			base64.StdEncoding.EncodeToString(zipped.Bytes())+`"}`)), Want: "systemd@3 joins a=1,b=2"},
		{Name: "gzip without base64", File: config(units,
			argsFile(`"contents": {"compression": "gzip", "source": "data:,`+url.PathEscape(zipped.String())+`"}`)), Want: "systemd@3 joins a=1,b=2"},
		{Name: "a variable in a data URL", File: config(units, argsFile(`"contents": {"source": "data:,ARGS%3D--node%2Dlabels%3Db%3D${B}"}`)),
			Want: "systemd@3 unknown a=1 [note Unresolved@4]"},
		{Name: "a damaged data URL", File: config(units, argsFile(`"contents": {"source": "data:,ARGS=--node-labels=b=2 `+Secret+`"}`)),
			Want: "systemd@3 unknown a=1 [note Unresolved@3, note Unresolved@3, note Unresolved@4]; [note Unread@4]"},
		{Name: "appending", File: config(units, argsFile(`"contents": `+plain("ARGS=--node-labels=b=2")+`, "append": [`+plain(",c=3")+`]`)),
			Want: "systemd@3 joins a=1,b=2,c=3"},
		{Name: "a merged config", File: merging(`{"merge": [`+plain(config(argsFile(`"contents": `+plain("ARGS=--node-labels=b=2"))))+`]}`, units,
			argsFile(`"append": [`+plain(",c=3")+`]`)), Want: "systemd@3 joins a=1,b=2,c=3"},
		{Name: "a remote config", File: merging(`{"merge": [{"source": "https://example.com/?`+Secret+`"}]}`, units, argsFile(`"contents": `+plain("ARGS="))),
			Want: "systemd@3 unknown maybe a=1 [note Unresolved@2]"},
		{Name: "a replaced config", File: merging(`{"replace": `+plain(config(`"storage": {}`))+`}`, units), Want: "[error Lost@3]",
			Says: []string{"replaced by another"}},
		{Name: "a MachineConfig", File: "kind: MachineConfig\nspec:\n  config: " +
			strings.ReplaceAll(config(units, argsFile(`"contents": `+plain(args))), "\n", " "), Want: "systemd@3 joins a=1,b=2"},
		{Name: "a byte order mark", File: machine.ByteOrderMark + config(units, argsFile(`"contents": `+plain("ARGS="))),
			Want: "systemd@3 fails [error Encoding@1]"},
		{Name: "a byte order mark in Butane", File: machine.ByteOrderMark + strings.ReplaceAll(butane+empty, "\n", "\r\n"), Want: "systemd@9 joins a=1"},
	}
}
