package format_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/boot/machine"
	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

func wrapped(s, newline string) (out string) {
	for ; len(s) > 64; s = s[64:] {
		out += s[:64] + newline
	}
	return out + s + newline
}

const (
	runsKubelet = "#cloud-config\nruncmd: [" + StartKubelet + "]"
	appendLists = "merge_how: list(append)+dict(recurse_list)+str()"
	startsF     = "runcmd: [sh /f]"
)

func TestEnvelopes(t *testing.T) {
	mime := Message(MIMEPart("text/cloud-config", runsKubelet))
	CheckRows(t, []Row{
		{Name: "plain", File: mime, Want: "kubelet@8 joins a=b"},
		{Name: "CRLF", File: strings.ReplaceAll(mime, "\n", "\r\n"), Want: "kubelet@8 joins a=b"},
		{Name: "no closing boundary", File: strings.TrimSuffix(mime, "--B--\n"), Want: "kubelet@8 joins a=b"},
		{Name: "gzip", File: InGzip(mime), Want: "kubelet@1 joins a=b"},
		{Name: "base64 with a line break", File: InBase64(mime) + "\n", Want: "kubelet@1 joins a=b"},
		{Name: "wrapped base64 of gzip", File: wrapped(InBase64(InGzip(mime)), "\r\n"), Want: "kubelet@1 joins a=b"},
		{Name: "base64 saved as UTF-16", File: InUTF16(InBase64(mime) + "\r\n"), Want: "kubelet@1 joins a=b"},
		{Name: "base64 with a byte order mark", File: machine.ByteOrderMark + InBase64(mime), Want: "kubelet@1 joins a=b"},
		{Name: "damaged gzip", File: strings.TrimSuffix(InGzip(mime), "\x00"), Want: "[note Unread@1]", Says: []string{"damaged"}},
		{Name: "byte order mark", File: machine.ByteOrderMark + mime, Want: "kubelet@8 fails [error Encoding@1]"},
		{Name: "UTF-16", File: InUTF16(runsKubelet), Want: "kubelet@2 fails [error Encoding@1]"},
		{Name: "blank first line", File: "\n" + mime, Want: "kubelet@9 fails [error Encoding@1]"},
		{Name: "no MIME-Version", File: mime[len("MIME-Version: 1.0\n"):], Want: "kubelet@7 joins a=b [warning Encoding@1]"},
		{Name: "nested", File: Message("Content-Type: multipart/mixed; boundary=C\n\n--C\n" + MIMEPart("text/plain", runsKubelet) + "--C--\n"),
			Want: "kubelet@11 joins a=b"},
		{Name: "base64 part", File: Message(MIMEPart("text/x-shellscript\nContent-Transfer-Encoding: base64",
			wrapped(InBase64("#!/bin/sh\r\n"+StartKubelet), "\n"))), Want: "kubelet@8 joins a=b"},
		{Name: "gzip part", File: Message(MIMEPart("application/x-gzip\nContent-Transfer-Encoding: base64", InBase64(InGzip(runsKubelet)))),
			Want: "kubelet@8 joins a=b"},
		{Name: "quoted-printable", File: Message(MIMEPart("text/x-shellscript\nContent-Transfer-Encoding: quoted-printable", "#!/bin/sh",
			"kubelet --node-la=", "bels=3Da=3Db,=", "k8s.io/c")), Want: "kubelet@9 fails [error Invalid@9]"},
		{Name: "a part that is a placeholder", File: Message(MIMEPart("text/cloud-config", runsKubelet),
			MIMEPart("text/plain\nContent-Transfer-Encoding: base64", "${more}")), Want: "kubelet@8 unknown a=b [note Unresolved@10]"},
		{Name: "outside the parts", File: mime + StartKubelet, Want: "kubelet@8 joins a=b; [note Unread@10]"},
	})
}

