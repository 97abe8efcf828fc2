package k3s_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/k3s"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

const (
	both     = "labels: {n: x}\ntaints: [t:NoSchedule]"
	cloud    = "node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule"
	shadowed = kubeletargs.ShadowedInBase
)

var v134 = version.MustParse("1.34")

type codes = []nodemeta.WarningCode

var edits = map[string]struct {
	config, source, want string
	warnings             codes
}{
	"a new file":     {"", both, "node-label:\n  - \"n=x\"\nnode-taint:\n  - \"t=:NoSchedule\"\n", nil},
	"no change":      {"node-taint:   [ t:NoSchedule ]\nnode-label: n=x", both, "node-taint:   [ t:NoSchedule ]\nnode-label: n=x", nil},
	"single items":   {"node-label:\n# a\n- 'a=1' # one\n\n-   b=2   # two\n- c=3\n- 'd'\ntoken: x\n", "labels: {a: '0', n: x}\nremove: {labels: [c]}", "node-label:\n# a\n- 'a=0' # one\n\n-   b=2   # two\n- 'd'\n- 'n=x'\ntoken: x\n", nil},
	"a flow list":    {"node-label: [a=1, b=2] # c\ntoken: x\n", "labels: {n: x}\nremove: {labels: [a]}", "node-label: [b=2, n=x] # c\ntoken: x\n", nil},
	"one string":     {"node-label: a=1\nnode-taint: t=1:NoSchedule\n", both, "node-label:\n  - a=1\n  - n=x\nnode-taint: t=:NoSchedule\n", nil},
	"an empty key":   {"node-label:\nnode-taint:\n", "labels: {n: x}", "node-label:\n  - \"n=x\"\nnode-taint: []\n", nil},
	"the last item":  {"node-label:\n  - a=1\n", "remove: {labels: [a]}", "node-label: []\n", nil},
	"a drop-in":      {"node-label+:\n  - a=1\n", both, "node-label+:\n  - a=1\n  - n=x\nnode-taint+:\n  - \"t=:NoSchedule\"\n", nil},
	"a comma list":   {"node-taint:\n  - a:NoSchedule,b:NoExecute\n", "{}", "node-taint:\n  - a=:NoSchedule\n  - b=:NoExecute\n", nil},
	"a misspelt key": {"node-labels:\n  - a=1\n", "{}", "node-labels:\n  - a=1\nnode-label:\n  - \"a=1\"\n", codes{shadowed}},
	"the kubelet's flags": {"kubelet-arg:\n  - max-pods=9\n  - --node-labels=a=1,b=2\n  - register-with-taints=u:NoExecute\n", "remove: {labels: [a]}\n" + both,
		"kubelet-arg:\n  - max-pods=9\n  - \"--node-labels=b=2,n=x\"\n  - register-with-taints=u=:NoExecute,t=:NoSchedule\n", nil},
	"a flag that adds": {"kubelet-arg: node-labels+=a=1\n", "labels: {n: x}", "kubelet-arg: node-labels+=a=1\nnode-label:\n  - \"n=x\"\n", nil},
	"late labels":      {"node-label: a=1\nkubelet-arg: node-labels=a=2\n", "labels: {a: '3'}", "node-label: a=3\nkubelet-arg: node-labels=a=3\n", codes{k3s.LateLabels}},
	"hidden taints":    {"node-taint: a:NoSchedule\nkubelet-arg: register-with-taints=b:NoSchedule\n", "{}", "node-taint: a:NoSchedule\nkubelet-arg: register-with-taints=b=:NoSchedule,a=:NoSchedule\n", codes{shadowed}},
	"cleared taints": {"node-taint: a:NoSchedule\nkubelet-arg:\n- register-with-taints=\n", "taints: [t:NoSchedule]",
		"node-taint: []\nkubelet-arg:\n- register-with-taints=\n- register-with-taints=t=:NoSchedule\n", nil},
	"literal quotes":    {"kubelet-arg: node-labels=\"a=1\"\n", "{}", "kubelet-arg: node-labels=a=1\n", nil},
	"an unseen config":  {"kubelet-arg: config=/k.yaml\n", "taints: [t:NoSchedule]", "kubelet-arg: config=/k.yaml\nnode-taint:\n  - \"t=:NoSchedule\"\n", codes{kubeletargs.UnseenConfig}},
	"the cloud's taint": {"token: x\n", "startupTaints: [" + cloud + "]", "token: x\n", nil},
	"another cloud":     {"disable-cloud-controller: true\n", "startupTaints: [" + cloud + "]", "disable-cloud-controller: true\nnode-taint:\n  - \"" + cloud + "\"\n", nil},
	"placeholders":      {"token: {{ token }}\nnode-label:\n  - z=${f(a, b)}\n  - {{ more }}\n", "labels: {n: x}", "token: {{ token }}\nnode-label:\n  - z=${f(a, b)}\n  - {{ more }}\n  - n=x\n", nil},
}

