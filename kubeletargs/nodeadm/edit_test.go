package nodeadm_test

import (
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"mime/quotedprintable"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/nodeadm"
	"github.com/nodemark/nodemark/nodemeta"
)

const (
	nodeConfig = "application/node.eks.aws"
	cloudTaint = "node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule"
)

func part(headers, body string) string { return "--B\nContent-Type: " + headers + "\n\n" + body + "\n" }

func message(parts ...string) string {
	return "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n" + strings.Join(parts, "") + "--B--\n"
}

func b64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func zipped(s string) string {
	var out strings.Builder
	w, _ := gzip.NewWriterLevel(&out, gzip.BestCompression)
	_, _ = io.WriteString(w, s)
	_ = w.Close()
	return out.String()
}

func crlf(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }

// flags returns a NodeConfig in block style, whose first flag is on line 6.
func flags(items ...string) string {
	return header + "spec:\n  kubelet:\n    flags:\n      - " + strings.Join(items, "\n      - ") + "\n"
}

func taints(list string) string { return kubelet("config: {registerWithTaints: [" + list + "]}") }

// edited returns the edit of some user data, and checks that a second one changes nothing.
func edited(t *testing.T, userData, source string, o nodeadm.Options) (string, *kubeletargs.Result) {
	t.Helper()
	once, r, err := nodeadm.Edit([]byte(userData), check.Merged(t, source), v134, o)
	check.NoError(t, err)
	twice, _, err := nodeadm.Edit(once, check.Merged(t, source), v134, o)
	check.NoError(t, err)
	check.Equal(t, string(twice), string(once))
	return string(once), r
}

// node returns the labels and then the taints that the user data register.
func node(t *testing.T, userData ...[]byte) string {
	t.Helper()
	in, err := nodeadm.Read(userData...)
	check.NoError(t, err)
	p, err := kubeletargs.Predict(in, v134)
	check.NoError(t, err)
	return syntax.JoinLabels(p.Spec.Labels) + " " + syntax.JoinTaints(p.Spec.Taints...)
}

