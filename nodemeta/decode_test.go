package nodemeta_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

const clean = `labels:
  a/b: "1"
  c: ""
taints:
  - {key: edge, value: "true", effect: NoSchedule}
  - {key: gpu, effect: NoSchedule}
`

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

const cleanJSON = "{\n\t\"labels\": {\"a\\/b\": 1, \"\\u0063\": null},\n\t\"taints\": [\"edge=true:NoSchedule\", {\"key\": \"gpu\", \"value\": null, \"effect\": \"NoSchedule\", \"timeAdded\": null}]\n}"

var sameAsClean = pairs{
	"lists of strings": "labels:\n- a/b=1\n- c\ntaints:\n- edge=true:NoSchedule\n- gpu:NoSchedule",
	"taint map":        "labels: {a/b: 1, c: }\ntaints: {edge: \"true:NoSchedule\", gpu: NoSchedule}",
	"taint map, colon": "labels: [a/b=1, c=]\ntaints:\n  edge: [true:NoSchedule]\n  gpu: \":NoSchedule\"",
	"comma lists":      "labels: a/b=1 ,, c= ,\ntaints: edge=true:NoSchedule , gpu=:NoSchedule,",
	"block of lines":   "labels: |\n  a/b=1\n  c\ntaints: >\n  edge=true:NoSchedule,\n  gpu:NoSchedule\n",
	"empty items":      "labels:\n-\n- ''\n- a/b=1,c\ntaints:\n- edge=true:NoSchedule,\n-\n- gpu:NoSchedule",
	"empty sections":   clean + "annotations:\nstartupTaints: []\nremove: {labels: {}, annotations: [], taints: }\nlocked:\n",
	"null sections":    clean + "annotations: null\nstartupTaints: {}\nremove: []\nlocked: false\n",
	"markers":          "# top\n%YAML 1.1\n---\n" + clean + "# end\n...\n",
	"empty documents":  "---\n---\n" + clean + "---\n# nothing\n",
	"anchors":          "labels:\n  <<: [{a/b: 1}, {a/b: 2, c: x}]\n  c: &none ''\ntaints:\n- &t {key: edge, value: true, effect: NoSchedule}\n- {<<: *t, key: gpu, value: *none}",
	"tags":             strings.Replace(clean, `"1"`, "!!str 1", 1),
	"BOM and CRLF":     "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
	"UTF-16LE":         inUTF16(binary.LittleEndian, clean),
	"UTF-16BE":         inUTF16(binary.BigEndian, clean),
	"JSON":             cleanJSON,
	"JSON with BOM":    "\ufeff" + strings.ReplaceAll(cleanJSON, "\n", "\r\n"),
	"JSON, last comma": `{"labels": {"a/b": "1", "c": "",}, "taints": ["edge=true:NoSchedule", "gpu:NoSchedule",],}`,
}

func TestDecodeForms(t *testing.T) {
	want := nodemeta.Source{Name: "a.yaml", Spec: nodemeta.Spec{Labels: pairs{"a/b": "1", "c": ""}, Taints: check.Taints(t, "edge=true:NoSchedule,gpu:NoSchedule")}}
	check.Equal(t, check.Sources(t, clean)[0], want)
	for name, text := range sameAsClean {
		t.Run(name, func(t *testing.T) { check.Equal(t, check.Sources(t, text)[0], want) })
	}
}

func TestDecodeEmpty(t *testing.T) {
	for _, text := range []string{"", "\n", "# only a comment", "---", "{}", "null"} {
		check.Equal(t, check.Sources(t, text)[0], nodemeta.Source{Name: "a.yaml"})
	}
}

func TestDecodeKeepsText(t *testing.T) {
	for _, text := range []string{"true", "True", "yes", "off", "1.20", "010", "0x1F", "1e3", "1_000", "2024-01-01", "12345678901234567890123"} {
		got := check.Sources(t, fmt.Sprintf("labels: {%s: %[1]s}\nannotations: {a: %[1]s}\ntaints: [{key: %[1]s, value: %[1]s, effect: NoExecute}]", text))[0].Spec
		check.Equal(t, got, nodemeta.Spec{Labels: pairs{text: text}, Annotations: pairs{"a": text}, Taints: taint(text, text, "NoExecute").Taints})
	}
	check.Equal(t, check.Sources(t, "labels: {null: a}")[0].Spec, label("null", "a"))
	check.Equal(t, check.Sources(t, `{"labels": {"a": 1.20, "b": true}}`)[0].Spec.Labels, pairs{"a": "1.20", "b": "true"})
	check.Equal(t, check.Sources(t, `{"annotations": {"a": "\ud83d\ude00"}}`)[0].Spec, annotation("a", "😀"))
	check.Equal(t, check.Sources(t, "annotations: ['a=x, y=z']")[0].Spec, annotation("a", "x, y=z"))
}