func TestEdit(t *testing.T) {
	saved := map[string]func(string) []byte{
		"":       func(s string) []byte { return []byte(s) },
		", CRLF": func(s string) []byte { return []byte(strings.ReplaceAll(s, "\n", "\r\n")) },
		", BOM":  func(s string) []byte { return []byte("\ufeff#\n" + s) },
		", UTF-16": func(s string) []byte {
			data, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+s)))
			return data
		},
	}
	for name, tc := range edits {
		for how, save := range saved {
			if tc.config == "" && how != "" {
				continue
			}
			t.Run(name+how, func(t *testing.T) {
				m, o := check.Merged(t, tc.source), kubeletargs.Options{Templated: true}
				out, r, err := k3s.Edit(save(tc.config), m, v134, o)
				check.NoError(t, err)
				check.Equal(t, string(out), string(save(tc.want)))
				check.Warnings(t, r.Warnings, tc.warnings...)
				again, _, err := k3s.Edit(out, m, v134, o)
				check.NoError(t, err)
				check.Equal(t, string(again), string(out))
			})
		}
	}
}

func TestEditDropIn(t *testing.T) {
	for name, tc := range map[string]struct{ earlier, dropIn, source, want string }{
		"an override":         {"node-label: [n=old]", "", "labels: {n: x}", "node-label+:\n  - \"n=x\"\n"},
		"other keys":          {"node-label: [a=1]", "token: x\n", "labels: {n: x}", "token: x\nnode-label+:\n  - \"n=x\"\n"},
		"a list that clears":  {"node-label: [a=1]", "node-label: []\n", "labels: {n: x}", "node-label: []\nnode-label+:\n  - \"n=x\"\n"},
		"a list that hides":   {"node-label: [a=1]", "node-label: [b=2]\n", "{}", "node-label: [b=2, a=1]\n"},
		"the kubelet's flags": {"kubelet-arg: [node-labels=a=1, register-with-taints=u:NoExecute]", "", both, "kubelet-arg+:\n  - \"node-labels=n=x\"\n  - \"register-with-taints=u=:NoExecute,t=:NoSchedule\"\n"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, dropIn := range []string{tc.dropIn, tc.want} {
				out, _, err := k3s.EditDropIn([]byte(dropIn), check.Merged(t, tc.source), v134, kubeletargs.Options{}, []byte(tc.earlier))
				check.NoError(t, err)
				check.Equal(t, string(out), tc.want)
			}
		})
	}
	for earlier, says := range map[string]string{
		"\nnode-label: [gone]":                             "config 1:2: label gone= must change or go",
		"\nnode-taint: [t=old:NoSchedule]":                 "config 1:2: taint t=old:NoSchedule must change",
		"\nnode-taint: ['a:NoSchedule,b:NoSchedule']":      "config 1:2: an item of node-taint holds a comma list",
		"\nkubelet-arg: register-with-taints=a:NoExecute,": "config 1:2: a kubelet will not start",
	} {
		_, _, err := k3s.EditDropIn(nil, check.Merged(t, "remove: {labels: [gone]}\n"+both), v134, kubeletargs.Options{}, []byte(earlier))
		check.Error(t, err, says)
	}
}