func TestEditKeepsTheEncoding(t *testing.T) {
	inPart := func(s string) string { return message(part("text/plain", "x"), part(nodeConfig, s)) }
	for name, encode := range map[string]func(string) string{
		"base64":              func(s string) string { return b64(s) + "\n" },
		"gzip":                zipped,
		"base64 of gzip":      func(s string) string { return b64(zipped(s)) },
		"CRLF":                func(s string) string { return crlf(inPart(s)) },
		"byte order mark":     func(s string) string { return "\ufeff" + inPart(s) },
		"CRLF inside LF":      func(s string) string { return inPart(crlf(s)) },
		"base64 part":         func(s string) string { return inPart(b64(s)) },
		"gzip part":           func(s string) string { return inPart(zipped(s)) },
		"both, at both ends":  func(s string) string { return b64(zipped(inPart(b64(zipped(s))))) },
		"no closing dashes":   func(s string) string { return strings.TrimSuffix(inPart(s), "--\n") + "\n" },
		"a body said earlier": func(s string) string { return message(part(nodeConfig, header), part(nodeConfig, s)) },
		"quoted-printable": func(s string) string {
			var out strings.Builder
			w := quotedprintable.NewWriter(&out)
			_, _ = io.WriteString(w, s)
			_ = w.Close()
			return message(part(nodeConfig+"\nContent-Transfer-Encoding: quoted-printable", strings.ReplaceAll(out.String(), "\r", "")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			long := "--root-dir=/" + strings.Repeat("long", 30)
			got, _ := edited(t, encode(flags(long, "--node-labels=a=41")), "labels: b=42", nodeadm.Options{})
			check.Equal(t, got, encode(flags(long, `"--node-labels=a=41,b=42"`)))
		})
	}
}

func TestEditKeepsTheRouteOfTaints(t *testing.T) {
	for _, c := range []struct{ in, source, want string }{
		{flags("--register-with-taints=mine:NoSchedule"), "taints: new:NoExecute", flags(`"--register-with-taints=mine=:NoSchedule,new=:NoExecute"`)},
		{flags("--v=2", "--register-with-taints=mine:NoSchedule"), "remove: {taints: mine}", flags("--v=2")},
		{flags("--register-with-taints=old:NoSchedule", "--register-with-taints="), "{}", flags("--register-with-taints=")},
		{flags("--register-with-taints=a:NoSchedule", "--v=2"), "labels: a=b", flags("--v=2", `"--register-with-taints=a=:NoSchedule"`, `"--node-labels=a=b"`)},
		{
			message(part(nodeConfig, taints("{key: 'a', effect: NoSchedule}")), part(nodeConfig, header)), "{}",
			message(part(nodeConfig, kubelet("config: {}")), part(nodeConfig, header+"spec:\n  kubelet:\n    config:\n      registerWithTaints:\n        - key: 'a'\n          effect: NoSchedule\n")),
		},
		{flags("--v=2"), "startupTaints: " + cloudTaint, flags("--v=2")},
		{flags("--cloud-provider=", "--register-with-taints="+cloudTaint), "{}", flags("--cloud-provider=", "--register-with-taints="+cloudTaint)},
	} {
		got, _ := edited(t, c.in, c.source, nodeadm.Options{})
		check.Equal(t, got, c.want)
	}
}

func TestEditAddsAPart(t *testing.T) {
	script := part("text/x-shellscript", "#!/bin/sh")
	nested := part("multipart/mixed; boundary=C", "--C\nContent-Type: "+nodeConfig+"\n\n"+flags("--node-labels=deep=1")+"--C--")
	for _, encode := range []func(string) string{strings.Clone, crlf, b64} {
		got, r := edited(t, encode(message(script, nested)), "labels: a=b", nodeadm.Options{})
		check.Equal(t, got, encode(message(script, nested, part(nodeConfig, flags(`"--node-labels=a=b"`)))))
		check.Warnings(t, r.Warnings, nodeadm.IgnoredPart)
	}
}

func TestEditReportsWhatNodeadmIgnores(t *testing.T) {
	lost, bootstrap := "[--node-labels=lost=1]", part("text/plain", "#!/bin/sh\n/etc/eks/bootstrap.sh c")
	_, _, err := nodeadm.Edit([]byte(message(bootstrap)), check.Merged(t, "labels: a=b"), v134, kubeletargs.Options{})
	check.Error(t, err, "user data:8:", "nothing would read a new NodeConfig")
	for in, says := range map[string]string{
		flags("--node-labels=lost=1") + "    flags: [--v=2]\n":             "user data:5: spec.kubelet.flags is given again on line 7",
		flags("--node-labels=lost=1") + "  kubelet:\n    flags: [--v=2]\n": "user data:4: spec.kubelet is given again on line 7",
		header + "kubelet: {flags: " + lost + "}\n":                        "user data:3: nodeadm takes nothing for the kubelet from kubelet",
		header + "spec:\n  cluster:\n    flags: " + lost + "\n":            "user data:4: nodeadm takes nothing for the kubelet from spec.cluster",
		kubelet("Flags: " + lost):                                          "from spec.kubelet.Flags",
		kubelet("labels: {lost: x}"):                                       "from spec.kubelet.labels",
		message(part("text/yaml", flags("--node-labels=lost=1"))):          "user data:5: nodeadm ignores this NodeConfig, since its part has another Content-Type",
		message(bootstrap, part(nodeConfig, header)):                       "user data:8: a machine that runs bootstrap.sh",
		message(part("text/plain", "#!/bin/sh\ncp x /etc/eks/nodeadm.d/")): "user data:8: a NodeConfig in /etc/eks/nodeadm.d",
	} {
		got, r := edited(t, in, "labels: a=b", nodeadm.Options{})
		check.Equal(t, node(t, []byte(got)), "a=b ")
		check.Equal(t, len(r.Warnings), 1)
		check.Contains(t, fmt.Sprint(r.Warnings), says)
	}
}

func TestEditAmongOthers(t *testing.T) {
	karpenter := kubelet("flags: [--node-labels=pool=k], config: {registerWithTaints: [{key: karpenter.sh/unregistered, effect: NoExecute}]}")
	const unregistered = "karpenter.sh/unregistered=:NoExecute"
	for name, c := range map[string]struct{ before, own, after, source, want, has, lacks, fault string }{
		"a later config":     {own: taints("{key: mine, effect: NoSchedule}"), after: karpenter, source: "labels: a=b", want: "a=b,pool=k " + unregistered + ",mine=:NoSchedule", has: "--register-with-taints", lacks: "pool"},
		"no taint of ours":   {own: header, after: karpenter, source: "labels: a=b", want: "a=b,pool=k " + unregistered, lacks: "aints"},
		"an earlier config":  {before: karpenter, own: header, source: "labels: pool=x\ntaints: t:NoSchedule", want: "pool=x " + unregistered + ",t=:NoSchedule", has: "registerWithTaints"},
		"an earlier flag":    {before: flags("--register-with-taints=old:NoSchedule"), own: header, source: "taints: t:NoSchedule", want: " old=:NoSchedule,t=:NoSchedule", lacks: "registerWithTaints"},
		"a cleared taint":    {before: taints("{key: old, effect: NoSchedule}"), own: taints(""), source: "taints: t:NoSchedule", want: " t=:NoSchedule", has: `"--register-with-taints="`},
		"a removed taint":    {before: taints("{key: old, effect: NoSchedule}"), own: header, source: "remove: {taints: old}", want: " ", has: "registerWithTaints: []"},
		"a later flag":       {own: header, after: flags("--register-with-taints=old:NoSchedule"), source: "taints: t:NoSchedule", fault: "a.yaml:1: taint t=:NoSchedule cannot reach the Node"},
		"a later label":      {own: header, after: karpenter, source: "labels: pool=x", fault: "After 1:3: label pool=k is removed or overridden"},
		"a removed label":    {before: karpenter, own: header, source: "remove: {labels: pool}", fault: "Before 1:3: label pool=k is removed"},
		"a restricted label": {before: flags("--node-labels=k8s.io/a="), own: header, source: "{}", fault: "Before 1:6: labels[k8s.io/a]"},
	} {
		t.Run(name, func(t *testing.T) {
			o := nodeadm.Options{Options: kubeletargs.Options{Defer: true}, Before: [][]byte{[]byte(c.before)}, After: [][]byte{[]byte(c.after)}}
			if c.fault != "" {
				_, _, err := nodeadm.Edit([]byte(c.own), check.Merged(t, c.source), v134, o)
				check.Error(t, err, c.fault)
				return
			}
			got, _ := edited(t, c.own, c.source, o)
			all := message(part(nodeConfig, cmp.Or(c.before, header)), part(nodeConfig, got), part(nodeConfig, cmp.Or(c.after, header)))
			check.Equal(t, node(t, []byte(all)), c.want)
			check.Contains(t, got, c.has)
			check.Equal(t, c.lacks != "" && strings.Contains(got, c.lacks), false)
		})
	}
}

func TestAppendLeavesTheUserPartsAlone(t *testing.T) {
	mine := flags("--node-labels=team=ml", "--register-with-taints=mine:NoSchedule")
	const plain, both = "tier=gpu gpu=true:NoSchedule", "team=ml,tier=gpu gpu=true:NoSchedule,mine=:NoSchedule"
	for userData, want := range map[string]string{
		"": plain, "#!/bin/sh\necho\n--//\n": plain, "#cloud-config\nruncmd: [ls]": plain,
		strings.TrimSuffix(message(part(nodeConfig, mine)), "--\n"): both,
		mine: both, crlf(mine): both, message(part(nodeConfig, mine)): both, crlf(message(part(nodeConfig, b64(mine)))): both,
	} {
		got, _, err := nodeadm.Append([]byte(userData), []byte(header+"spec: {cluster: {name: prod}}\n"), check.Merged(t, pool), v134, nodeadm.Options{})
		check.NoError(t, err)
		parts, _, _ := strings.Cut(userData, "--B--")
		check.Contains(t, string(got), parts, "name: prod")
		check.Equal(t, node(t, got), want)
	}
	_, _, err := nodeadm.Append(nil, []byte(message(part(nodeConfig, header))), check.Merged(t), v134, nodeadm.Options{})
	check.Error(t, err, "pass one NodeConfig")
	_, _, err = nodeadm.Append([]byte(flags("5")), nil, check.Merged(t), v134, nodeadm.Options{Options: kubeletargs.Options{Name: "mine.yaml"}})
	check.Error(t, err, "mine.yaml:6:")
}

func TestEditTemplated(t *testing.T) {
	o := nodeadm.Options{Options: kubeletargs.Options{Templated: true}}
	got, r := edited(t, flags(`--node-labels="zone=${f("a", b)},${MORE}" --v=$(cat v x)`, "--register-with-taints=pool={{ .p }}:NoSchedule"), pool, o)
	check.Equal(t, r.Args, []string{"--v=$(cat v x)", `--node-labels=${MORE},tier=gpu,zone=${f("a", b)}`, "--register-with-taints=gpu=true:NoSchedule,pool={{ .p }}:NoSchedule"})
	check.Contains(t, got, r.Args...)

	for in, says := range map[string]string{
		flags("--v=2") + "      ${MORE}\n":                "user data:7: this placeholder may stand for",
		kubelet("config: ${CONFIG}"):                      "user data:3: this placeholder may stand for",
		kubelet("config: {registerWithTaints: ${LIST} }"): "user data:3: this placeholder stands for whole taints",
	} {
		_, _, err := nodeadm.Edit([]byte(in), check.Merged(t, pool), v134, o)
		check.Error(t, err, says)
	}
}

func TestPlacesAreInTheUsersFile(t *testing.T) {
	block := header + "spec:\n  kubelet:\n    flags:\n    - >-\n      --v=2\n      --node-labels=ok=1,bad=-\n"
	for in, says := range map[string]string{
		message(part("text/plain", "x"), part(nodeConfig, block)):    "user data:18: labels[bad]",
		message(part(nodeConfig, b64(block))):                        "user data:7: labels[bad]",
		message(part(nodeConfig, taints("\n{key: a, effect: Bad}"))): "user data:10: registerWithTaints.effect",
	} {
		_, _, err := nodeadm.Edit([]byte(in), check.Merged(t), v134, kubeletargs.Options{})
		check.Error(t, err, says)
	}
	_, r := edited(t, string(sample(t)), "{}", nodeadm.Options{Options: kubeletargs.Options{Name: "f"}})
	check.Warnings(t, r.Warnings, kubeletargs.ShadowedInBase)
	check.Contains(t, fmt.Sprint(r.Warnings), "f:17: taint first")
}

func TestLimits(t *testing.T) {
	for _, item := range []string{"5", "--node-labels=-"} {
		faulty := part(nodeConfig, kubelet("flags: ["+strings.Repeat(item+",", 600)+"]"))
		_, _, err := nodeadm.Edit([]byte(message(faulty, faulty, faulty)), check.Merged(t), v134, kubeletargs.Options{})
		check.Equal(t, len(nodemeta.Errors(err)), 1001)
	}
	comment := part(nodeConfig, b64(zipped(header+"#"+strings.Repeat("x", 3<<20))))
	deep := "x"
	for i := range 20 {
		deep = fmt.Sprintf("Content-Type: multipart/mixed; boundary=%c\n\n--%[1]c\n%s\n--%[1]c--", 'a'+i, deep)
	}
	for in, says := range map[string]string{
		message(strings.Repeat(part(nodeConfig, header), 1001)): "limit of 1000 MIME parts",
		message(comment, comment):                               "limit of 4 MiB together",
		flags(strings.Repeat("-v ", 1<<18+1)):                   "limit of 262144 words",
		deep:                                                    "limit of 8 levels",
		strings.Repeat("#", 17<<20):                             "limit of 16 MiB",
		header + strings.Repeat("kubelet: 1\n", 1002):           "limit of 1000 fields",
		flags("--root-dir=" + strings.Repeat("x", 127<<10-20)):  "all flags in one variable",
	} {
		_, _, err := nodeadm.Edit([]byte(in), check.Merged(t, pool), v134, kubeletargs.Options{})
		check.Error(t, err, says)
	}
}

// BenchmarkEdit edits 40 KiB of flags, and 10 and 100 times that, which is near the
// limit of 4 MiB. They are in one item, in many, and in many parts.
func BenchmarkEdit(b *testing.B) {
	const flag = "--node-labels=some.example.com/label=its-value"
	m := check.Merged(b, pool)
	for _, times := range []int{1, 10, 100} {
		n := times * 40_000 / len(flag+"\n      - ")
		items := strings.Fields(strings.Repeat(flag+" --v=2 ", n*4/5))
		for _, c := range [][2]string{
			{"one item", flags(strings.Repeat(flag+" ", n))},
			{"short words", flags(strings.Repeat("--max-pods=1100 ", times*40_000/16))},
			{"items", flags(items[:len(items)*9/10]...)},
			{"parts", message(strings.Repeat(part(nodeConfig, flags(items[:100]...)), times*10))},
		} {
			b.Run(fmt.Sprintf("%s/x%d", c[0], times), func(b *testing.B) {
				b.SetBytes(int64(len(c[1])))
				b.ReportAllocs()
				for b.Loop() {
					_, _, err := nodeadm.Edit([]byte(c[1]), m, v134, kubeletargs.Options{})
					check.NoError(b, err)
				}
			})
		}
	}
}
