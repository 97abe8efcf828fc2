package document

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

func readTemplate(t testing.TB, file string) *File {
	t.Helper()
	f, err := Read(text.File("f", file), Kubernetes|Templated)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// Each file in testdata gets the same two taints, and must become the .out file beside it.
func TestFiles(t *testing.T) {
	for name, path := range map[string]string{
		"nodeadm-flow-templated.yaml":     "spec.kubelet.config.registerWithTaints",
		"nodeadm-json-templated.json.tpl": "spec.kubelet.config.registerWithTaints",
		"kubeadm-flow-templated.yaml":     "nodeRegistration.taints",
		"kubeadm-commented-list.yaml":     "nodeRegistration.taints",
		"kubelet-config.json":             "registerWithTaints",
		"kubelet-config-tabs.json":        "registerWithTaints",
		"kubelet-config-helm.yaml":        "registerWithTaints",
	} {
		t.Run(name, func(t *testing.T) {
			before, err := os.ReadFile("testdata/" + name)
			if err != nil {
				t.Fatal(err)
			}
			e := readTemplate(t, string(before)).Edit()
			e.Set(nil, Taints([]corev1.Taint{{Key: "agent", Effect: "NoExecute"}, {Key: "gpu", Value: "true", Effect: "NoSchedule"}}), strings.Split(path, ".")...)
			got, err := e.Bytes()
			want, readErr := os.ReadFile("testdata/" + name + ".out")
			if err != nil || readErr != nil || string(got) != string(want) {
				t.Errorf("got %v, %v\n%s\nwant\n%s", err, readErr, got, want)
			}
		})
	}
}

func list(items ...string) *yaml.Node {
	n := Sequence()
	for _, item := range items {
		n.Content = append(n.Content, String(item))
	}
	return n
}

func literal(s string) *yaml.Node {
	n := String(s)
	n.Style = yaml.LiteralStyle
	return n
}

var longKey = strings.Repeat("k", longestSimpleKey+1)

var splices = []struct {
	name, before, path string
	value              *yaml.Node
	after              string
}{
	{"an empty file", "", "k", String("v"), "k: v\n"},
	{"only a marker", "---\n", "k", String("v"), "---\nk: v\n"},
	{"two empty documents", "---\n# c\n---\n", "k", String("v"), "---\n# c\nk: v\n---\n"},
	{"a null document", "--- null # c\n", "k", String("v"), "---\n# c\nk: v\n"},
	{"an empty mapping", "# c\n{}\n", "k", String("v"), "# c\nk: v\n"},
	{"the only key", "k: 1\n", "k", nil, "{}\n"},
	{"the only key, above a comment", "k: 1\n# c\n", "k", nil, "---\n{}\n# c\n"},
	{"the only key of JSON", "{\n  \"k\": 1\n}\n", "k", nil, "{}\n"},
	{"an empty list with a comment", "k: [] # c\n", "k", list("a"), "k: # c\n  - a\n"},
	{"a list is emptied", "k: # c\n- a\nb: 1\n", "k", list(), "k: [] # c\nb: 1\n"},
	{"a comment stays on its line", "'k':   a  # c\n", "k", String("v"), "'k':   v  # c\n"},
	{"carriage returns", "a: 1\rk: 1\r", "k", list("v"), "a: 1\rk:\r  - v\r"},
	{"a line separator", "a: \"b\u2028 c\"\nk: 1\n", "k", String("v"), "a: \"b\u2028 c\"\nk: v\n"},
	{"a directive", "%YAML 1.1\n---\na: 1\n", "k", String("v"), "%YAML 1.1\n---\na: 1\nk: v\n"},
	{"an explicit key", "? a\n: 1\n? k\n: 2\n", "a", nil, "? k\n: 2\n"},
	{"a key with no colon", "? k\na: 1\n", "k", String("v"), "? k\n: v\na: 1\n"},
	{"a key with no colon in brackets", "a: {k, b}\n", "a.k", String("v"), "a: {k: v, b}\n"},
	{"a pair with no braces", "a: [k: 1]\n", "a.0.b", String("v"), "a: [{k: 1, b: v}]\n"},
	{"a long key", "a: 1\n", longKey, String("v"), "a: 1\n? " + longKey + "\n: v\n"},
	{"commas in front", "a: [x\n  , b\n  , c\n  ]\n", "a.2", nil, "a: [x\n  , b\n  \n  ]\n"},
	{"text stays text", "k: []\n", "k", list("yes", "1e3", "0123", "null", "N"), "k:\n  - \"yes\"\n  - \"1e3\"\n  - \"0123\"\n  - \"null\"\n  - \"N\"\n"},

	{"items move with their comments", "k:\n# of b\n- b # 2\n# of a\n- a # 1\n", "k", list("a", "b"), "k:\n# of a\n- a # 1\n# of b\n- b # 2\n"},
	{"so they do in brackets", "k: [\n  # of b\n  b, # 2\n  a # 1\n]\n", "k", list("a", "b"), "k: [\n  a, # 1\n  # of b\n  b # 2\n]\n"},
	{"a new first item", "k:\n  # of b\n  - 'b'\n", "k", list("a", "b"), "k:\n  - 'a'\n  # of b\n  - 'b'\n"},
	{"an item gets a new value", "k:\n- a=1 # of a\n- b=1 # of b\n", "k", list("b=2"), "k:\n# of a\n- b=2 # of b\n"},
	{"the order of keys is no change", "k: {b: c, a: d}\n", "k", Mapping("a", "d", "b", "c"), "k: {b: c, a: d}\n"},
	{"a new first key of an item", "k:\n- b: c\n", "k.0", Mapping("a", "d", "b", "c"), "k:\n- a: d\n  b: c\n"},

	{"new text in a block scalar", "k: | # c\n     a\n     b\nz: 1\n", "k", literal("a\nc\n"), "k: | # c\n     a\n     c\nz: 1\n"},
	{"after text with no line break", "a: |\n  text", "k", String("v"), "a: |-\n  text\nk: v"},
	{"text needs its line break", "a: 1", "k", literal("text\n"), "a: 1\nk: |\n  text\n"},
	{"also when it comes to be last", "a: |\n  text\nk: 1", "k", nil, "a: |\n  text\n"},
	{"text gains no blank line", "a: |+\n  text\nk: 1\n\nb: 1\n", "k", nil, "a: |+\n  text\nb: 1\n"},
	{"text takes in no comment", "k: 1\n   # c\n", "k", literal("text\n"), "k: \"text\\n\"\n   # c\n"},

	{"an anchor that nothing uses", "a: &x\n  b: 1\n", "a.k", String("v"), "a: &x\n  b: 1\n  k: v\n"},
	{"an anchor like a marker", "a: &__X__ 1\nb: *__X__\n", "k", String("v"), "a: &__X__ 1\nb: *__X__\nk: v\n"},
	{"through an alias", "x: &x\n  b: 1\na: *x\n", "a.k", String("v"), "x: &x\n  b: 1\na:\n  b: 1\n  k: v\n"},
	{"through a merge key", "x: &x {a: {b: ${B}}}\nc:\n  <<: *x\n", "c.a.k", String("v"), "x: &x {a: {b: ${B}}}\nc:\n  <<: *x\n  a: {b: ${B}, k: v}\n"},

	{"a placeholder keeps its quotes", `k: "a={{ x[\"y\"] }}"`, "k", String(`a={{ x[\"y\"] }},b=c`), `k: "a={{ x[\"y\"] }},b=c"`},
	{"a new one is not escaped", `k: "a=${A}"`, "k", String(`a=${A},b={{ x["y"] }}`), `k: 'a=${A},b={{ x["y"] }}'`},
	{"nor in brackets", "a: {b: 1}", "a.k", String("a=${f('x')}"), `a: {b: 1, k: "a=${f('x')}"}`},
	{"nor in a template of JSON", `{"a": ${A}}`, "k", String(`${f("x")}`), `{"a": ${A}, "k": "${f("x")}"}`},
	{"but in valid JSON", `{"a": "${f(\"x\")}"}`, "k", String(`${f("x")}`), `{"a": "${f(\"x\")}", "k": "${f(\"x\")}"}`},
	{"a marker of ytt", "a: #@ data.values.a\n", "k", String("v"), "a: #@ data.values.a\nk: v\n"},
	{"after a condition", "a:\n  b: 1\n%{ if x }\n  c: 1\n%{ endif }\n", "a.k", String("v"), "a:\n  b: 1\n%{ if x }\n  c: 1\n%{ endif }\n  k: v\n"},
	{"before a loop", "k:\n{% for x in y %}\n- b\n{% endfor %}\n", "k", list("a", "b"), "k:\n- a\n{% for x in y %}\n- b\n{% endfor %}\n"},
	{"in place of an item with a condition", "k:\n{{ if x }}\n- a\n{{ end }}\n", "k", list("b"), "k:\n- b\n{{ if x }}\n{{ end }}\n"},
	{"in a file's condition", "{{ if x }}\na: 1\n{{ else }}\n{{ end }}\n", "k", String("v"), "{{ if x }}\na: 1\nk: v\n{{ else }}\n{{ end }}\n"},
}

func TestSplices(t *testing.T) {
	for _, tc := range splices {
		t.Run(tc.name, func(t *testing.T) {
			e := readTemplate(t, tc.before).Edit()
			e.Set(nil, tc.value, strings.Split(tc.path, ".")...)
			got, err := e.Write()
			if err != nil {
				t.Fatal(err)
			}
			if string(got.Bytes()) != tc.after {
				t.Errorf("got %q\nwant %q", got.Bytes(), tc.after)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for _, tc := range []struct {
		before, path string
		value        *yaml.Node
		says         string
	}{
		{"b: 1\na: &x\n  c: 1\nd: *x\n", "a.k", String("v"), "f:2: a.k cannot be rewritten without changing other fields, which repeat it through the anchor &x"},
		{"k: [&x 1]\nd: *x\n", "k", nil, "f:1: k cannot be rewritten without changing other fields, which repeat it through the anchor &x"},
		{"x: &x {k: 1}\nk: 2\n<<: *x\n", "k", String("v"), "f:2: a merge key (<<) would undo the change to k"},
		{"k:\n${LIST}\n", "k", list("a"), "f:2: this line of placeholders"},
		{"k:\n- a\n${MORE}\n- b\n", "k", nil, "f:3: this line of placeholders"},
		{"k:\n- b\n${MORE}\n- a\n", "k", list("a", "b"), "f:3: this line of placeholders"},
		{"{\"k\":\n  ${K}\n}", "k", String("v"), "f:2: this line of placeholders"},
		{"{\n{{ if x }}\n\"a\": 1,\n{{ end }}\n\"k\": 1}", "k", nil, "f:4: this line of placeholders"},
		{"${ALL}\n", "k", String("v"), "f:1: this line of placeholders"},
		{"a:\n{{ if x }}\n  b: 1\nc: 1\n{{ end }}\n", "a.k", String("v"), "f:3: a new entry beside this one would fall under"},
		{"{\"a\": 1,\n{{ if x }}\n\"b\": 1\n{{ end }}\n}", "k", String("v"), "f:3: a new entry beside this one would fall under"},
		{"k: a {{ if x }}\nb: 1 {{ end }}\n", "k", nil, "f:1: a template's condition or loop starts or ends"},
		{"k: ['$(', '${A}']\n", "k.2", String("a)"), "f:1: k.2 cannot be rewritten"},
		{"a:\n" + strings.Repeat(" ", maxIndent+1) + "b: 1\n", "a.k", String("v"), "f:2: this line is indented by more than the limit"},
		{"a: 1\n", "k", String("\xff"), "f:1: a new value is not valid UTF-8"},
	} {
		e := readTemplate(t, tc.before).Edit()
		e.Set(nil, tc.value, strings.Split(tc.path, ".")...)
		out, err := e.Bytes()
		var refusal finding.Finding
		if !errors.As(err, &refusal) || refusal.Code != finding.Uneditable || refusal.Remedy == "" || !strings.HasPrefix(err.Error(), tc.says) {
			t.Errorf("%q: got %q, %v\nwant %s", tc.before, out, err, tc.says)
		}
	}
}

func TestWriteReturnsTheParsedFile(t *testing.T) {
	f := readTemplate(t, utf16("a: ${A}\n${MORE}\n"))
	e := f.Edit()
	if same, err := e.Write(); same != f || err != nil {
		t.Errorf("with no change, got another file: %v", err)
	}
	e.Set(nil, String("v"), "k")
	got, err := e.Write()
	if err != nil {
		t.Fatal(err)
	}
	place := got.Place(Get(got.Roots[0], "k"))
	if place.String() != "f:3" || len(got.Holes) != 1 || string(got.Bytes()) != utf16("a: ${A}\n${MORE}\nk: v\n") {
		t.Errorf("got %q with k at %s and the holes %v", got.Bytes(), place, got.Holes)
	}
}

func TestNoDocumentIsDeleted(t *testing.T) {
	e := readTemplate(t, "a: 1\n").Edit()
	e.Set(nil, nil)
	if got, err := e.Bytes(); err == nil || !strings.Contains(err.Error(), "a whole document") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestABrokenLaterDocumentStays(t *testing.T) {
	f, _ := Read(text.Plain("a: {b: 1}\n---\nc: d: e\n"), Standard)
	e := f.Edit()
	e.Set(nil, String("v"), "a", "k")
	if got, err := e.Bytes(); err != nil || string(got) != "a: {b: 1, k: v}\n---\nc: d: e\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestABarePlaceholderThatMovesStaysBare(t *testing.T) {
	for before, want := range map[string]string{
		`{"a": ${A}}`:    `{"a": ${A}, "k": ${A}}`,
		"---\n{a: ${A}}": "---\n{a: ${A}, k: ${A}}",
		"a: {{ a }}\n":   "a: {{ a }}\nk: {{ a }}\n",
	} {
		f := readTemplate(t, before)
		e := f.Edit()
		e.Set(nil, Get(f.Roots[0], "a"), "k")
		if got, err := e.Bytes(); err != nil || string(got) != want {
			t.Errorf("got %q, %v\nwant %q", got, err, want)
		}
	}
}

// BenchmarkWrite reads a file, changes each of its entries and reads the result back. The
// time for an entry must not grow with their number.
func BenchmarkWrite(b *testing.B) {
	for _, shape := range []struct{ name, start, entry, end string }{
		{"block", "", "k%d:\n  a: b # c\n", ""},
		{"templated", "", "k%d:\n  a: ${b}\n", ""},
		{"flow", "--- {", "k%d: {a: b}, ", "}\n"},
		{"JSON", "{", `"k%d":{"a":"b"},`, `"z":{}}`},
		{"documents", "", "---\nk%d:\n  a: b\n", ""},
	} {
		for _, count := range []int{1000, 16000} {
			file := []byte(shape.start)
			for i := range count {
				file = fmt.Appendf(file, shape.entry, i)
			}
			file = append(file, shape.end...)
			b.Run(fmt.Sprint(shape.name, "/", count), func(b *testing.B) {
				for b.Loop() {
					f := readTemplate(b, string(file))
					e := f.Edit()
					for _, root := range f.Roots {
						for _, pair := range Pairs(root) {
							e.Set(pair.Value, String("v"), "k")
						}
					}
					if _, err := e.Write(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/entry")
			})
		}
	}
}