func TestRead(t *testing.T) {
	for files, want := range map[string]string{
		"node-label: [a=1]|node-label+: b=2|node-taint+: [' t:NoSchedule ']":              "--node-labels=a=1,b=2 --register-with-taints=t:NoSchedule",
		"node-label: [a=1]\nnode-taint: t:NoSchedule|node-label: [b=2]|":                  "--node-labels=b=2 --register-with-taints=t:NoSchedule",
		"node-label: [a=1]|node-label: []|node-label: []":                                 "",
		"node-label: a=1\nkubelet-arg: [node-labels=a=2, --v=2, exit-on-lock-contention]": "--v=2 --exit-on-lock-contention=true --node-labels=a=2 --node-labels=a=1",
		"kubelet-arg: register-with-taints-=b:NoSchedule":                                 "--register-with-taints=b:NoSchedule",
		"kubelet-arg: [config, /etc/k.yaml, fail-swap-on, max-pods=9, v=2]":               "--config=/etc/k.yaml --fail-swap-on=true --v=2",
		"token: x\n---\nnode-label: a=1":                                                  "",
	} {
		var data [][]byte
		for file := range strings.SplitSeq(files, "|") {
			data = append(data, []byte(file))
		}
		in, err := k3s.Read(data...)
		check.NoError(t, err)
		check.Equal(t, strings.Join(in.Args, " "), want)
	}
	_, err := k3s.Read(nil, []byte("node-taint: a:NoSchedule,b:NoSchedule"))
	check.Error(t, err, "config 2:1:", "will not start")
	_, err = k3s.Read([]byte("a: ["))
	check.Error(t, err, "not YAML")
}

func TestReadRefusesWhatDependsOnTheRelease(t *testing.T) {
	for _, config := range []string{
		"node-taint: a:NoSchedule\nkubelet-arg: register-with-taints-=b:NoSchedule",
		"token: x\nkubelet-arg: [fail-swap-on, node-labels=a=1]",
	} {
		_, err := k3s.Read([]byte(config))
		check.Error(t, err, "config:2: k3s before 1.32 makes another Node")
	}
}

func TestPredictReportsWhatK3sDrops(t *testing.T) {
	in, err := k3s.Read([]byte("node-taint: [a:NoSchedule]\nkubelet-arg: [register-with-taints=b:NoSchedule]"))
	check.NoError(t, err)
	node, err := kubeletargs.Predict(in, v134)
	check.NoError(t, err)
	check.Equal(t, node.Spec.Taints, check.Taints(t, "b:NoSchedule"))
	check.Equal(t, fmt.Sprint(node.Lost), "[taint a=:NoSchedule in config:1 is lost: the kubelet-arg at config:2 replaces node-taint]")

	source, err := kubeletargs.Import("k3s", in)
	check.NoError(t, err)
	check.Equal(t, source.Spec.Taints, check.Taints(t, "a:NoSchedule,b:NoSchedule"))
}

func TestRefusals(t *testing.T) {
	for config, says := range map[string][]string{
		"token: x\n<<: {node-label: [a=1]}\n": {"config:2:", "merge key"},
		"- a":                                 {"config:1:", "not a mapping"},
		"node-label:\n  - a: b\n":             {"config:2:", "not a string"},
		"node-label:\n  a: b\n":               {"config:2:", "not a string"},
		"node-label:\n  - a=1\n  - node-role.kubernetes.io/a=\n": {"config:3:", "Forbidden"},
		"node-taint:\n  - a:NoSchedule\n  - a:NoSchedule\n":      {"config:3:", "twice"},
		"node-label: [a=1]\nnode-label: [b=2]\n":                 {"config:2:", "more than once"},
		"token: x\nnode-label: {{ labels }}\n":                   {"config:2:", "whole list"},
		"token: x\n${more}\n":                                    {"config:2:", "fill it in"},
		"---\n---\ntoken: x\n":                                   {"first document is empty"},
		"node-label: &list [a=1]\nother: *list\n":                {"config:1:", "anchor"},
	} {
		out, _, err := k3s.Edit([]byte(config), check.Merged(t, both), v134, kubeletargs.Options{Templated: true})
		check.Error(t, err, says...)
		check.Equal(t, out, nil)
	}
}

// FuzzEdit edits any text. What it accepts must give the Node that its result names.
func FuzzEdit(f *testing.F) {
	for _, tc := range edits {
		f.Add(tc.config)
	}
	m := check.Merged(f, "remove: {labels: [a], taints: [b]}\n"+both)
	f.Fuzz(func(t *testing.T, config string) {
		out, r, err := k3s.Edit([]byte(config), m, v134, kubeletargs.Options{})
		if err != nil {
			return
		}
		node, err := kubeletargs.Predict(r.Invocation, v134)
		check.NoError(t, err)
		check.Equal(t, node.Spec.Labels, r.Labels)
		again, _, err := k3s.Edit(out, m, v134, kubeletargs.Options{})
		check.NoError(t, err)
		check.Equal(t, string(again), string(out))
	})
}
