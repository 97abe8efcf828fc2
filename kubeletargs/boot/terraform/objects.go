package terraform

import (
	"strconv"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/tree"
	"github.com/nodemark/nodemark/internal/text"
)

// This file makes a root the tree of its inputs, so that a pool meets a class that another block has.

// inputPrefix stands before the index of an input in its name. It starts no name of a file.
const inputPrefix = "\x00"

// Defining returns the inputs that have an object, or else the files of the tree that do.
func (r *root) Defining(kind, name string) []string {
	if own := r.objects().Defining(kind, name); own != nil {
		return own
	}
	return r.tree.Defining(kind, name)
}

func (r *root) index() tree.Index {
	index := tree.Index{}
	for i := range r.inputs {
		if content := r.inputs[i].Text; r.tree.Catalog.MayDefine(content.String()) {
			index.Add(inputPrefix+strconv.Itoa(i), tree.ObjectsOf(content))
		}
	}
	return index
}

// Read returns an input that [root.Defining] has named, or a file of the tree.
func (r *root) Read(name string) (text.Text, bool) {
	number, isInput := strings.CutPrefix(name, inputPrefix)
	if i, err := strconv.Atoi(number); isInput && err == nil && 0 <= i && i < len(r.inputs) {
		return r.inputs[i].Text, true
	}
	return r.tree.Read(name)
}
