package document

import (
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// mutator makes random changes both to a file and to the Go values of the filled-in file,
// which the YAML library has decoded with no help from this package.
type mutator struct {
	*generator
	editor *Editor
	// touched has the lines that may change, and newKeys the paths of added keys.
	touched map[int]bool
	newKeys [][]string
	// dropsLines says that a collection was replaced, removed or given whole.
	dropsLines bool
}

// fresh returns a new node and its value.
func (m *mutator) fresh(depth int) (*yaml.Node, any) {
	switch choice := m.IntN(8); {
	case choice == 0 && depth < 2:
		n, values := Sequence(), []any{}
		for range m.IntN(3) {
			item, value := m.fresh(depth + 1)
			n.Content, values = append(n.Content, item), append(values, value)
		}
		return n, values
	case choice == 1 && depth < 2:
		n, values := Mapping(), map[string]any{}
		for range m.IntN(3) {
			key := m.name("n")
			item, value := m.fresh(depth + 1)
			n.Content, values[key] = append(n.Content, String(key), item), value
		}
		return n, values
	case choice == 2 && m.templated && !m.editor.file.JSON:
		s := "a=b," + m.placeholder()
		return String(s), m.fill(s, true)
	case choice == 3:
		s := m.pick("yes", "1e3", "0123", "null", "", "a: b", "a #b", "it's", `"\`, "a\nb", "a\n\n b\n", " a\nb\n", "a\n\n", "é\u0085", "a,b", "- a")
		return String(s), s
	}
	s := m.name(m.pick("n", "--flag=", "example.com/"))
	return String(s), s
}

func (m *mutator) touch(n *yaml.Node) {
	m.touched[n.Line] = true
	m.dropsLines = m.dropsLines || len(n.Content) > 0
	for _, child := range n.Content {
		m.touch(child)
	}
}

// touchCollection marks the lines that may change when entries come or go: those with
// brackets, and those to and from which a dash may move.
func (m *mutator) touchCollection(n *yaml.Node, isItem bool) {
	if !isFlow(n) && !isItem {
		return
	}
	m.touched[n.Line] = true
	for _, child := range n.Content {
		m.touched[child.Line] = true
	}
}

// anew returns a copy of a tree that is built as a caller would build it.
func anew(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.ScalarNode {
		if n.Tag == stringTag && !placeholder.In(n.Value) {
			return String(n.Value)
		}
		return n
	}
	out := &yaml.Node{Kind: n.Kind}
	for _, child := range n.Content {
		out.Content = append(out.Content, anew(child))
	}
	return out
}

// giveWhole sets a list to a new one, in which items may be missing, new or moved.
func (m *mutator) giveWhole(n *yaml.Node, old []any, isItem bool) []any {
	m.touchCollection(n, isItem)
	m.dropsLines = true
	list, values := Sequence(), []any{}
	order := m.Perm(len(old))
	if !m.oneIn(4) {
		slices.Sort(order)
	}
	for _, i := range order {
		if m.oneIn(4) {
			item, value := m.fresh(0)
			list.Content, values = append(list.Content, item), append(values, value)
		}
		// Of two equal items either may stay, and a block scalar that moves is written anew.
		item := n.Content[i]
		gone := m.oneIn(4)
		if gone || lastLeaf(item).Style&blockScalar != 0 || entries(item) == 0 && !strings.Contains(item.Value, "w") {
			m.touch(item)
		}
		if !gone {
			list.Content, values = append(list.Content, anew(item)), append(values, old[i])
		}
	}
	m.editor.Set(n, list)
	return values
}

// mutate changes some of what is below n, and returns the value that it should then have.
func (m *mutator) mutate(n, key *yaml.Node, value any, path []string) any {
	isItem := key == nil && len(path) > 1
	if old, isList := value.([]any); isList && len(old) > 0 && m.oneIn(4) {
		if key != nil {
			m.touched[key.Line] = true
		}
		return m.giveWhole(n, old, isItem)
	}
	mapping, list, left := map[string]any{}, []any{}, 0
	put := func(name string, value any) {
		mapping[name], list = value, append(list, value)
		left++
	}
	for i := range entries(n) {
		childKey, child := entry(n, i)
		name := step(n, i)
		var old any
		if childKey != nil {
			old = value.(map[string]any)[name]
		} else {
			old = value.([]any)[i]
		}
		choice := m.IntN(12)
		if choice < 2 {
			m.touch(child)
			m.touchCollection(n, isItem)
			if childKey != nil {
				m.touch(childKey)
			}
		}
		switch {
		case choice == 0:
			m.editor.Set(n, nil, name)
		case choice == 1:
			node, value := m.fresh(0)
			m.editor.Set(n, node, name)
			put(name, value)
		case child.Kind != yaml.ScalarNode:
			put(name, m.mutate(child, childKey, old, append(slices.Clone(path), name)))
		default:
			put(name, old)
		}
	}
	if (left == 0 || entries(n) == 0) && key != nil {
		m.touched[key.Line], m.dropsLines = true, true
	}
	m.dropsLines = m.dropsLines || left == 0
	for i := entries(n); m.oneIn(4); i++ {
		name := strconv.Itoa(i)
		if IsMapping(n) {
			name = m.name("n")
			m.newKeys = append(m.newKeys, append(slices.Clone(path), name))
		}
		node, value := m.fresh(0)
		m.touchCollection(n, isItem)
		m.editor.Set(n, node, name)
		put(name, value)
	}
	if IsMapping(n) {
		return mapping
	}
	return list
}

func decodeAll(t *testing.T, file string) []any {
	t.Helper()
	var documents []any
	decoder := yaml.NewDecoder(strings.NewReader(file))
	for {
		var value any
		switch err := decoder.Decode(&value); {
		case errors.Is(err, io.EOF):
			return documents
		case err != nil:
			t.Fatalf("%v in\n%s", err, file)
		}
		documents = append(documents, value)
	}
}

var note = regexp.MustCompile(`# note\d+e`)

func checkRandomEdit(t *testing.T, seed uint64) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	before := g.file()
	dialect := Kubernetes
	if g.templated {
		dialect |= Templated
	}
	f, err := Read(text.File("f", before), dialect)
	if err != nil {
		t.Fatalf("seed %d: %v in\n%s", seed, err, before)
	}
	m := &mutator{generator: g, editor: f.Edit(), touched: map[int]bool{}}
	want := decodeAll(t, g.fill(before, true))
	for i, root := range f.Roots {
		want[i] = m.mutate(root, nil, want[i], []string{strconv.Itoa(i)})
	}

	written, err := m.editor.Write()
	quick, quickErr := m.editor.Bytes()
	var refusal finding.Finding
	if errors.As(err, &refusal) && quickErr != nil && g.hasHoles && m.dropsLines && f.isHole(f.holeAt(refusal.Place.Line)) {
		return
	}
	if err != nil || quickErr != nil {
		d, _ := m.editor.draft()
		if d != nil {
			t.Logf("the draft is\n%s", d.content)
		}
		t.Fatalf("seed %d: Write gives %v and Bytes %v for\n%s", seed, err, quickErr, before)
	}
	after := string(written.Bytes())
	fail := func(why ...any) {
		t.Helper()
		t.Fatalf("seed %d: %v\n%s\nbecame\n%s", seed, why, before, after)
	}
	if after != string(quick) {
		fail("Bytes gives", string(quick))
	}
	filled := g.fill(after, true)
	if got := decodeAll(t, filled); !reflect.DeepEqual(got, want) {
		fail("got", got, "want", want)
	}
	if g.json && !json.Valid([]byte(strings.TrimPrefix(filled, bom))) {
		fail("it is no longer JSON")
	}
	for _, path := range m.newKeys {
		if key := path[len(path)-1]; !strings.Contains(g.fill(after, false), key) {
			fail(key, "is under a condition")
		}
	}
	for _, comment := range note.FindAllString(before, -1) {
		if strings.Count(after, comment) != 1 {
			fail(comment, "is lost or repeated")
		}
	}
	if strings.HasPrefix(before, bom) != strings.HasPrefix(after, bom) ||
		strings.Contains(before, "\r\n") && strings.Count(after, "\r\n") != strings.Count(after, "\n") {
		fail("the encoding has changed")
	}
	if line, changed := m.changedLine(f, after); changed {
		fail("this line has changed:", line)
	}
}

// holeAt returns the offset of the first word of a line.
func (f *File) holeAt(line int) int {
	rest := f.content.String()[f.lineStart(line):]
	return f.content.Len() - len(strings.TrimLeft(rest, " "))
}

// changedLine finds a line on which a scalar starts, that no change touches, and that is gone.
func (m *mutator) changedLine(f *File, after string) (line string, changed bool) {
	split := func(file string) []string {
		return strings.Split(strings.ReplaceAll(strings.TrimPrefix(file, bom), "\r", ""), "\n")
	}
	old, now := split(f.content.String()), split(after)
	for nodes := slices.Clone(f.Roots); len(nodes) > 0; nodes = append(nodes[1:], nodes[0].Content...) {
		n := nodes[0]
		if n.Kind != yaml.ScalarNode || isEmpty(n) || m.touched[n.Line] {
			continue
		}
		// The comma or bracket of a neighbour may be on the line, and a last block scalar may need another header.
		line := old[n.Line-1]
		if sharesLine(line) || n.Style&blockScalar != 0 {
			continue
		}
		mayGainChomping := f.lacksFinalNewline() && strings.ContainsAny(line, "|>")
		if !slices.Contains(now, line) && !mayGainChomping {
			return line, true
		}
	}
	return "", false
}

// sharesLine reports whether a line closes a bracket that it has not opened, or has several entries.
func sharesLine(line string) bool {
	depth := 0
	for _, r := range line {
		depth += strings.Count("[{", string(r)) - strings.Count("]}", string(r))
		if depth < 0 {
			return true
		}
	}
	return strings.Contains(line, ", ")
}

func TestRandomEdits(t *testing.T) {
	for seed := range uint64(3000) {
		checkRandomEdit(t, seed)
	}
}

// FuzzEdit holds the laws of editing for generated files. The one refusal that it allows
// is of a change that would drop or pass a line of placeholders.
func FuzzEdit(f *testing.F) {
	f.Add(uint64(72642))
	f.Add(uint64(74089))
	f.Fuzz(checkRandomEdit)
}
