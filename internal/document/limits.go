package document

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

const (
	// MaxSize is the size in bytes of the largest file that is read.
	MaxSize  = 4 << 20
	maxDepth = 64
	// maxSourceNodes bounds memory. The YAML library builds the whole tree before we
	// see any of it, at about 170 bytes a node, and "{a,a,a" makes a node of
	// every byte.
	maxSourceNodes = 1 << 20
	// maxConfigNodes is lower, since an edit holds several trees of one file.
	maxConfigNodes = 1 << 18
	// maxWritten bounds memory too. The YAML library keeps about 2 KB for each
	// node that it encodes, until the end.
	maxWritten = 100_000
	// nodeWeight is what a node counts for, beside its text, when an alias
	// repeats it.
	nodeWeight = 8
)

// sizeError is a limit on size that a document, or an edit of it, goes past.
type sizeError string

func (e sizeError) Error() string { return string(e) }

func tooLarge() error {
	return sizeError("larger than the limit of 4 MiB for one file; split it into several")
}

func tooManyNodes(maxNodes int) error {
	return sizeError(fmt.Sprintf("may hold more than the limit of %d keys and values for one file; split it into several", maxNodes))
}

func tooManyToWrite() error {
	return sizeError(fmt.Sprintf("more than the limit of %d keys and values to write as YAML at once; use fewer", maxWritten))
}

// countNodes returns the size of the trees, with each alias as one node.
func countNodes(nodes []*yaml.Node) int {
	count := len(nodes)
	for _, n := range nodes {
		count += countNodes(n.Content)
	}
	return count
}

// mostNodes returns an upper bound on the nodes in YAML text: every node but the
// root is introduced by one of these characters.
func mostNodes(data []byte) (nodes int) {
	for i, c := range data {
		switch c {
		case ',', ':', '?', '{':
			nodes += 2
		case '[':
			nodes++
		case '-':
			// A dash before a printable ASCII character is only text.
			if i+1 == len(data) || data[i+1] <= ' ' || data[i+1] > '~' {
				nodes++
			}
		}
	}
	return nodes
}

func tooDeep(line int) *Error {
	return &Error{line, fmt.Sprintf("nested deeper than the limit of %d levels; flatten it", maxDepth)}
}

// checkShape walks the trees as if their aliases were expanded. It stops at
// the first limit, so it is quick on an alias bomb and ends on a cycle.
func checkShape(roots []*yaml.Node) error {
	repeated := 0
	var walk func(n, alias *yaml.Node, depth int) error
	walk = func(n, alias *yaml.Node, depth int) error {
		if n.Kind == yaml.AliasNode {
			if alias == nil {
				alias = n
			}
			n = n.Alias
		}
		if alias != nil {
			if repeated += nodeWeight + len(n.Value); repeated > MaxSize {
				return &Error{alias.Line, "aliases expand to more than the limit of 4 MiB; use fewer of them"}
			}
		}
		if n.Kind != yaml.ScalarNode && depth > maxDepth {
			return tooDeep(n.Line)
		}
		for _, child := range n.Content {
			if err := walk(child, alias, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	for _, root := range roots {
		if err := walk(root, nil, 1); err != nil {
			return err
		}
	}
	return nil
}
