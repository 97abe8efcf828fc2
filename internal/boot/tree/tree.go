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

	"github.com/nodemark/nodemark/internal/boot/limit"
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
	// Visit is called with each file that has been opened, from several goroutines. It may be nil.
	Visit func(path string, content []byte)
	// Adjust returns the options for a file. It may be nil.
	Adjust func(path string, o machine.Options) machine.Options
	// Language may be nil.
	Language Language
}

// A Reader is what reads each input.
type Reader struct {
	Catalog *machine.Catalog
	Options machine.Options
	Boot    func(*machine.Machine, machine.Input) machine.Report
}

// A Tree is the state of one search. It is the [machine.Tree] of each of its files.
type Tree struct {
	Search
	Reader
	// evaluation is that of the language, if there is one.
	evaluation Evaluation
	files      []*file
	byPath     map[string]*file
	// objects has the files that define each Kubernetes object.
	objects func() Index
}

// Read returns one report for all files of a search. The error is for those that the search names, and that
// cannot be read or are past a limit. Such a file that it only comes across gives a note.
func Read(s Search, r Reader) (*machine.Report, error) {
	t := &Tree{Search: s, Reader: r, byPath: map[string]*file{}}
	if s.Language != nil {
		t.evaluation = s.Language.Start(t)
	}
	t.objects = sync.OnceValue(t.index)
	t.scanAll()
	var evaluated Evaluated
	if t.evaluation != nil {
		evaluated = t.evaluation.Finish(t.mentioning())
	}
	InParallel(t.files, func(f *file, buffer *bytes.Buffer) {
		if !f.mayMention || evaluated.Filled[t.NameOf(f.path)] {
			return
		}
		var data []byte
		data, f.err = t.load(f, buffer)
		if f.err == nil {
			f.report, f.err = machine.ReadFile(t.Catalog, t.OptionsFor(f.path), t.NameOf(f.path), data, t.Boot)
		}
	})

	all, errs := &evaluated.Report, evaluated.Errors
	for _, f := range t.files {
		switch {
		case f.err != nil && f.isNamed:
			errs = append(errs, f.err)
		case f.err != nil:
			all.Findings = append(all.Findings, NotRead(text.Place{File: t.NameOf(f.path), Line: 1}, f.err))
		case f.report != nil:
			all.Nodes, all.Findings = append(all.Nodes, f.report.Nodes...), append(all.Findings, f.report.Findings...)
		}
	}
	all.DropReplaced()
	return all, errors.Join(errs...)
}

// NotRead returns the note for what a search has come across, and what cannot be read or is past a limit.
func NotRead(at text.Place, err error) finding.Finding {
	cause := fmt.Sprintf("this was not read (%v)", err)
	return finding.Finding{Code: finding.Unread, Severity: finding.Note, Place: at, Cause: cause, Remedy: "exclude it if it does not matter"}
}

// mentioning returns the paths of the files that are worth reading, other than those of the language.
func (t *Tree) mentioning() (paths []string) {
	for _, f := range t.files {
		if f.mayMention {
			paths = append(paths, f.path)
		}
	}
	return paths
}

// InParallel calls do for each item, on every processor. Each of those has a buffer of its own.
func InParallel[T any](items []T, do func(T, *bytes.Buffer)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(len(items), runtime.GOMAXPROCS(0)) {
		workers.Add(1)
		go func() {
			defer workers.Done()
			var buffer bytes.Buffer
			for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
				do(items[i], &buffer)
			}
		}()
	}
	workers.Wait()
}

// NameOf returns what a report calls the file at a path.
func (t *Tree) NameOf(file string) string { return path.Join(t.Name, file) }

// PathOf is the inverse of [Tree.NameOf]. It reports false for the name of what is not in the tree.
func (t *Tree) PathOf(name string) (file string, isInside bool) {
	if root := path.Clean(t.Name); root != "." {
		return strings.CutPrefix(name, strings.TrimSuffix(root, "/")+"/")
	}
	return name, name != ""
}

// OptionsFor returns the options for what is made of some files, of which the later ones count more.
func (t *Tree) OptionsFor(files ...string) machine.Options {
	o := t.Options
	if t.Adjust != nil {
		for _, file := range files {
			o = t.Adjust(file, o)
		}
	}
	o.Tree = t
	return o
}

// Read returns any file of the tree, whether or not the search has it.
func (t *Tree) Read(name string) (text.Text, bool) {
	file, isInside := t.PathOf(name)
	if !isInside {
		return text.Text{}, false
	}
	return t.Text(file)
}

// Text is [Tree.Read] by a file's path in the tree.
func (t *Tree) Text(file string) (text.Text, bool) {
	if !fs.ValidPath(file) {
		return text.Text{}, false
	}
	// The search follows no link, so what it has come across is known to be inside.
	if f := t.byPath[file]; f != nil && !f.isNamed {
		var buffer bytes.Buffer
		buffer.Grow(f.size + bytes.MinRead)
		data, err := t.load(f, &buffer)
		return text.File(t.NameOf(file), string(data)), err == nil && len(data) <= limit.MaxSize
	}
	content, ok := machine.ReadInside(t.FS, file)
	return text.File(t.NameOf(file), content), ok
}

// List returns the names in a directory of the tree, sorted. Those of one that cannot be read are none.
func (t *Tree) List(dir string) []string {
	if !fs.ValidPath(dir) {
		return nil
	}
	return machine.ListInside(t.FS, dir)
}

// Defining returns those files of the search that define an object.
func (t *Tree) Defining(kind, name string) []string { return t.objects().Defining(kind, name) }

func (t *Tree) index() Index {
	type job struct {
		*file
		objects []Object
	}
	var jobs []*job
	for _, f := range t.files {
		if f.mayDefine {
			jobs = append(jobs, &job{file: f})
		}
	}
	InParallel(jobs, func(j *job, buffer *bytes.Buffer) {
		// The file's own reading says what is wrong with it.
		if data, err := t.load(j.file, buffer); err == nil {
			j.objects = ObjectsOf(text.Plain(string(data)))
		}
	})
	index := Index{}
	for _, j := range jobs {
		index.Add(t.NameOf(j.path), j.objects)
	}
	return index
}
