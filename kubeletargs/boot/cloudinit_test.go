package boot

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
)

// message returns a MIME message whose first part has its first header on line 5.
func message(parts ...string) string {
	return "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n--B\n" + strings.Join(parts, "--B\n") + "--B--\n"
}

func mimePart(headers string, body ...string) string {
	return "Content-Type: " + headers + "\n\n" + lines(body...)
}

func wrapped(s, newline string) (out string) {
	for ; len(s) > 64; s = s[64:] {
		out += s[:64] + newline
	}
	return out + s + newline
}

const (
	startKubelet = "kubelet --node-labels=a=b --token=" + secret
	runsKubelet  = "#cloud-config\nruncmd: [" + startKubelet + "]"
	appendLists  = "merge_how: list(append)+dict(recurse_list)+str()"
	startsF      = "runcmd: [sh /f]"
)

func TestEnvelopes(t *testing.T) {
	mime := message(mimePart("text/cloud-config", runsKubelet))
	checkRows(t, []row{
		{name: "plain", file: mime, want: "kubelet@8 joins a=b"},
		{name: "CRLF", file: strings.ReplaceAll(mime, "\n", "\r\n"), want: "kubelet@8 joins a=b"},
		{name: "no closing boundary", file: strings.TrimSuffix(mime, "--B--\n"), want: "kubelet@8 joins a=b"},
		{name: "gzip", file: inGzip(mime), want: "kubelet@1 joins a=b"},
		{name: "base64 with a line break", file: inBase64(mime) + "\n", want: "kubelet@1 joins a=b"},
		{name: "wrapped base64 of gzip", file: wrapped(inBase64(inGzip(mime)), "\r\n"), want: "kubelet@1 joins a=b"},
		{name: "base64 saved as UTF-16", file: inUTF16(inBase64(mime) + "\r\n"), want: "kubelet@1 joins a=b"},
		{name: "base64 with a byte order mark", file: byteOrderMark + inBase64(mime), want: "kubelet@1 joins a=b"},
		{name: "damaged gzip", file: strings.TrimSuffix(inGzip(mime), "\x00"), want: "[note Unread@1]", says: []string{"damaged"}},
		{name: "byte order mark", file: byteOrderMark + mime, want: "kubelet@8 fails [error Encoding@1]"},
		{name: "UTF-16", file: inUTF16(runsKubelet), want: "kubelet@2 fails [error Encoding@1]"},
		{name: "blank first line", file: "\n" + mime, want: "kubelet@9 fails [error Encoding@1]"},
		{name: "no MIME-Version", file: mime[len("MIME-Version: 1.0\n"):], want: "kubelet@7 joins a=b [warning Encoding@1]"},
		{name: "nested", file: message("Content-Type: multipart/mixed; boundary=C\n\n--C\n" + mimePart("text/plain", runsKubelet) + "--C--\n"), want: "kubelet@11 joins a=b"},
		{name: "base64 part", file: message(mimePart("text/x-shellscript\nContent-Transfer-Encoding: base64", wrapped(inBase64("#!/bin/sh\r\n"+startKubelet), "\n"))), want: "kubelet@8 joins a=b"},
		{name: "gzip part", file: message(mimePart("application/x-gzip\nContent-Transfer-Encoding: base64", inBase64(inGzip(runsKubelet)))), want: "kubelet@8 joins a=b"},
		{name: "quoted-printable", file: message(mimePart("text/x-shellscript\nContent-Transfer-Encoding: quoted-printable", "#!/bin/sh", "kubelet --node-la=", "bels=3Da=3Db,=", "k8s.io/c")), want: "kubelet@9 fails [error Invalid@9]"},
		{name: "a part that is a placeholder", file: message(mimePart("text/cloud-config", runsKubelet), mimePart("text/plain\nContent-Transfer-Encoding: base64", "${more}")), want: "kubelet@8 unknown a=b [note Unresolved@10]"},
		{name: "outside the parts", file: mime + startKubelet, want: "kubelet@8 joins a=b; [note Unread@10]"},
	})
}

