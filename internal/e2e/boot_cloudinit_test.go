package e2e

import (
	"encoding/base64"
	"fmt"
	"mime/quotedprintable"
	"slices"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

// flagsFile is what every part of the generated user data writes to, and what the last
// script starts the kubelet with. So the Node shows which parts took effect, and in what order.
const flagsFile = lab.CloudInitDir + "/flags"

// TestBootAgreesWithCloudInit has cloud-init boot from generated MIME messages.
func TestBootAgreesWithCloudInit(t *testing.T) {
	t.Parallel()
	lab.Sandbox(t, func(t *testing.T) {
		dir := t.TempDir()
		var trials []bootTrial
		var all [][]byte
		var writers []*userDataWriter
		for i := range *bootRandom / 2 {
			w, standIn := &userDataWriter{bootWriter: newBootWriter(i), t: t}, fmt.Sprint(dir, "/", i, "/kubelet")
			writeStandIn(t, standIn)
			message := w.message(standIn)
			data := []string{message, message, strings.ReplaceAll(message, "\n", "\r\n"), gzipped(t, message)}[w.IntN(4)]
			report, err := boot.Predict("user-data", []byte(data), bootOptions)
			check.NoError(t, err)
			all, writers, trials = append(all, []byte(data)), append(writers, w), append(trials, bootTrial{message, standIn, []*boot.Report{report}})
		}

		losses := 0
		for i, files := range lab.CloudInit(t, all...) {
			report := trials[i].reports[0]
			findings := slices.Clone(report.Findings)
			for _, n := range report.Nodes {
				findings = append(findings, n.Findings...)
			}
			// No loss is silent, and no error is false. Flags in one blob may share a finding.
			missing := writers[i].flagCount - strings.Count(files[flagsFile], "--node-labels=")
			errs := slices.DeleteFunc(slices.Clone(findings), func(f boot.Finding) bool { return f.Severity != boot.Error })
			if (missing == 0) != (len(findings) == 0) || len(errs) > missing {
				t.Errorf("%d flags did not reach the file, but the findings are %v for:\n%s", missing, findings, trials[i].input)
			}
			losses += len(findings)
		}
		t.Logf("%d findings", losses)
		compareTrials(t, trials)
	})
}

type userDataWriter struct {
	*bootWriter
	t         *testing.T
	flagCount int
}

// flag returns a flag with a label of its own, and one that others set too.
func (w *userDataWriter) flag() string {
	w.flagCount++
	return w.one("--node-labels=k§=v,") + w.one("x=v§", "y=v§", "z=v§")
}

func (w *userDataWriter) command() string { return "echo " + w.flag() + " >>" + flagsFile }

func (w *userDataWriter) message(kubelet string) string {
	parts := w.some(5, "", func() string { return "--B\n" + w.part(true) + "\n" })
	return w.one("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n", "Content-Type: multipart/mixed;\n boundary=\"B\"\nMime-Version: 1.0\n") +
		"\n--B\nContent-Type: text/x-shellscript\nContent-Disposition: attachment; filename=zz\n\n" +
		"#!/bin/sh\n" + kubelet + " --register-with-taints=t:NoSchedule $(cat " + flagsFile + ")\n" +
		"--B\nContent-Type: text/cloud-boothook\n\n#!/bin/sh\necho --v=2 >" + flagsFile + "\n" +
		parts + w.one("--B--\n", "--B--", "--B\n", "")
}

func (w *userDataWriter) part(mayNest bool) string {
	kind, headers, body := "cloud-config", "", ""
	switch n := w.IntN(12); {
	case n == 0 && mayNest:
		return "Content-Type: multipart/mixed; boundary=N\n\n--N\n" + w.part(false) + "\n--N\n" + w.part(false) + "\n--N--"
	case n == 1:
		kind, body = "cloud-boothook", "#cloud-boothook\n#!/bin/sh\n"+w.command()+"\n"
	case n == 2:
		kind, body = "cloud-config-archive", fmt.Sprintf("#cloud-config-archive\n- %q\n- {type: text/x-shellscript, content: %q}\n", w.cloudConfig(), "#!/bin/sh\n"+w.command())
	case n < 5:
		kind, body = "x-shellscript"+w.one("", "", "-per-boot", "-per-once", "-per-instance", "-other"), "#!/bin/sh\n"+w.command()+"\n"
		headers = w.one("", "", "Content-Disposition: attachment; filename=\""+w.one("a", "s", "part-004", "runcmd")+"\"\n")
	default:
		body = w.cloudConfig()
		headers = w.one("", "", "Merge-Type: "+w.mergeRules()+"\n", "X-Merge-Type: "+w.mergeRules()+"\n")
		if w.IntN(6) == 0 {
			kind, body = "jinja2", "## template: jinja\n"+body
		}
	}
	headers += "Content-Type: " + w.one("text/"+kind, "text/"+kind, "Text/"+kind+"; charset=\"us-ascii\"", "text/plain", "text/x-shellscript") + "\n"
	switch w.IntN(6) {
	case 0:
		return headers + "Content-Transfer-Encoding: base64\n\n" + wrappedBase64(body, "\n")
	case 1:
		return "Content-Type: application/x-gzip\n" + headers + "Content-Transfer-Encoding: base64\n\n" + wrappedBase64(gzipped(w.t, body), "\n")
	case 2:
		var out strings.Builder
		q := quotedprintable.NewWriter(&out)
		_, err := q.Write([]byte(body))
		check.NoError(w.t, err)
		check.NoError(w.t, q.Close())
		return headers + "Content-Transfer-Encoding: quoted-printable\n\n" + strings.ReplaceAll(out.String(), "\r", "")
	}
	return headers + w.one("\n", "\n", "") + body
}

func wrappedBase64(s, newline string) (out string) {
	for s = base64.StdEncoding.EncodeToString([]byte(s)); len(s) > 76; s = s[76:] {
		out += s[:76] + newline
	}
	return out + s
}

func (w *userDataWriter) mergeRules() string {
	return w.one("list(append)+", "list(append)+", "List(prepend)+", "list()+", "list(no-replace)+", "list(recurse_dict)+", "") +
		w.one("dict(recurse_list)", "dict(no_replace, recurse_array)", "dict(recurse_list)", "dict(replace,recurse_list)", "dict()", "str()", "oops") + w.one("", "+str()")
}

func (w *userDataWriter) cloudConfig() string {
	config := "#cloud-config\n" + w.one("", "", "merge_how: '"+w.mergeRules()+"'\n", "merge_type:\n- {name: list, settings: [append]}\n- [dict, recurse_list]\n")
	for range 1 + w.IntN(3) {
		key := w.one("write_files", "write_files", "runcmd", "bootcmd")
		config += key + ":\n"
		for range 1 + w.IntN(2) {
			switch {
			case key == "write_files":
				config += "- path: " + flagsFile + "\n  append: " + w.one("true", "yes", "'1'") + w.one("\n", "\n", "\n  defer: true\n", "\n  defer: false\n") + w.content(w.flag()+"\n")
			case w.IntN(3) == 0:
				config += fmt.Sprintf("- [sh, -c, %q]\n", w.command()+"; : 'quoted'")
			case w.IntN(30) == 0:
				config += "- echo a: b\n"
			default:
				config += w.one("- ", "- |\n  ", "- >-\n  ") + w.command() + "\n"
			}
		}
	}
	return config
}

func (w *userDataWriter) content(text string) string {
	const indent = "\n    "
	return w.one(
		"  content: |"+indent+text,
		fmt.Sprintf("  content: %q\n  encoding: text/plain\n", text),
		"  encoding: "+w.one("b64", "base64")+"\n  content: "+wrappedBase64(text, "")+"\n",
		"  encoding: "+w.one("gz+b64", "GZIP+base64")+"\n  content: >"+indent+wrappedBase64(gzipped(w.t, text), indent)+"\n",
		"  encoding: gzip\n  content: !!binary |"+indent+wrappedBase64(gzipped(w.t, text), indent)+"\n",
	)
}
