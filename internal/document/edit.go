package document

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Set returns data with the field at path, in the index'th document that
// [Parse] finds, set to value. A nil value deletes the field. Data without a
// document gains one.
//
// Block YAML changes only in the lines of that field, and the comments in those
// lines are kept. JSON stays JSON, in its order. The result is read back and
// compared, so Set fails rather than change the meaning of anything else.
func Set(data []byte, index int, path []string, value *yaml.Node) ([]byte, error) {
	roots, err := Parse(data)
	if err != nil {
		return nil, err
	}
	if len(roots) == 0 {
		roots = []*yaml.Node{Mapping()}
	}
	root := roots[index]
	if equal(Get(root, path...), value) && !repeated(root, path) {
		return data, nil
	}
	want := slices.Clone(roots)
	want[index] = with(root, path, value)
	ways := []func() ([]byte, error){
		func() ([]byte, error) { return splice(data, root, want[index], path) },
		func() ([]byte, error) { return rewrite(data, roots, want) },
	}
	if isJSON(data) {
		ways = []func() ([]byte, error){func() ([]byte, error) { return encodeJSON(want[index]) }}
	}
	name := strings.Join(path, ".")
	for _, write := range ways {
		var got []*yaml.Node
		out, err := write()
		if err == nil {
			got, err = Parse(out)
		}
		if errors.As(err, new(sizeError)) {
			return nil, fmt.Errorf("the result of writing %s: %w", name, err)
		}
		if err == nil && slices.EqualFunc(got, want, equal) && equal(Get(got[index], path...), value) {
			return out, nil
		}
	}
	return nil, &Error{root.Line, name + " cannot be rewritten without changing other fields; write it in block style, with no anchor, alias or merge key, and quote any {{ }}"}
}

// rewrite encodes whole documents in place of old, below any comment of data that
// they lack.
func rewrite(data []byte, old, want []*yaml.Node) ([]byte, error) {
	text, err := Encode(want...)
	if err != nil {
		return nil, err
	}
	return append([]byte(lostComments(slices.Collect(strings.Lines(string(data))), old, string(text))), text...), nil
}

// Encode writes trees as YAML documents.
func Encode(roots ...*yaml.Node) ([]byte, error) {
	if countNodes(roots) > maxWritten {
		return nil, tooManyToWrite()
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	for _, root := range roots {
		if hasPlaceholderKey(root) {
			return nil, &Error{root.Line, "an unquoted {{ }} reads as a mapping; quote it"}
		}
		if err := encoder.Encode(root); err != nil {
			return nil, err
		}
	}
	err := encoder.Close()
	return out.Bytes(), err
}

// hasPlaceholderKey finds a key that is not a scalar. That is how an unquoted
// {{ name }} parses, and the encoder would write it as something else.
func hasPlaceholderKey(n *yaml.Node) bool {
	for i, child := range n.Content {
		if IsMapping(n) && i%2 == 0 && !IsScalar(resolve(child)) || hasPlaceholderKey(child) {
			return true
		}
	}
	return false
}

// with returns a copy of the mapping n that has value at path. It shares all
// that is off the path.
func with(n *yaml.Node, path []string, value *yaml.Node) *yaml.Node {
	if len(path) > 1 {
		value = with(Get(n, path[0]), path[1:], value)
	}
	out := Mapping()
	if IsMapping(n) {
		*out = *n
		out.Content, out.Anchor = nil, ""
		if len(n.Content) == 0 {
			out.Style = 0
		}
		for pair := range slices.Chunk(n.Content, 2) {
			if pair[0].Value != path[0] {
				out.Content = append(out.Content, pair...)
			} else if value != nil {
				out.Content, value = append(out.Content, pair[0], value), nil
			}
		}
	}
	if value != nil {
		out.Content = append(out.Content, String(path[0]), value)
	}
	return out
}

// repeated reports whether the last key of path is given more than once.
func repeated(root *yaml.Node, path []string) bool {
	last := len(path) - 1
	return len(positions(Get(root, path[:last]...), path[last])) > 1
}

// positions returns the indexes in n.Content of the mapping's own keys with this name.
func positions(n *yaml.Node, key string) []int {
	var found []int
	for i := 0; IsMapping(n) && i < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			found = append(found, i)
		}
	}
	return found
}
