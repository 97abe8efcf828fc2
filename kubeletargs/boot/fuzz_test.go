package boot_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/version"
)

var fuzzSeeds = []string{
	"#!/bin/bash\nA=(--v 2); f() { kubelet \"${A[@]}\" \"$@\"; }\nif [ $x ]; then f --node-labels=a=${B:-1}; else f `echo -e 'x\\n'`; fi\n",
	"cat <<-E | sudo tee /c\n\t" + ConfigHeader + "\n\tregisterWithTaints: [{key: $K, effect: NoSchedule}]\n\tE\nfor a in b; do kubelet --config /c; done",
	"case $1 in a) printf '%s' $'\\x41' >>/e;; esac; sed -i x /e; docker run -v /a:/b kubelet:v1.30.1 --register-with-taints=a:NoSchedule",
	"[Service]\nEnvironment=\"A=--node-labels=a=%H\" B\nEnvironmentFile=-/e\nExecStart=@kubelet k $A ${B} \\\n" +
		"%{ for t in x ~}\n--register-with-taints=${t} \\\n%{ endfor ~}\n--v ; sh -c ''\n",
	"{% if a %}\nKUBELET_EXTRA_ARGS=--node-labels={{ a }}\n{% else %}{# b #}\n{% endif %}",
	"spec:\n  files:\n  - path: /etc/default/kubelet\n    encoding: base64\n    content: " + InBase64("KUBELET_EXTRA_ARGS='--node-labels=a=1'") +
		"\n  preKubeadmCommands: [kubeadm join]\n",
	ConfigHeader + "\nregisterWithTaints:\n- &a {key: a, effect: NoSchedule}\n${more}\n",
	InUTF16("kubelet --node-labels=a=1\r\n"),
	InGzip("kubelet --node-labels=a=1"),
}

// A mention that starts a word in a line with no comment and no template, is a mention to anyone.
var plainMention = regexp.MustCompile(`\A[^#;{'"\\\x1f\xfe\xff]* --(?:node-labels|register-with-taints)=`)

func FuzzPredict(f *testing.F) {
	for _, seed := range fuzzSeeds {
		f.Add([]byte(seed), false)
	}
	for _, r := range IgnitionRows() {
		f.Add([]byte(r.File), true)
	}
	f.Fuzz(func(t *testing.T, data []byte, guess bool) {
		var o boot.Options
		if !guess {
			o.Kubernetes = version.MustParse("1.34")
		}
		report, err := boot.Predict("f.sh", data, o)
		if err != nil {
			check.Error(t, err, "limit")
			return
		}
		CheckLaws(t, report)
		again, _ := boot.Predict("f.sh", data, o)
		check.Equal(t, again, report)
		if plainMention.Match(data) && !strings.Contains(string(data), "=\n") && (!boot.MayMention(data) || Summary(report) == "") {
			t.Errorf("a mention is passed over in silence")
		}
	})
}

func FuzzPredictFS(f *testing.F) {
	f.Add("[Service]\nEnvironmentFile=/e\nExecStart=/w $A", "[Service]\nEnvironment=B=1", "A='--config /c' \\\n --node-labels=a=1", ConfigHeader,
		"#!/bin/sh\nkubelet $@")
	f.Add("-> /dev/null", "-> ../../../../c", "-> e", "[Service]\nExecStart=kubelet", "")
	f.Fuzz(func(t *testing.T, unit, more, env, config, script string) {
		report, err := boot.PredictFS(RootOf(map[string]string{UnitFile: unit, DropIn: more, "/e": env, "/c": config, "/w": script}), boot.Options{})
		if err != nil {
			check.Error(t, err, "limit")
			return
		}
		CheckLaws(t, report)
	})
}

// FuzzSecrets puts a token beside a label, in each way that a script or a unit can.
func FuzzSecrets(f *testing.F) {
	f.Add("kubelet --node-labels=a=1", " ")
	f.Add("[Service]\nEnvironment=\"A=--register-with-taints=a:b", "\"\nExecStart=kubelet ${A} ")
	f.Add("kubelet '--node-labels=a=1", "'")
	f.Add("[Service]\nEnvironment=\"A=--register-with-taints", "\"\nExecStart=kubelet $A ")
	f.Add("kubelet '--node-labels=", "'")
	f.Add("kubelet '--node-labels=", "'%C")
	for _, list := range []string{"kubelet '--node-labels=a", "kubelet '--register-with-taints=a", "k3s agent '--node-label=a", "k0s worker '--labels=a"} {
		for _, after := range []string{"'", "--v=2'", ":NoSchedule'"} {
			f.Add(list, after)
			f.Add(list+"=", after)
		}
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		if strings.Contains(before+after, Secret[:3]) || strings.HasSuffix(before, `\`) {
			return
		}
		// Without the plus sign the second would be a valid label, which a flag can take for its value.
		for _, beside := range []string{" --token=%s ", " TOKEN=%s+ ", " $(curl -u %s) "} {
			report, err := boot.Predict("f.sh", []byte(before+fmt.Sprintf(beside, Secret)+after), boot.Options{})
			if err == nil && strings.Contains(Messages(report), Secret) {
				t.Errorf("a finding quotes the token:\n%s", Messages(report))
			}
		}
	})
}