func TestCloudInitParts(t *testing.T) {
	script := MIMEPart("text/x-shellscript", "#!/bin/sh", StartKubelet)
	named := func(name, command string) string {
		return MIMEPart("text/x-shellscript\nContent-Disposition: attachment; filename="+name, "#!/bin/sh", command)
	}
	CheckRows(t, []Row{
		{Name: "Jinja", File: Lines("## template: jinja", "#cloud-config", "runcmd:", "- kubelet --node-labels=a=b,id={{ ds.id }}"),
			Want: "kubelet@4 unknown a=b [note Unresolved@4]"},
		{Name: "boothook", File: Lines("#cloud-boothook", StartKubelet), Want: "kubelet@2 joins a=b"},
		{Name: "archive", File: Lines("#cloud-config-archive", "- type: text/cloud-boothook", "  content: echo "+StartKubelet+" >/f", "- '"+startsF+"'"),
			Want: "kubelet@3 joins a=b"},
		{Name: "no header", File: Lines("runcmd:", "- "+StartKubelet), Want: "kubelet@2 unknown a=b [note Unresolved@1]"},
		{Name: "include", File: Message(script, MIMEPart("text/x-include-url", "https://example.com/"+Secret)),
			Want: "kubelet@8 unknown maybe a=b [note Unresolved@12]"},
		{Name: "other type", File: Message(MIMEPart("text/x-sh", "#!/bin/sh", StartKubelet)), Want: "[error Lost@8]", Says: []string{"Content-Type"}},
		{Name: "handler", File: Message(MIMEPart("text/part-handler", "pass"), MIMEPart("text/mine", StartKubelet)),
			Want: "[note Unresolved@7, note Unread@11]"},
		{Name: "not a shell", File: Message(MIMEPart("text/x-shellscript", "#!/usr/bin/python3", StartKubelet)), Want: "[note Unread@8]"},
		{Name: "no #!", File: Message(MIMEPart("text/x-shellscript", StartKubelet)), Want: "kubelet@7 joins a=b [warning Encoding@7]"},
		{Name: "by filename", File: Message(named("b", "sh /f"), named("a", "echo "+StartKubelet+" >/f")), Want: "kubelet@15 joins a=b"},
		{Name: "one filename twice", File: Message(named("a", StartKubelet), named("a", "true")), Want: "[error Lost@9]"},
	})
}

func TestCloudConfig(t *testing.T) {
	file := func(fields string) string {
		return Lines("#cloud-config", "write_files:", "- {path: /f, "+fields+"}", startsF)
	}
	const joins = "kubelet@3 joins a=b"
	CheckRows(t, []Row{
		{Name: "plain", File: file("content: " + StartKubelet), Want: joins},
		{Name: "b64", File: file("encoding: B64, content: " + InBase64(StartKubelet)), Want: joins},
		{Name: "gzip+base64", File: file("encoding: gzip+base64, content: " + InBase64(InGzip(StartKubelet))), Want: joins},
		{Name: "binary", File: file("encoding: gz, content: !!binary " + InBase64(InGzip(StartKubelet))), Want: joins},
		{Name: "unknown encoding", File: file("encoding: b64+gz, content: " + StartKubelet), Want: joins},
		{Name: "not base64", File: file("encoding: b64, content: " + StartKubelet), Want: "[note Unread@3]"},
		{
			Name: "stages",
			File: Lines("#cloud-config", startsF, "write_files:", "- {path: /f, content: ',c=deferred', append: true, defer: yes}",
				"- {path: /f, content: ',b=file,c=file', append: 'True'}",
				"bootcmd: ['printf \"kubelet --node-labels=a=boot,b=boot\" >/f']"),
			Want: "kubelet@6 joins a=boot,b=file,c=deferred",
		},
		{Name: "a list of words", File: Lines("#cloud-config", "runcmd:", "-", `- [kubelet, "--x=it's", --node-labels, a=b]`), Want: "kubelet@4 joins a=b"},
		{Name: "a colon in a command", File: Lines("#cloud-config", "runcmd:", "- "+StartKubelet, "- echo done: yes"), Want: "[error Lost@3]",
			Says: []string{"f.sh:4"}},
		{Name: "a key twice", File: Lines(runsKubelet, "runcmd: [reboot]"), Want: "[error Lost@2]"},
		{Name: "two documents", File: Lines(runsKubelet, "---", "a: b"), Want: "[error Lost@2]"},
		{Name: "not YAML", File: Lines(runsKubelet, "\t- x"), Want: "[note Unread@2]"},
		{
			Name: "CoreOS",
			File: Lines("#cloud-config", "write-files: [{path: /e, content: A=--node-labels=a=b}]", "coreos:", "  units:",
				"  - {name: other.service, mask: true}", "  - name: kubelet.service",
				"    content: |", "      [Service]", "      ExecStart=/bin/kubelet $A", "    drop-ins:",
				`    - {name: 10.conf, content: "[Service]\nEnvironmentFile=/e"}`),
			Want: "systemd@9 joins a=b",
		},
	})
}

