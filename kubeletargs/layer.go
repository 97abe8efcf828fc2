package kubeletargs

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
)

const (
	configAPIVersion = "kubelet.config.k8s.io/v1beta1"
	configKind       = "KubeletConfiguration"
	taintsField      = "registerWithTaints"
	// labelsField does not exist, but people write it.
	labelsField = "nodeLabels"
)

// layer is the config file or one drop-in.
type layer struct {
	dropIn bool
	file   string // the drop-in's name
	data   []byte
	docs   []*yaml.Node
}

// readLayers returns the layers in the order in which a kubelet applies them.
func readLayers(in Invocation) ([]*layer, error) {
	var layers []*layer
	if in.Config != nil {
		layers = append(layers, &layer{data: in.Config})
	}
	// The kubelet walks the directory, so a/b.conf comes before a.conf.
	for _, file := range slices.SortedFunc(maps.Keys(in.DropIns), func(a, b string) int {
		return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/"))
	}) {
		layers = append(layers, &layer{dropIn: true, file: file, data: in.DropIns[file]})
	}
	var errs []error
	for _, l := range layers {
		if docs, err := document.Parse(l.data); err == nil {
			l.docs = docs
		} else if !l.skipped() {
			errs = append(errs, l.wrap(err))
		}
	}
	return layers, errors.Join(errs...)
}

func (l *layer) String() string {
	if l.dropIn {
		return "drop-in " + l.file
	}
	return "config"
}

// skipped reports whether the kubelet passes over the file.
func (l *layer) skipped() bool { return l.dropIn && !strings.HasSuffix(l.file, ".conf") }

// root returns the first document, the only one that the kubelet reads, or nil.
func (l *layer) root() *yaml.Node {
	if len(l.docs) == 0 {
		return nil
	}
	return l.docs[0]
}

func (l *layer) isEmpty() bool {
	return l.root() == nil || document.IsMapping(l.root()) && len(l.root().Content) == 0
}

// set edits one top-level field of one document; a nil value deletes it.
func (l *layer) set(doc int, field string, value *yaml.Node) error {
	data, err := document.Set(l.data, doc, []string{field}, value)
	if err != nil {
		return l.wrap(err)
	}
	l.data = data
	return nil
}

func (l *layer) wrap(err error) error {
	line, detail := document.Locate(err)
	return fmt.Errorf("%s: %s", l.at(line), detail)
}

func (l *layer) at(line int) string {
	if line == 0 {
		return l.String()
	}
	return fmt.Sprintf("%s:%d", l, line)
}
