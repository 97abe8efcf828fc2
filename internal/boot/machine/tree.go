package machine

import (
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
)

// A Tree is the files around the one that is read. It knows each by the name that reports give it.
type Tree interface {
	// Read returns the content of a file, and reports whether the tree has it.
	Read(name string) (content text.Text, ok bool)
	// Defining returns the files that have a Kubernetes object of a kind and a name.
	Defining(kind, name string) []string
}

// Defining is [Tree.Defining]. A file that is read alone has no others around it.
func (r *Reading) Defining(kind, name string) []string {
	if r.options.Tree == nil {
		return nil
	}
	return r.options.Tree.Defining(kind, name)
}

// Neighbour returns another file of the tree as a loose file, or nil if there is none of that name.
// It is for the reading of that file itself to say which of its mentions are not read.
func (r *Reading) Neighbour(name string) *File {
	content, ok := r.neighbours[name]
	if !ok {
		if r.options.Tree == nil || name == r.name || !r.Limits.Charge(limit.Record, 1, text.Text{}) {
			return nil
		}
		data, ok := r.options.Tree.Read(name)
		if !ok {
			return nil
		}
		content = r.admit(data)
		r.neighbours[name] = content
	}
	return r.NewFile(r.fill(content))
}

// Own returns text that a provisioner writes by itself, at a place. Its mentions need no account.
func (r *Reading) Own(place text.Place, s string) text.Text {
	t := text.At(place, s)
	r.Limits.Charge(limit.Step, 4, t)
	r.Mentions.Disregard(t)
	return t
}
