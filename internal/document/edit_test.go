package document

import (
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/text"
)

// set makes one change to the first document of a file.
func set(file string, value *yaml.Node, path ...string) (string, error) {
	f, err := Read(text.File("f", file), Kubernetes)
	if err != nil {
		return "", err
	}
	e := f.Edit()
	e.Set(nil, value, path...)
	out, err := e.Bytes()
	return string(out), err
}

// utf16 saves ASCII as Windows does.
func utf16(s string) string { return "\xff\xfe" + strings.Join(strings.Split(s, ""), "\x00") + "\x00" }

var edits = []struct {
	name, before, path string
	value              *yaml.Node
	after              string
}{
	{"append", "a:   1\n\n# end\n", "k", String("v"), "a:   1\nk: v\n\n# end\n"},
	{"append with no last newline", "a: 1", "k", String("v"), "a: 1\nk: v"},
	{"replace", "# top\nk: old\n\n# of b\nb:\n- 1\n", "k", String("v"), "# top\nk: v\n\n# of b\nb:\n- 1\n"},
	{"keep inner comments", "k: # one\n# two\n- 'a # b' # three\n  # four\nb: 1\n", "k", String("v"), "k: v # one\n# two\n# three\n  # four\nb: 1\n"},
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
	{"placeholder with a quote", "a: 1\n", "k", String("a={{ x['y'] }}"), "a: 1\nk: |-\n  a={{ x['y'] }}\n"},
	{"placeholder alone, with a quote", "a: 1\n", "k", String("{{ x['y'] }}"), "a: 1\nk: \"{{ x['y'] }}\"\n"},
	{"a command with quotes", "a: 1\n", "k", String(`$(id "x")`), "a: 1\nk: '$(id \"x\")'\n"},
	{"comments only", "# c\n", "k", String("1.20"), "# c\nk: \"1.20\"\n"},
	{"a byte order mark", bom + "k: 1\na: 1\n", "k", String("v"), bom + "k: v\na: 1\n"},
	{"UTF-16", utf16("a:   1\r\n\r\nk: 1\r\n"), "k", String("v"), utf16("a:   1\r\n\r\nk: v\r\n")},
	{"CRLF with a key twice", "k: 1\r\nk: 2\r\n", "k", String("v"), "k: v\r\n"},
	{"JSON with CRLF", "{\r\n\t\"a\": [1, 2]\r\n}", "k", String("v"), "{\r\n\t\"a\": [1, 2],\r\n\t\"k\": \"v\"\r\n}"},
	{"JSON in UTF-16", utf16("{\n    \"a\": [1],\n    \"k\": 2\n}"), "k", nil, utf16("{\n    \"a\": [1]\n}")},
	{"JSON on one line with CRLF", "{}\r\n", "k", String("v"), "{\r\n  \"k\": \"v\"\r\n}\r\n"},
	{"a marker, then JSON", "---\n{\n  \"a\": 1\n}\n", "k", String("v"), "---\n{\n  \"a\": 1,\n  \"k\": \"v\"\n}\n"},
	{"a marker, then JSON on one line", "--- {\"a\": 1}\n", "k", String("v"), "--- {\"a\": 1, \"k\": \"v\"}\n"},
	{"KYAML", "---\n{\n  a: {\n    b: [{\n      c: 1,\n    }],\n  },\n}\n", "a.k", Sequence(Mapping("c", "d")), "---\n{\n  a: {\n    b: [{\n      c: 1,\n    }],\n    k: [{c: d}],\n  },\n}\n"},
	{"in an item", "a:\n- b:   1\n- k: 1\n  c:   2\n", "a.1.k", String("v"), "a:\n- b:   1\n- k: v\n  c:   2\n"},
	{"the first key of an item", "a:\n- b:   1\n- k: 1\n  c: 2\n", "a.1.k", nil, "a:\n- b:   1\n- c: 2\n"},
	{"an item", "a:\n    -   x\n    - |\n      old\nb:   1\n", "a.1", String("v"), "a:\n    -   x\n    - v\nb:   1\n"},
	{"a new item", "a:\n-   x\n# of b\nb: 1\n", "a.1", String("v"), "a:\n-   x\n- v\n# of b\nb: 1\n"},
	{"a key for a list", "a: [1]\n", "a.k", String("v"), "a:\n  k: v\n"},
	{"JSON", `{"z":1.50,"a":[null,true,"<\/"]}`, "k", Mapping("a", "1"), `{"z":1.50,"a":[null,true,"<\/"],"k":{"a":"1"}}`},
	{"beside a mapping as a key", "{k: 1, name: {{ host }}}", "k", nil, "{name: {{ host }}}"},
}

func TestSet(t *testing.T) {
	for _, tc := range edits {
		t.Run(tc.name, func(t *testing.T) {
			got, err := set(tc.before, tc.value, strings.Split(tc.path, ".")...)
			if err != nil || got != tc.after {
				t.Errorf("got %q, %v\nwant %q", got, err, tc.after)
			}
		})
	}
}

func TestSetRefusesToChangeOtherFields(t *testing.T) {
	for _, before := range []string{
		"k: &shared [1]\nother: *shared\n",
		"x: &x {k: 1}\n<<: *x\nk: 2\n",
		"a: [",
	} {
		if got, err := set(before, nil, "k"); err == nil {
			t.Errorf("%q became %q", before, got)
		}
	}
}

