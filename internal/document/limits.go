package document

import (
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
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
	// maxIndent bounds what each new line of an edit repeats.
	maxIndent = 512
	// nodeWeight is what a node counts for, beside its text, when an alias
	// repeats it.
	nodeWeight = 8
)

func exceeded(line int, message, fix string) *finding.Finding {
	fault := finding.Exceeded(text.Place{Line: line}, message, fix)
	return &fault
}

func tooLarge() *finding.Finding {
	return exceeded(0, "larger than the limit of 4 MiB for one file", "split it into several")
}

func tooManyNodes(maxNodes int) *finding.Finding {
	return exceeded(0, fmt.Sprintf("may hold more than the limit of %d keys and values for one file", maxNodes), "split it into several")
}

func tooDeep(line int) *finding.Finding {
	return exceeded(line, fmt.Sprintf("nested deeper than the limit of %d levels", maxDepth), "flatten it")
}

// countNodes returns the size of the trees, with each alias as one node.
func countNodes(nodes []*yaml.Node) int {
	count := len(nodes)
	for _, n := range nodes {
		count += countNodes(n.Content)
	}
	return count
}

// mayHoldMore reports whether YAML text may have more nodes than the limit. No character
// makes more than two, so a short text is not counted.
func mayHoldMore(data string, limit int) bool {
	return 2*len(data) > limit && mostNodes(data) > limit
}

// mostNodes returns an upper bound on the nodes in YAML text: every node but the
// root is introduced by one of these characters.
func mostNodes(data string) (nodes int) {
	for i := range len(data) {
		switch data[i] {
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

// checkShape walks the trees as if their aliases were expanded. It stops at
// the first limit, so it is quick on an alias bomb and ends on a cycle.
func checkShape(roots []*yaml.Node) *finding.Finding {
	repeated := 0
	var walk func(n, alias *yaml.Node, depth int) *finding.Finding
	walk = func(n, alias *yaml.Node, depth int) *finding.Finding {
		if n.Kind == yaml.AliasNode {
			if alias == nil {
				alias = n
			}
			n = n.Alias
		}
		if alias != nil {
			repeated += nodeWeight + len(n.Value)
			if repeated > MaxSize {
				return exceeded(alias.Line, "aliases expand to more than the limit of 4 MiB", "use fewer of them")
			}
		}
		if n.Kind != yaml.ScalarNode && depth > maxDepth {
			return tooDeep(n.Line)
		}
		for _, child := range n.Content {
			if fault := walk(child, alias, depth+1); fault != nil {
				return fault
			}
		}
		return nil
	}
	for _, root := range roots {
		if fault := walk(root, nil, 1); fault != nil {
			return fault
		}
	}
	return nil
}
