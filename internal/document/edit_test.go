package document

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

var edits = []struct {
	name, before, path string
	value              *yaml.Node
	after              string
}{
	{"append", "a:   1\n\n# end\n", "k", String("v"), "a:   1\nk: v\n\n# end\n"},
	{"append with no last newline", "a: 1", "k", String("v"), "a: 1\nk: v\n"},
	{"replace", "# top\nk: old\n\n# of b\nb:\n- 1\n", "k", String("v"), "# top\nk: v\n\n# of b\nb:\n- 1\n"},
	{"keep inner comments", "k: # one\n# two\n- 'a # b' # three\n  # four\nb: 1\n", "k", String("v"), "# one\n# two\n# three\n# four\nk: v\nb: 1\n"},
	{"delete", "a: 1\nk:\n  - x\nb: 2\n", "k", nil, "a: 1\nb: 2\n"},
	{"delete what is absent", "a:  1", "x.k", nil, "a:  1"},
	{"delete from nothing", "# c\n", "k", nil, "# c\n"},
	{"no change", "k:   'v'", "k", String("v"), "k:   'v'"},
	{"quote a boolean", "k: yes\n", "k", String("yes"), "k: \"yes\"\n"},
	{"nested", "a:\n    b: 1\n    # c\nd: 2\n", "a.k", String("v"), "a:\n    b: 1\n    k: v\n    # c\nd: 2\n"},
	{"new parents", "a:\nd: 2\n", "a.b.k", String("v"), "a:\n  b:\n    k: v\nd: 2\n"},
	{"last of its parent", "a:\n  k: 1\nd: 2\n", "a.k", nil, "a: {}\nd: 2\n"},
	{"flow parent", "a: {b: 1}\nd:   2\n", "a.k", String("v"), "a: {b: 1, k: v}\nd:   2\n"},
	{"flow root", "# c\n{a: 1}\n", "k", String("v"), "# c\n{a: 1, k: v}\n"},
	{"key twice", "k: 1\na: 1\nk: v\n", "k", String("v"), "k: v\na: 1\n"},
	{"CRLF", "a: 1\r\n", "k", Sequence(String("v")), "a: 1\r\nk:\r\n  - v\r\n"},
	{"later documents", "---\na: 1\n...\n---\nb:   2\n", "k", String("v"), "---\na: 1\nk: v\n...\n---\nb:   2\n"},
	{"after a block scalar", "a: |\n  text\n  # not a comment\n", "k", String("v"), "a: |\n  text\n  # not a comment\nk: v\n"},
	{"over a merge key", "x: &x {k: 1}\n<<: *x\n", "k", String("v"), "x: &x {k: 1}\n<<: *x\nk: v\n"},
	{"placeholders", "a: {{ name }}\n", "k", String(`{{ x["y"] }}`), "a: {{ name }}\nk: '{{ x[\"y\"] }}'\n"},
	{"placeholder with a quote", "a: 1\n", "k", String("{{ x['y'] }}"), "a: 1\nk: |-\n  {{ x['y'] }}\n"},
	{"comments only", "# c\n", "k", String("1.20"), "# c\nk: \"1.20\"\n"},
	{"JSON", `{"z":1.50,"a":[null,true,"<\/"]}`, "k", Mapping("a", "1"), "{\n  \"z\": 1.50,\n  \"a\": [\n    null,\n    true,\n    \"</\"\n  ],\n  \"k\": {\n    \"a\": \"1\"\n  }\n}\n"},
}

func TestSet(t *testing.T) {
	for _, tc := range edits {
		t.Run(tc.name, func(t *testing.T) {
			got, err := Set([]byte(tc.before), 0, strings.Split(tc.path, "."), tc.value)
			if err != nil || string(got) != tc.after {
				t.Errorf("got %q, %v\nwant %q", got, err, tc.after)
			}
		})
	}
}

func TestSetRefusesToChangeOtherFields(t *testing.T) {
	for _, before := range []string{
		"k: &shared [1]\nother: *shared\n",
		"x: &x {k: 1}\n<<: *x\nk: 2\n",
		"{k: 1, name: {{ host }}}",
		"a: [",
	} {
		if got, err := Set([]byte(before), 0, []string{"k"}, nil); err == nil {
			t.Errorf("%q became %q", before, got)
		}
	}
}

func TestSetNamesTheLimitThatItMeets(t *testing.T) {
	for _, tc := range []struct{ name, before, says string }{
		{"full YAML", "a: " + strings.Repeat("x", MaxSize-4) + "\n", "4 MiB"},
		{"full JSON", `{"a":"` + strings.Repeat("x", MaxSize-8) + `"}`, "4 MiB"},
		{"the most nodes", strings.Repeat("a: 1\n", maxConfigNodes/2), "262144 keys and values"},
		{"long flow YAML", "{a: [" + strings.Repeat("x,", maxWritten) + "]}", "100000 keys and values"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			_, err := Set([]byte(tc.before), 0, []string{"k"}, String("v"))
			if err == nil || !strings.Contains(err.Error(), "the result of writing k") || !strings.Contains(err.Error(), tc.says) {
				t.Errorf("got %v, want the limit of %s", err, tc.says)
			}
		})
	}
}

func FuzzSet(f *testing.F) {
	for _, tc := range edits {
		f.Add([]byte(tc.before), "v")
	}
	f.Fuzz(func(t *testing.T, data []byte, text string) {
		for _, path := range [][]string{{"k"}, {"a", "k"}} {
			out, err := Set(data, 0, path, String(text))
			if err != nil {
				continue
			}
			roots, err := Parse(out)
			if err != nil || len(roots) == 0 || Get(roots[0], path...).Value != text || !IsString(Get(roots[0], path...)) {
				t.Fatalf("%q does not hold %q: %v", out, text, err)
			}
			if again, err := Set(out, 0, path, String(text)); err != nil || string(again) != string(out) {
				t.Errorf("a second Set turned %q into %q: %v", out, again, err)
			}
		}
	})
}
