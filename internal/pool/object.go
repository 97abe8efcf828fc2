package pool

import (
	"fmt"
	"path"
	"slices"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/text"
)

// An Object is one document of a provisioner.
type Object struct {
	Value
	kind  *Kind
	file  *manifest
	pools *[]*Pool
}

// A manifest is a parsed file with its objects.
type manifest struct {
	m       *machine.View
	doc     *document.File
	objects []Value
	byName  map[objectName][]Value
	// neighbours has the other files of the tree that have been asked for. One that is absent is nil.
	neighbours map[string]*manifest
}

type objectName struct{ kind, name string }

func newManifest(m *machine.View, doc *document.File, neighbours map[string]*manifest) *manifest {
	file := &manifest{m: m, doc: doc, byName: map[objectName][]Value{}, neighbours: neighbours}
	for node := range doc.Objects() {
		object := Value{doc: doc, limits: m.Limits, node: node}
		name := objectName{object.Get("kind").String(), object.Get("metadata", "name").String()}
		file.objects = append(file.objects, object)
		file.byName[name] = append(file.byName[name], object)
	}
	return file
}

func (file *manifest) neighbour(name string) *manifest {
	other, isKnown := file.neighbours[name]
	if !isKnown {
		if f := file.m.Neighbour(name); f != nil {
			other = newManifest(file.m, file.m.YAML(f, document.Kubernetes), file.neighbours)
		}
		file.neighbours[name] = other
	}
	return other
}

// Kind returns the object's kind.
func (o Object) Kind() string { return o.Get("kind").String() }

// APIVersion returns the object's version without its group, such as "v1beta1".
func (o Object) APIVersion() string { return path.Base(o.Get("apiVersion").String()) }

// Machine returns the machine that has the object's file.
func (o Object) Machine() *machine.View { return o.file.m }

// Siblings returns the objects of its file.
func (o Object) Siblings() []Value {
	if !o.limits.Charge(limit.Step, len(o.file.objects), o.Start()) {
		return nil
	}
	return o.file.objects
}

// Find returns the one object of a kind and a name: in the same file, or else in the same directory,
// or else in the tree. If there is none or more than one, problem says which, and completes a sentence
// about the object that is looked for.
func (o Object) Find(kind, name string) (found Value, problem string) {
	candidates := o.file.byName[objectName{kind, name}]
	if len(candidates) == 0 {
		own := o.Start().Place().File
		files := slices.DeleteFunc(slices.Clone(o.file.m.Defining(kind, name)), func(file string) bool { return file == own })
		o.file.m.Limits.Charge(limit.Step, len(files)/4, o.Start())
		if near := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return path.Dir(file) != path.Dir(own) }); len(near) > 0 {
			files = near
		}
		if len(files) > 1 {
			return Value{}, fmt.Sprintf("is in %d files", len(files))
		}
		for _, file := range files {
			if other := o.file.neighbour(file); other != nil {
				candidates = other.byName[objectName{kind, name}]
			}
		}
	}
	switch len(candidates) {
	case 0:
		return Value{}, "is not in the input"
	case 1:
		return candidates[0], ""
	}
	return Value{}, fmt.Sprintf("is there %d times", len(candidates))
}

// Parse returns the documents of a text, and reports whether it is YAML.
func (o Object) Parse(t text.Text) ([]Value, bool) {
	o.limits.Charge(limit.Record, 8, t)
	return o.roots(o.file.m.YAML(o.file.m.NewFile(t), document.Standard))
}

// Open is [Object.Parse] for a file of the tree, whose path is relative to the object's own file. It
// also returns the name that reports give that file.
func (o Object) Open(relative string) (documents []Value, name string, ok bool) {
	name = path.Join(path.Dir(o.Start().Place().File), relative)
	other := o.file.neighbour(name)
	if other == nil || path.IsAbs(relative) {
		return nil, name, false
	}
	documents, ok = o.roots(other.doc)
	return documents, name, ok
}

func (o Object) roots(doc *document.File) (documents []Value, ok bool) {
	for _, root := range doc.Roots {
		documents = append(documents, Value{doc: doc, limits: o.limits, node: root})
	}
	return documents, doc.Content().Len() > 0 && (len(documents) > 0 || len(doc.Holes) == 0)
}