func TestSetNamesTheLimitThatItMeets(t *testing.T) {
	for _, tc := range []struct{ name, before, says string }{
		{"full YAML", "a: " + strings.Repeat("x", MaxSize-4) + "\n", "4 MiB"},
		{"full JSON", `{"a":"` + strings.Repeat("x", MaxSize-8) + `"}`, "4 MiB"},
		{"the most nodes", strings.Repeat("a: 1\n", maxConfigNodes/2), "262144 keys and values"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			_, err := set(tc.before, String("v"), "k")
			if err == nil || !strings.Contains(err.Error(), "the result of writing k") || !strings.Contains(err.Error(), tc.says) {
				t.Errorf("got %v, want the limit of %s", err, tc.says)
			}
		})
	}
}

func TestManyChangesAtOnce(t *testing.T) {
	f, err := Read(text.File("f", "a:   1\n\n# of b\nb: 2\n---\nitems:\n- {x: 1}\n- c: [${A}]\n  ${MORE}\n"), Templated)
	if err != nil {
		t.Fatal(err)
	}
	e := f.Edit()
	e.Set(f.Roots[0], nil, "b")
	e.Set(f.Roots[0], Mapping("m", "1"), "k")
	e.Set(f.Roots[0], String("v"), "k", "o")
	e.Set(Items(Get(f.Roots[1], "items"))[1], String("${B}"), "d")
	got, err := e.Bytes()
	if want := "a:   1\nk:\n  m: \"1\"\n  o: v\n\n# of b\n---\nitems:\n- {x: 1}\n- c: [${A}]\n  ${MORE}\n  d: \"${B}\"\n"; err != nil || string(got) != want {
		t.Errorf("got %q, %v\nwant %q", got, err, want)
	}

	e.Set(f.Roots[1], nil, "items", "1", "c")
	got, err = e.Bytes()
	if want := "- {x: 1}\n- d: \"${B}\"\n  ${MORE}\n"; err != nil || !strings.HasSuffix(string(got), want) {
		t.Errorf("got %q, %v\nwant it to end in %q", got, err, want)
	}

	e.Set(f.Roots[1], nil, "items", "1")
	if got, err := e.Bytes(); err == nil {
		t.Errorf("a line of placeholders was dropped: %s", got)
	}
}

func TestAPlaceholderAfterTheLastField(t *testing.T) {
	f, _ := Read(text.Plain("a:\n  k: 1\n${MORE}\n"), Templated)
	e := f.Edit()
	e.Set(nil, String("v"), "a", "k")
	if got, err := e.Bytes(); err != nil || string(got) != "a:\n  k: v\n${MORE}\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCommentsOfDeletedFieldsStay(t *testing.T) {
	f, _ := Read(text.Plain("a: 1\nb: 1 # of b\nc: 1\nk: 1\nk: 2\n"), Standard)
	e := f.Edit()
	e.Set(nil, nil, "b")
	e.Set(nil, nil, "k")
	if got, err := e.Bytes(); err != nil || string(got) != "a: 1\n# of b\nc: 1\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

// FuzzSet edits any text. An edit may be refused, but Bytes and Write must agree.
func FuzzSet(f *testing.F) {
	for _, tc := range edits {
		f.Add(tc.before, "v")
	}
	for _, tc := range splices {
		f.Add(tc.before, "a=${A},b")
	}
	f.Fuzz(func(t *testing.T, file, value string) {
		for _, dialect := range []Dialect{Kubernetes, Kubernetes | Templated} {
			for _, path := range [][]string{{"k"}, {"a"}, {"a", "k"}, {"a", "0"}, {"a", "1", "k"}} {
				for _, n := range []*yaml.Node{nil, String(value), Sequence(String("x"), Mapping("k", value))} {
					checkSet(t, file, dialect, n, path)
				}
			}
		}
	})
}

func checkSet(t *testing.T, file string, dialect Dialect, value *yaml.Node, path []string) {
	before, _ := Read(text.Plain(file), dialect)
	if before == nil {
		return
	}
	e := before.Edit()
	e.Set(nil, value, path...)
	written, err := e.Write()
	out, quickErr := e.Bytes()
	if (err == nil) != (quickErr == nil) || err == nil && string(out) != string(written.Bytes()) {
		t.Fatalf("%v in %q: Bytes gives %q, %v, and Write %v", path, file, out, quickErr, err)
	}
	if err != nil || written == before {
		return
	}
	after, err := Read(text.Plain(string(out)), dialect)
	if after == nil || (err != nil) != written.broken || !slices.EqualFunc(after.Roots, e.Roots(), equal) {
		t.Fatalf("%v in %q: %q has other changes: %v", path, file, out, err)
	}
	if strings.ContainsAny(strings.Join(path, ""), "01") {
		return
	}
	if got := Get(after.Roots[0], path...); !equal(got, value) {
		t.Fatalf("%v in %q: %q does not hold the value", path, file, out)
	}
	e = after.Edit()
	e.Set(nil, value, path...)
	if again, err := e.Bytes(); err != nil || string(again) != string(out) {
		t.Errorf("a second edit turned %q into %q: %v", out, again, err)
	}
}