func TestDecodeRemoveAndLock(t *testing.T) {
	got := check.Sources(t, "locked: yes\nremove:\n  labels: a, b-\n  annotations: [c]\n  taints: [d, e=v:NoExecute-, {key: f, effect: NoSchedule}]")[0]
	check.Equal(t, got, nodemeta.Source{Name: "a.yaml", Locked: true, Remove: []nodemeta.Key{
		{Kind: nodemeta.Label, Name: "a"}, {Kind: nodemeta.Label, Name: "b"}, {Kind: nodemeta.Annotation, Name: "c"},
		{Kind: nodemeta.Taint, Name: "d"}, {Kind: nodemeta.Taint, Name: "e", Effect: "NoExecute"}, {Kind: nodemeta.Taint, Name: "f", Effect: "NoSchedule"},
	}})
}

var faults = []struct {
	text string
	line int
	says []string
}{
	{"\nLabels: {a: b}", 2, []string{`"Labels"`, `did you mean "labels"`}},
	{"node_taints: []", 1, []string{`did you mean "taints"`}},
	{"startup_taints: []", 1, []string{`did you mean "startupTaints"`}},
	{"labels:\npool: a", 2, []string{`"pool"`, "indentation"}},
	{"null: a", 1, []string{`"null"`}},
	{"labels: {a: b}\nlabels: {c: d}", 2, []string{"also on line 1"}},
	{"labels:\n  a: b\n  a: b", 3, []string{"labels[a]", "also on line 2"}},
	{"{\"labels\": {\n\"a\": \"b\",\n\"a\": \"c\"}}", 3, []string{"also on line 2"}},
	{"labels: {a: b}\n---\nlabels: {c: d}", 3, []string{"second document"}},
	{"- a=b", 1, []string{"not a map of fields"}},
	{"labels:\n  a:\n    b: c", 3, []string{"labels[a]", `"{b: …}"`, "nested"}},
	{"labels:\n  a: [b, c]", 2, []string{`"[b, …]"`, "nested"}},
	{"labels:\n  a: {}", 2, []string{`"{}"`}},
	{"labels:\n  a: {{ id }}", 2, []string{"quotes"}},
	{"labels:\n  [a]: b", 2, []string{"plain key"}},
	{"labels:\n- a: b", 2, []string{"key=value"}},
	{"labels:\n  <<: text", 2, []string{`"<<"`}},
	{"labels:\n  a: null", 2, []string{`"null" or ""`, "remove"}},
	{"labels:\n  a: !Ref b", 2, []string{`"!Ref b"`, "not evaluated"}},
	{"labels:\n  a:b", 2, []string{"with the space"}},
	{"labels:\n  role: infra:NoSchedule", 2, []string{"looks like a taint"}},
	{"labels:\n  ok: a\n  os: 9 (Example)", 3, []string{"labels[os]", `"9 (Example)"`, `" "`}},
	{"labels:\n\ta: b", 2, []string{"tabs"}},
	{"labels:\n  a: b\n c: d", 2, []string{"indentation"}},
	{`annotations: {dir: "C:\data"}`, 1, []string{"single quotes"}},
	{"labels:\n  a: b\n   c: d", 3, []string{"indentation"}},
	{"labels:\n  a: *b", 0, []string{"anchor"}},
	{"{\"annotations\": {\"a\": \"caf\xe9\"}}", 0, []string{"UTF-8"}},
	{"annotations: a=b,c=d", 1, []string{"commas"}},
	{"annotations:\n  a: " + strings.Repeat("v", 262144), 1, []string{"262144"}},
	{"taints:\n- a:NO_SCHEDULE", 2, []string{`did you mean "NoSchedule"`}},
	{"taints:\n- a: NoSchedule", 2, []string{`write "a:NoSchedule"`}},
	{"taints:\n- a: b:NoSchedule", 2, []string{`write "a=b:NoSchedule"`}},
	{"taints:\n- [a]", 2, []string{"nested"}},
	{"taints:\n- key: a\n  Effect: NoSchedule", 3, []string{`did you mean "effect"`}},
	{"taints:\n- key: a", 2, []string{"needs an effect"}},
	{"taints:\n- key: a\n  effect: NoExecute\n  timeAdded: 2024-01-01T00:00:00Z", 4, []string{"timeAdded"}},
	{"taints:\n  key: a\n  effect: NoSchedule", 2, []string{`put "- "`}},
	{"taints:\n  a:", 2, []string{"needs an effect"}},
	{"taints:\n  [a]: NoSchedule", 2, []string{"nested"}},
	{"taints:\n  a: NoSchedule\n  a: NoExecute", 3, []string{"as a list"}},
	{"taints: [a:NoSchedule]\nstartupTaints: [a=b:NoSchedule]", 2, []string{"also on line 1"}},
	{"taints: [node.kubernetes.io/unschedulable:NoSchedule]", 1, []string{"startupTaints"}},
	{"remove: [a]", 1, []string{"under labels"}},
	{"remove:\n  label: [a]", 2, []string{`did you mean "labels"`}},
	{"remove:\n  labels: [a=b]", 2, []string{`write "a"`}},
	{"remove:\n  labels: [a, a]", 2, []string{"twice"}},
	{"remove:\n  taints: [a:Never]", 2, []string{"NoExecute"}},
	{"labels: {a: b}\nremove: {labels: [a]}", 2, []string{"also sets label a"}},
	{"locked: [a]", 1, []string{"true or false"}},
}

