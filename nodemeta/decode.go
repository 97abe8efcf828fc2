package nodemeta

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
)

var sourceFields = []string{"labels", "annotations", "taints", "startupTaints", "remove", "locked", "syncOnly"}

// Decode reads a source file in YAML or JSON. The name is used in errors and
// becomes the name of the Source. The file has these fields, all optional:
//
//	labels:         # a map, or a list of key=value
//	annotations:    # likewise
//	taints:         # a list of objects or key=value:Effect, or a map of key: value:Effect
//	startupTaints:  # likewise
//	remove:         # labels, annotations and taints: lists of keys
//	locked:         # true or false
//	syncOnly:       # true or false
//
// Values keep the text that was typed, so 1.20 stays "1.20". The error holds
// every fault of the file, each with its line. A Source that Decode returns can
// be merged by itself. docs/sources.md has the whole format and its limits.
func Decode(name string, data []byte) (Source, error) {
	return decode(name, data, (*builder).readSource).result()
}

// DecodeLabels reads a file of labels alone, in YAML or JSON: what would stand
// under labels in a file for [Decode], most often a flat map of key: value.
func DecodeLabels(name string, data []byte) (Source, error) {
	return decode(name, data, func(b *builder, root *yaml.Node) {
		b.readPairs(Label, root, field.NewPath("labels"))
	}).result()
}

func decode(name string, data []byte, read func(*builder, *yaml.Node)) *builder {
	b := newBuilder(name)
	file, err := document.Read(text.File(name, string(data)), document.Large)
	if fault := (finding.Finding{}); errors.As(err, &fault) {
		b.faults.Add(fault)
		return b
	}
	roots := file.Roots
	if len(roots) > 0 {
		read(b, roots[0])
	}
	if len(roots) > 1 {
		b.faults.Add(finding.Fault(b.at(roots[1].Line), "a second document starts here, and a file holds one source", "move it to a file of its own, or drop the --- above it"))
	}
	// Each entry is valid by now, but entries may still contradict each other.
	b.source.validate(&b.faults)
	return b
}

func (b *builder) result() (Source, error) {
	if err := b.err(); err != nil {
		return Source{}, err
	}
	return b.source, nil
}

func (b *builder) readSource(root *yaml.Node) {
	if !document.IsMapping(root) {
		b.faults.Add(finding.Fault(b.at(root.Line), "the file is not a map of fields", "put its entries under one of "+strings.Join(sourceFields, ", ")))
		return
	}
	for _, f := range b.fields(root, nil, sourceFields) {
		if document.IsSequence(f.Value) && len(f.Value.Content) == 0 {
			b.doubt(EmptyList, f.Key.Line, f.Key.Value)
		}
		switch p := field.NewPath(f.Key.Value); f.Key.Value {
		case "labels":
			b.readPairs(Label, f.Value, p)
		case "annotations":
			b.readPairs(Annotation, f.Value, p)
			if err := validateAnnotationSize(annotationSize(b.source.Spec.Annotations), nil); err != nil {
				b.fail(f.Key.Line, err)
				b.source.Spec.Annotations = nil
			}
		case "taints", "startupTaints":
			b.readTaints(f.Value, f.Key.Value != "taints", p)
		case "remove":
			b.readRemove(f.Value, p)
		case "locked":
			b.source.Locked = b.readBool(f.Value, p)
		case "syncOnly":
			b.source.SyncOnly = b.readBool(f.Value, p)
		}
	}
}

func (b *builder) readBool(n *yaml.Node, p *field.Path) bool {
	value, ok := document.Bool(n.Value)
	if !ok && !document.IsNull(n) {
		b.fail(n.Line, invalid(p, describe(n), "it is not a boolean; write true or false, and to mark only some keys, give them a source of their own"))
	}
	return value
}

// fields returns the pairs of a mapping whose keys are known, and notes a fault
// for each that is unknown or given twice.
func (b *builder) fields(n *yaml.Node, parent *field.Path, known []string) []document.Pair {
	var found []document.Pair
	lines := map[string]int{}
	for _, pair := range document.Pairs(n) {
		name := pair.Key.Value
		if b.faults.Full() {
			break
		}
		if !slices.Contains(known, name) {
			b.fail(pair.Key.Line, unknownField(parent, describe(pair.Key), known))
			continue
		}
		if first, seen := lines[name]; seen {
			b.fail(pair.Key.Line, duplicate(parent.Child(name), name, fmt.Sprintf("it is also on line %d; join the two", first)))
		}
		lines[name] = pair.Key.Line
		found = append(found, pair)
	}
	return found
}

func unknownField(parent *field.Path, name string, known []string) *field.Error {
	err := field.NotSupported(parent.Child(printable(name)), clip(name), known)
	if likely := syntax.Closest(name, known); likely != "" {
		err.Detail = fmt.Sprintf("unknown field; did you mean %q?", likely)
	} else {
		err.Detail = fmt.Sprintf("unknown field; check its indentation, or use one of %s", strings.Join(known, ", "))
	}
	return err
}

// scalar returns a scalar as it was typed. For any other node it notes a fault
// with the given way out.
func (b *builder) scalar(n *yaml.Node, p *field.Path, fix string) (string, bool) {
	switch {
	case !document.IsScalar(n):
		return "", !b.fail(n.Line, field.TypeInvalid(p, describe(n), "the value is nested; "+fix))
	case n.Style&yaml.TaggedStyle != 0 && !slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!timestamp"}, n.Tag):
		return "", !b.fail(n.Line, invalid(p, n.Tag+" "+n.Value, "YAML tags are not evaluated; write the value itself, in quotes if it starts with !"))
	}
	return n.Value, true
}

// describe returns a short picture of a node for a message.
func describe(n *yaml.Node) string {
	switch pairs, items := document.Pairs(n), document.Items(n); {
	case len(pairs) > 0:
		return "{" + describe(pairs[0].Key) + ": …}"
	case len(items) > 0:
		return "[" + describe(items[0]) + ", …]"
	case document.IsMapping(n):
		return "{}"
	case document.IsSequence(n):
		return "[]"
	}
	return clip(n.Value)
}
