// Package document reads YAML and JSON as node trees with line numbers, within
// fixed limits, and edits one field of a document without disturbing the rest.
package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Error is a fault in a document as a whole.
type Error struct {
	Line   int // 0 if unknown
	Detail string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Detail
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Detail)
}

// Locate splits an error of this package into its line and its sentence.
func Locate(err error) (line int, detail string) {
	var e *Error
	if errors.As(err, &e) {
		return e.Line, e.Detail
	}
	return 0, err.Error()
}

// Parse returns the root of each document in data that is not empty. The trees
// are within the limits even with every alias expanded, so callers may walk
// them freely.
func Parse(data []byte) ([]*yaml.Node, error) { return parseWithin(data, maxConfigNodes) }

// ParseSource is [Parse] for a file that is never edited, and so may hold more.
func ParseSource(data []byte) ([]*yaml.Node, error) { return parseWithin(data, maxSourceNodes) }

func parseWithin(data []byte, maxNodes int) ([]*yaml.Node, error) {
	if len(data) > MaxSize {
		return nil, tooLarge()
	}
	parse := parseYAML
	if isJSON(data) {
		parse = parseJSON
	}
	roots, err := parse(data, maxNodes)
	if err != nil {
		return nil, err
	}
	return roots, checkShape(roots)
}

func parseYAML(data []byte, maxNodes int) ([]*yaml.Node, error) {
	if mostNodes(data) > maxNodes {
		return nil, tooManyNodes(maxNodes)
	}
	var roots []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return roots, nil
		case err != nil:
			return nil, syntaxError(err)
		case !IsNull(doc.Content[0]):
			roots = append(roots, doc.Content[0])
		}
	}
}

// syntaxError adds the way out to a message of the YAML library, whose errors
// have no structure.
func syntaxError(err error) *Error {
	// The library names no line when it is the first, or when it does not know.
	line, cause := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(cause, "line %d:", &line); err == nil {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	fix := "check the indentation, brackets and quotes here and on the lines nearby"
	switch {
	case strings.Contains(cause, "max depth"):
		return tooDeep(line)
	case strings.Contains(cause, "UTF"), strings.Contains(cause, "control char"), strings.Contains(cause, "surrogate"), strings.HasSuffix(cause, "Unicode character"):
		line, fix = 0, "save the file as UTF-8 text"
	case strings.Contains(cause, "escape"), strings.Contains(cause, "hexdecimal"):
		fix = "put a value with a backslash in single quotes, or, if this is JSON, save it as UTF-8"
	case strings.Contains(cause, "unknown anchor"):
		line, fix = 0, "define the anchor above its first use, or quote a value that starts with *"
	case strings.Contains(cause, "cannot start any token"), strings.Contains(cause, "tab character"):
		fix = "on this line and the next, indent with spaces, not tabs, drop any ``` fence, and quote a value that starts with punctuation"
	case strings.Contains(cause, "mapping values"), strings.Contains(cause, "expected ',' or"):
		fix = `check the indentation and the commas, quote a value that holds ": ", and look above for a // comment or a non-breaking space`
	}
	return &Error{line, fmt.Sprintf("not YAML or JSON: %.200s; %s", cause, fix)}
}
