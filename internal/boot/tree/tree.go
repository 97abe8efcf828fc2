// Package tree reads the files of a directory together, so that one may refer to another.
package tree

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/nodemark/nodemark/internal/document"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// A Search says which files of a tree are read.
type Search struct {
	FS fs.FS
	// Name is what a report puts before the path of each file.
	Name string
	// Paths are files and directories of FS.
	Paths []string
	// Skip reports whether to leave out a file or a directory that the search comes across. It may be nil.
	Skip func(path string, isDir bool) bool
}

// A Reader returns the report for one file of a tree.
type Reader func(name string, data []byte, around machine.Tree) (*machine.Report, error)

// A tree is the state of one search. It is the [machine.Tree] of each of its files.
type tree struct {
	Search
	catalog *machine.Catalog
	files   []*file
	// objects has the files that define each Kubernetes object.
	objects func() map[object][]string
}

// Read returns one report for all files of a search. The error is for those that the search names, and that
// cannot be read or are past a limit. Such a file that it only comes across gives a note.
func Read(c *machine.Catalog, s Search, read Reader) (*machine.Report, error) {
	t := &tree{Search: s, catalog: c}
	t.objects = sync.OnceValue(t.index)
	t.list()
	inParallel(t.files, t.scan)
	inParallel(t.files, func(f *file, buffer *bytes.Buffer) {
		if !f.mayMention {
			return
		}
		var data []byte
		data, f.err = t.load(f, buffer)
		if f.err == nil {
			f.report, f.err = read(t.nameOf(f.path), data, t)
		}
	})

	all := &machine.Report{}
	var errs []error
	for _, f := range t.files {
		switch {
		case f.err != nil && f.isNamed:
			errs = append(errs, f.err)
		case f.err != nil:
			all.Findings = append(all.Findings, finding.Finding{
				Code: finding.Unread, Severity: finding.Note, Place: text.Place{File: t.nameOf(f.path), Line: 1},
				Cause: fmt.Sprintf("this was not read (%v)", f.err), Remedy: "exclude it if it does not matter",
			})
		case f.report != nil:
			all.Nodes, all.Findings = append(all.Nodes, f.report.Nodes...), append(all.Findings, f.report.Findings...)
		}
	}
	all.DropReplaced()
	return all, errors.Join(errs...)
}

// inParallel calls do for each file, on every processor. Each of those has a buffer of its own.
func inParallel(files []*file, do func(*file, *bytes.Buffer)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Add(1)
		go func() {
			defer workers.Done()
			var buffer bytes.Buffer
			for i := next.Add(1) - 1; i < int64(len(files)); i = next.Add(1) - 1 {
				do(files[i], &buffer)
			}
		}()
	}
	workers.Wait()
}

// nameOf returns what a report calls the file at a path.
func (t *tree) nameOf(file string) string { return path.Join(t.Name, file) }

// Read returns any file of the tree, whether or not the search has it.
func (t *tree) Read(name string) (string, bool) {
	file, isInside := name, true
	if root := path.Clean(t.Name); root != "." {
		file, isInside = strings.CutPrefix(name, strings.TrimSuffix(root, "/")+"/")
	}
	if !isInside || !fs.ValidPath(file) {
		return "", false
	}
	return machine.ReadInside(t.FS, file)
}

// An object is the kind and the name of a Kubernetes object.
type object struct{ kind, name string }

// Defining returns those files of the search that define an object.
func (t *tree) Defining(kind, name string) []string { return t.objects()[object{kind, name}] }

func (t *tree) index() map[object][]string {
	files := map[object][]string{}
	var buffer bytes.Buffer
	for _, f := range t.files {
		if !f.mayDefine {
			continue
		}
		data, err := t.load(f, &buffer)
		doc, _ := document.Read(text.Plain(string(data)), document.Kubernetes|document.Templated)
		if err != nil || doc == nil {
			continue // The file's own reading says what is wrong with it.
		}
		for n := range doc.Objects() {
			key, name := object{document.Text(document.Get(n, "kind")), document.Text(document.Get(n, "metadata", "name"))}, t.nameOf(f.path)
			if known := files[key]; len(known) == 0 || known[len(known)-1] != name {
				files[key] = append(known, name)
			}
		}
	}
	return files
}
