package document

import (
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/text"
)

// FuzzShortcuts holds Get equal to a search of Pairs, and mayHoldMore to a count.
func FuzzShortcuts(f *testing.F) {
	f.Add("a: 1\nb: {c: 2, c: 3}\na: 4\n")
	f.Add("base: &base {a: 1, b: 2}\nown: {a: 3, <<: *base, b: 4}\n")
	f.Add("key: &key a\nown: {*key : 1, <<: text, <<: [{a: 2}, {b: 3}]}\n")
	f.Add("{?:,")
	f.Fuzz(func(t *testing.T, content string) {
		if most := mostNodes(content); mayHoldMore(content, most) || most > 0 && !mayHoldMore(content, most-1) {
			t.Errorf("mayHoldMore disagrees with a count of %d", most)
		}
		for _, dialect := range []Dialect{Standard, Kubernetes} {
			file, err := Read(text.Plain(content), dialect)
			if err != nil {
				continue
			}
			for _, root := range file.Roots {
				checkGet(t, root)
			}
		}
	})
}

func checkGet(t *testing.T, n *yaml.Node) {
	last := map[string]*yaml.Node{"absent": nil}
	for _, p := range Pairs(n) {
		last[p.Key.Value] = p.Value
	}
	for key, want := range last {
		if got := Get(n, key); got != want {
			t.Errorf("line %d, key %q: got %v, want %v", n.Line, key, got, want)
		}
	}
	for _, child := range n.Content {
		checkGet(t, child)
	}
}
