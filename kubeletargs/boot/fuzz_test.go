package boot

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/version"
)

var fuzzSeeds = []string{
	"#!/bin/bash\nA=(--v 2); f() { kubelet \"${A[@]}\" \"$@\"; }\nif [ $x ]; then f --node-labels=a=${B:-1}; else f `echo -e 'x\\n'`; fi\n",
	"cat <<-E | sudo tee /c\n\t" + configHeader + "\n\tregisterWithTaints: [{key: $K, effect: NoSchedule}]\n\tE\nfor a in b; do kubelet --config /c; done",
	"case $1 in a) printf '%s' $'\\x41' >>/e;; esac; sed -i x /e; docker run -v /a:/b kubelet:v1.30.1 --register-with-taints=a:NoSchedule",
	"[Service]\nEnvironment=\"A=--node-labels=a=%H\" B\nEnvironmentFile=-/e\nExecStart=@kubelet k $A ${B} \\\n%{ for t in x ~}\n--register-with-taints=${t} \\\n%{ endfor ~}\n--v ; sh -c ''\n",
	"{% if a %}\nKUBELET_EXTRA_ARGS=--node-labels={{ a }}\n{% else %}{# b #}\n{% endif %}",
	"spec:\n  files:\n  - path: /etc/default/kubelet\n    encoding: base64\n    content: " + inBase64("KUBELET_EXTRA_ARGS='--node-labels=a=1'") + "\n  preKubeadmCommands: [kubeadm join]\n",
	configHeader + "\nregisterWithTaints:\n- &a {key: a, effect: NoSchedule}\n${more}\n",
	inUTF16("kubelet --node-labels=a=1\r\n"),
	inGzip("kubelet --node-labels=a=1"),
}

// checkLaws checks what holds for the report of any input.
func checkLaws(t *testing.T, report *Report) {
	t.Helper()
	for _, n := range report.Nodes {
		fatal, doubt := false, false
		for _, f := range n.Findings {
			fatal, doubt = fatal || f.Severity == Error && f.Code != Lost, doubt || f.Severity != Error
			if f.Severity == Note && n.Verdict == Joins {
				t.Errorf("a Node joins for certain, despite %s", f)
			}
		}
		if fatal != (n.Verdict == Fails) || n.Verdict == Unknown && !doubt || n.Line < 1 {
			t.Errorf("the findings do not bear out the verdict: %s", summary(report))
		}
	}
}

// A mention that starts a word in a line with no comment and no template, is a mention to anyone.
var plainMention = regexp.MustCompile(`\A[^#;{'"\\\x1f\xfe\xff]* --(?:node-labels|register-with-taints)=`)

func FuzzPredict(f *testing.F) {
	for _, seed := range fuzzSeeds {
		f.Add([]byte(seed), false)
	}
	for _, r := range ignitionRows() {
		f.Add([]byte(r.file), true)
	}
	f.Fuzz(func(t *testing.T, data []byte, guess bool) {
		var o Options
		if !guess {
			o.Kubernetes = version.MustParse("1.34")
		}
		report, err := Predict("f", data, o)
		if err != nil {
			check.Error(t, err, "limit")
			return
		}
		checkLaws(t, report)
		again, _ := Predict("f", data, o)
		check.Equal(t, again, report)
		if plainMention.Match(data) && !strings.Contains(string(data), "=\n") && (!MayMention(data) || summary(report) == "") {
			t.Errorf("a mention is passed over in silence")
		}
	})
}

// FuzzSearch holds the search, which skips most bytes, to one that looks at each.
func FuzzSearch(f *testing.F) {
	for pad := range stride {
		f.Add(strings.Repeat(" ", pad) + "--node-labels taints: k3s rke2 nodeRegistration kubelet")
	}
	f.Fuzz(func(t *testing.T, s string) {
		got, want := map[hit]bool{}, map[hit]bool{}
		for h := range new(search).hits(s, 0, hint) {
			if !h.blob {
				got[h] = true
			}
		}
		for i := range len(s) {
			for _, term := range terms {
				if end, ok := term.match(s, i); ok && strings.Contains(s, term.keyWith) {
					want[hit{start: i, end: end, weight: term.weight, key: term.keyWith != ""}] = true
				}
			}
		}
		if !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func FuzzPredictFS(f *testing.F) {
	f.Add("[Service]\nEnvironmentFile=/e\nExecStart=/w $A", "[Service]\nEnvironment=B=1", "A='--config /c' \\\n --node-labels=a=1", configHeader, "#!/bin/sh\nkubelet $@")
	f.Add("-> /dev/null", "-> ../../../../c", "-> e", "[Service]\nExecStart=kubelet", "")
	f.Fuzz(func(t *testing.T, unit, more, env, config, script string) {
		report, err := PredictFS(rootOf(map[string]string{unitFile: unit, dropIn: more, "/e": env, "/c": config, "/w": script}), Options{})
		if err != nil {
			check.Error(t, err, "limit")
			return
		}
		checkLaws(t, report)
	})
}

// FuzzSecrets puts a token beside a label, in each way that a script or a unit can.
func FuzzSecrets(f *testing.F) {
	f.Add("kubelet --node-labels=a=1", " ")
	f.Add("[Service]\nEnvironment=\"A=--register-with-taints=a:b", "\"\nExecStart=kubelet ${A} ")
	f.Add("kubelet '--node-labels=a=1", "'")
	f.Add("[Service]\nEnvironment=\"A=--register-with-taints", "\"\nExecStart=kubelet $A ")
	f.Add("kubelet '--node-labels=", "'")
	f.Fuzz(func(t *testing.T, before, after string) {
		if strings.Contains(before+after, secret[:3]) || strings.HasSuffix(before, `\`) {
			return
		}
		// Without the plus sign the second would be a valid label, which a flag can take for its value.
		for _, beside := range []string{" --token=%s ", " TOKEN=%s+ ", " $(curl -u %s) "} {
			report, err := Predict("f", []byte(before+fmt.Sprintf(beside, secret)+after), Options{})
			if err == nil && strings.Contains(messages(report), secret) {
				t.Errorf("a finding quotes the token:\n%s", messages(report))
			}
		}
	})
}