func TestDecodeFaults(t *testing.T) {
	for _, tc := range faults {
		t.Run(fmt.Sprintf("%.40s", tc.text), func(t *testing.T) {
			got, err := nodemeta.Decode("f.yaml", []byte(tc.text))
			check.Error(t, err, tc.says...)
			check.Equal(t, got, nodemeta.Source{})
			var located *nodemeta.Error
			var cause *field.Error
			if !errors.As(err, &located) || !errors.As(err, &cause) || len(nodemeta.Errors(err)) != 1 {
				t.Fatalf("want one Error round a field.Error, got: %v", err)
			}
			check.Equal(t, located.Source, "f.yaml")
			check.Equal(t, located.Line, tc.line)
		})
	}
}

func TestDecodeReportsAllFaults(t *testing.T) {
	_, err := nodemeta.Decode("f.yaml", []byte("remove: {labels: [x, x]}\nlabels:\n  a: b/c\n  a: d\ntaint: []\ntaints: [x, y:No]\n---\nlocked: true"))
	check.Error(t, err)
	var places []string
	for line := range strings.Lines(err.Error()) {
		places = append(places, strings.Fields(line)[0])
	}
	check.Equal(t, places, []string{"f.yaml:1:", "f.yaml:3:", "f.yaml:4:", "f.yaml:5:", "f.yaml:6:", "f.yaml:6:", "f.yaml:8:"})
}

func TestDecodeLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for text, says := range (pairs{
		"#" + strings.Repeat("x", 4<<20):                                  "4 MiB",
		"labels: " + strings.Repeat("[", 64) + strings.Repeat("]", 64):    "64 levels",
		strings.Repeat("[", 65) + strings.Repeat("]", 65):                 "64 levels",
		strings.Repeat("[", 100_000):                                      "64 levels",
		"labels: &loop {<<: *loop}":                                       "64 levels",
		"[" + strings.Repeat("1,", 1<<20) + "1]":                          "keys and values",
		bomb:                                                              "aliases expand",
		"labels: {" + strings.Repeat("a,", 1<<20) + "}":                   "keys and values",
		"labels: " + strings.Repeat("a=!,", 2000):                         "stopped after 1000 faults",
		"taints: " + strings.Repeat("a,", 2000) + "\nremove: {labels: a}": "stopped after 1000 faults",
		"labels: {a: " + strings.Repeat("v", 1<<20) + "}":                 "1048576 characters",
	}) {
		_, err := nodemeta.Decode("f.yaml", []byte(text))
		check.Error(t, err, "f.yaml", says)
		if len(err.Error()) > 300_000 {
			t.Errorf("the error for %q has %d bytes", says, len(err.Error()))
		}
	}
	check.Equal(t, check.Sources(t, "labels: {a: b}\n#"+strings.Repeat("x", 4<<20-16))[0].Spec, label("a", "b"))
}

func TestDecodeLabels(t *testing.T) {
	for _, text := range []string{"a: 1.20\nlabels:\n", `{"a": 1.20, "labels": ""}`, "a=1.20,labels", "- a=1.20\n- labels"} {
		got, err := nodemeta.DecodeLabels("host", []byte(text))
		check.NoError(t, err)
		check.Equal(t, got, nodemeta.Source{Name: "host", Spec: nodemeta.Spec{Labels: pairs{"a": "1.20", "labels": ""}}})
	}
	_, err := nodemeta.DecodeLabels("host", []byte("labels:\n  a: b\nos: a b"))
	check.Error(t, err, "host:2: labels[labels]", "nested", "host:3: labels[os]")
}

func fuzzDecoder(f *testing.F, decode func(string, []byte) (nodemeta.Source, error)) {
	f.Helper()
	for _, text := range sameAsClean {
		f.Add([]byte(text))
	}
	for _, tc := range faults {
		f.Add([]byte(tc.text[:min(len(tc.text), 200)]))
	}
	f.Add([]byte("a: 1.20\nb:\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		source, err := decode("fuzz", data)
		if err != nil {
			for _, err := range nodemeta.Errors(err) {
				if !strings.HasPrefix(err.Error(), "fuzz:") {
					t.Errorf("the error does not name its source: %v", err)
				}
			}
			return
		}
		m, err := nodemeta.Merge(source)
		check.NoError(t, err)
		text, err := m.MarshalJSON()
		check.NoError(t, err)
		check.Equal(t, check.Merged(t, string(text)).Spec(), m.Spec())
	})
}

func FuzzDecode(f *testing.F) { fuzzDecoder(f, nodemeta.Decode) }

func FuzzDecodeLabels(f *testing.F) { fuzzDecoder(f, nodemeta.DecodeLabels) }