func TestCloudConfigMerge(t *testing.T) {
	first := MIMEPart("text/cloud-config", "write_files: [{path: /f, content: "+StartKubelet+"}]", startsF)
	with := func(headers string, body ...string) string {
		return Message(first, MIMEPart("text/cloud-config"+headers, body...))
	}
	const other, joins, lost = "write_files: [{path: /g}]", "kubelet@7 joins a=b", "[error Lost@7]"
	CheckRows(t, []Row{
		{Name: "replaced", File: with("", other), Want: lost, Says: []string{"drops this write_files", "merge_how"}},
		{Name: "cleared", File: with("", "write_files: []")},
		{Name: "the same file again", File: with("", "write_files: [{path: /f}]"), Want: "[note Unread@7]"},
		{Name: "other keys", File: with("", "bootcmd: [ls]"), Want: joins},
		{Name: "merge_how", File: with("", other, appendLists), Want: joins},
		{Name: "as a list", File: with("", other, "merge_type: [{name: list, settings: [prepend]}, [dict, recurse_array]]"), Want: joins},
		{Name: "header", File: with("\nX-Merge-Type: list(append)+dict(no_replace,recurse_list)", other), Want: joins},
		{Name: "replace wins", File: with("\nMerge-Type: list(append)+dict(replace,recurse_list)", other), Want: lost},
		{Name: "by index", File: with("\nMerge-Type: list()+dict(recurse_list)", other), Want: lost},
		{Name: "deleted", File: with("\nMerge-Type: dict(allow_delete)", "write_files:"), Want: lost},
		{Name: "the later is dropped", File: with("\nMerge-Type: list(no_replace)+dict(recurse_list)", runsKubelet), Want: joins + " [error Lost@14]"},
		{Name: "no rule for maps", File: with("\nMerge-Type: list(append)", "bootcmd: ["+StartKubelet+"]"), Want: joins + " [error Lost@13]"},
		{Name: "a malformed rule", File: with("\nMerge-Type: append", runsKubelet), Want: joins + " [error Lost@14]"},
		{Name: "a placeholder", File: with("\nMerge-Type: ${how}", other), Want: "kubelet@7 unknown a=b [note Unresolved@13]"},
		{
			Name: "strings",
			File: with("\nMerge-Type: list(recurse_dict)+dict(recurse_list,recurse_str)+str(append)", "write_files: [{content: ' --node-labels=c=d'}]"),
			Want: "kubelet@7 joins a=b,c=d",
		},
	})
}

func TestEnvelopeLimits(t *testing.T) {
	deep, zipped := runsKubelet, runsKubelet
	for i := range 30 {
		deep = fmt.Sprintf("Content-Type: multipart/mixed; boundary=b%d\n\n--b%[1]d\n%s\n--b%[1]d--", i, deep)
		zipped = InGzip(zipped)
	}
	bomb := strings.Repeat(InGzip(strings.Repeat("\x00", 1<<20)), 1000)
	for file, says := range map[string]string{
		bomb:   "limit of 16 MiB",
		zipped: "limit of 16 levels",
		deep:   "limit of 8 levels",
		Message(strings.Repeat(MIMEPart("text/cloud-config", runsKubelet)+"--B\n", 5000)):             "limit of 1000 MIME parts",
		Message(MIMEPart("application/node.eks.aws", InBase64(bomb))):                                 "limit of 16 MiB",
		"#cloud-config\nwrite_files: [{path: /f, encoding: gz+b64, content: " + InBase64(bomb) + "}]": "limit of 16 MiB",
		"#cloud-config-archive\n" + strings.Repeat("- '#!/bin/kubelet'\n", 5000):                      "limit of 1000 parts",
	} {
		_, err := boot.Predict("f", []byte(file), boot.Options{})
		check.Error(t, err, says)
	}
}

// FuzzUserData puts the same text into each place that only cloud-init or a launcher of
// EKS sees, where a mutation of a whole file would seldom reach.
func FuzzUserData(f *testing.F) {
	f.Add("text/cloud-config\nMerge-Type: list(recurse_dict)+dict(recurse_list)",
		runsKubelet+"\nwrite_files: [{path: /f, append: true, encoding: b64, content: YQ==}]\ncoreos: {units: [{name: a}]}")
	f.Add(NodeConfigType+"\nContent-Transfer-Encoding: quoted-printable", NodeConfigWith("flags: [--node-labels=3Da=\n]", TaintInConfig))
	f.Add("text/x-shellscript; name=a", "#!/bin/sh\n/etc/eks/bootstrap.sh $c --kubelet-extra-args '--node-labels=\"a=$(b)\"'\nnodeadm init -c file:///c")
	f.Add("multipart/mixed; boundary=C", "--C\n\n#cloud-config-archive\n- '## template: jinja'\n--C--")
	f.Add("text/plain", "<powershell>\n$a = '--node-labels=a'\n& $EKSBootstrap -KubeletExtraArgs \"$a\"")
	f.Fuzz(func(t *testing.T, headers, body string) {
		mime := Message(MIMEPart(headers, body), MIMEPart(headers, body))
		for _, file := range []string{body, mime,
			"apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nspec:\n  amiFamily: AL2023\n  userData: |\n" + Indented(mime)} {
			report, err := boot.Predict("f", []byte(file), Row{}.Options())
			if err != nil {
				check.Error(t, err, "limit")
				continue
			}
			CheckLaws(t, report)
		}
	})
}