func TestCloudInitParts(t *testing.T) {
	script := mimePart("text/x-shellscript", "#!/bin/sh", startKubelet)
	named := func(name, command string) string {
		return mimePart("text/x-shellscript\nContent-Disposition: attachment; filename="+name, "#!/bin/sh", command)
	}
	checkRows(t, []row{
		{name: "Jinja", file: lines("## template: jinja", "#cloud-config", "runcmd:", "- kubelet --node-labels=a=b,id={{ ds.id }}"), want: "kubelet@4 unknown a=b [note Unresolved@4]"},
		{name: "boothook", file: lines("#cloud-boothook", startKubelet), want: "kubelet@2 joins a=b"},
		{name: "archive", file: lines("#cloud-config-archive", "- type: text/cloud-boothook", "  content: echo "+startKubelet+" >/f", "- '"+startsF+"'"), want: "kubelet@3 joins a=b"},
		{name: "no header", file: lines("runcmd:", "- "+startKubelet), want: "kubelet@2 unknown a=b [note Unresolved@1]"},
		{name: "include", file: message(script, mimePart("text/x-include-url", "https://example.com/"+secret)), want: "kubelet@8 unknown a=b [note Unresolved@12]"},
		{name: "other type", file: message(mimePart("text/x-sh", "#!/bin/sh", startKubelet)), want: "[error Lost@8]", says: []string{"Content-Type"}},
		{name: "handler", file: message(mimePart("text/part-handler", "pass"), mimePart("text/mine", startKubelet)), want: "[note Unresolved@7, note Unread@11]"},
		{name: "not a shell", file: message(mimePart("text/x-shellscript", "#!/usr/bin/python3", startKubelet)), want: "[note Unread@8]"},
		{name: "no #!", file: message(mimePart("text/x-shellscript", startKubelet)), want: "kubelet@7 joins a=b [warning Encoding@7]"},
		{name: "by filename", file: message(named("b", "sh /f"), named("a", "echo "+startKubelet+" >/f")), want: "kubelet@15 joins a=b"},
		{name: "one filename twice", file: message(named("a", startKubelet), named("a", "true")), want: "[error Lost@9]"},
	})
}

func TestCloudConfig(t *testing.T) {
	file := func(fields string) string {
		return lines("#cloud-config", "write_files:", "- {path: /f, "+fields+"}", startsF)
	}
	const joins = "kubelet@3 joins a=b"
	checkRows(t, []row{
		{name: "plain", file: file("content: " + startKubelet), want: joins},
		{name: "b64", file: file("encoding: B64, content: " + inBase64(startKubelet)), want: joins},
		{name: "gzip+base64", file: file("encoding: gzip+base64, content: " + inBase64(inGzip(startKubelet))), want: joins},
		{name: "binary", file: file("encoding: gz, content: !!binary " + inBase64(inGzip(startKubelet))), want: joins},
		{name: "unknown encoding", file: file("encoding: b64+gz, content: " + startKubelet), want: joins},
		{name: "not base64", file: file("encoding: b64, content: " + startKubelet), want: "[note Unread@3]"},
		{
			name: "stages",
			file: lines("#cloud-config", startsF, "write_files:", "- {path: /f, content: ',c=deferred', append: true, defer: yes}", "- {path: /f, content: ',b=file,c=file', append: 'True'}",
				"bootcmd: ['printf \"kubelet --node-labels=a=boot,b=boot\" >/f']"),
			want: "kubelet@6 joins a=boot,b=file,c=deferred",
		},
		{name: "a list of words", file: lines("#cloud-config", "runcmd:", "-", `- [kubelet, "--x=it's", --node-labels, a=b]`), want: "kubelet@4 joins a=b"},
		{name: "a colon in a command", file: lines("#cloud-config", "runcmd:", "- "+startKubelet, "- echo done: yes"), want: "[error Lost@3]", says: []string{"f:4"}},
		{name: "a key twice", file: lines(runsKubelet, "runcmd: [reboot]"), want: "[error Lost@2]"},
		{name: "two documents", file: lines(runsKubelet, "---", "a: b"), want: "[error Lost@2]"},
		{name: "not YAML", file: lines(runsKubelet, "\t- x"), want: "[note Unread@2]"},
		{
			name: "CoreOS",
			file: lines("#cloud-config", "write-files: [{path: /e, content: A=--node-labels=a=b}]", "coreos:", "  units:", "  - {name: other.service, mask: true}", "  - name: kubelet.service",
				"    content: |", "      [Service]", "      ExecStart=/bin/kubelet $A", "    drop-ins:", `    - {name: 10.conf, content: "[Service]\nEnvironmentFile=/e"}`),
			want: "systemd@9 joins a=b",
		},
	})
}

func TestCloudConfigMerge(t *testing.T) {
	first := mimePart("text/cloud-config", "write_files: [{path: /f, content: "+startKubelet+"}]", startsF)
	with := func(headers string, body ...string) string {
		return message(first, mimePart("text/cloud-config"+headers, body...))
	}
	const other, joins, lost = "write_files: [{path: /g}]", "kubelet@7 joins a=b", "[error Lost@7]"
	checkRows(t, []row{
		{name: "replaced", file: with("", other), want: lost, says: []string{"drops this write_files", "merge_how"}},
		{name: "cleared", file: with("", "write_files: []")},
		{name: "the same file again", file: with("", "write_files: [{path: /f}]"), want: "[note Unread@7]"},
		{name: "other keys", file: with("", "bootcmd: [ls]"), want: joins},
		{name: "merge_how", file: with("", other, appendLists), want: joins},
		{name: "as a list", file: with("", other, "merge_type: [{name: list, settings: [prepend]}, [dict, recurse_array]]"), want: joins},
		{name: "header", file: with("\nX-Merge-Type: list(append)+dict(no_replace,recurse_list)", other), want: joins},
		{name: "replace wins", file: with("\nMerge-Type: list(append)+dict(replace,recurse_list)", other), want: lost},
		{name: "by index", file: with("\nMerge-Type: list()+dict(recurse_list)", other), want: lost},
		{name: "deleted", file: with("\nMerge-Type: dict(allow_delete)", "write_files:"), want: lost},
		{name: "the later is dropped", file: with("\nMerge-Type: list(no_replace)+dict(recurse_list)", runsKubelet), want: joins + " [error Lost@14]"},
		{name: "no rule for maps", file: with("\nMerge-Type: list(append)", "bootcmd: ["+startKubelet+"]"), want: joins + " [error Lost@13]"},
		{name: "a malformed rule", file: with("\nMerge-Type: append", runsKubelet), want: joins + " [error Lost@14]"},
		{name: "a placeholder", file: with("\nMerge-Type: ${how}", other), want: "kubelet@7 unknown a=b [note Unresolved@13]"},
		{
			name: "strings",
			file: with("\nMerge-Type: list(recurse_dict)+dict(recurse_list,recurse_str)+str(append)", "write_files: [{content: ' --node-labels=c=d'}]"),
			want: "kubelet@7 joins a=b,c=d",
		},
	})
}

func TestEnvelopeLimits(t *testing.T) {
	deep, zipped := runsKubelet, runsKubelet
	for i := range 30 {
		deep = fmt.Sprintf("Content-Type: multipart/mixed; boundary=b%d\n\n--b%[1]d\n%s\n--b%[1]d--", i, deep)
		zipped = inGzip(zipped)
	}
	bomb := strings.Repeat(inGzip(strings.Repeat("\x00", 1<<20)), 1000)
	for file, says := range map[string]string{
		bomb:   "limit of 16 MiB",
		zipped: "limit of 16 levels",
		deep:   "limit of 8 levels",
		message(strings.Repeat(mimePart("text/cloud-config", runsKubelet)+"--B\n", 5000)):             "limit of 1000 MIME parts",
		message(mimePart("application/node.eks.aws", inBase64(bomb))):                                 "limit of 16 MiB",
		"#cloud-config\nwrite_files: [{path: /f, encoding: gz+b64, content: " + inBase64(bomb) + "}]": "limit of 16 MiB",
		"#cloud-config-archive\n" + strings.Repeat("- '#!/bin/kubelet'\n", 5000):                      "limit of 1000 parts",
	} {
		_, err := Predict("f", []byte(file), Options{})
		check.Error(t, err, says)
	}
}
