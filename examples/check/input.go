package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/kubeletargs/boot/terraform"
)

// check returns one report for all inputs.
func (c *command) check() (*boot.Report, error) {
	all := &boot.Report{}
	var errs []error
	add := func(report *boot.Report, err error) {
		if err != nil {
			errs = append(errs, err)
			return
		}
		all.Nodes, all.Findings = append(all.Nodes, report.Nodes...), append(all.Findings, report.Findings...)
		all.Read = append(all.Read, report.Read...)
	}
	if slices.Contains(c.paths, "-") {
		add(c.checkStdin())
	}
	for _, tree := range c.trees() {
		add(boot.PredictTree(*tree, c.options))
	}
	for _, root := range c.roots {
		add(c.checkRoot(root))
	}
	return all, errors.Join(errs...)
}

// trees returns the paths of the command line, each in the tree that it is a part of.
func (c *command) trees() []*boot.Tree {
	var trees []*boot.Tree
	byTop := map[string]*boot.Tree{}
	for _, name := range c.paths {
		if name == "-" {
			continue
		}
		top := topOf(name)
		tree := byTop[top]
		if tree == nil {
			tree = &boot.Tree{FS: directory{os.DirFS(top), top}, Name: filepath.ToSlash(top), Language: terraform.Language()}
			tree.Skip = func(file string, _ bool) bool { return c.isExcluded(path.Join(tree.Name, file)) }
			byTop[top], trees = tree, append(trees, tree)
		}
		inside, _ := filepath.Rel(top, name) // The top is the start of the name.
		tree.Paths = append(tree.Paths, filepath.ToSlash(inside))
	}
	return trees
}

// topOf returns the directory outside which nothing is read for a path. That is the working directory if
// the path is in it, or else the checkout that it is in, or else its own directory.
func topOf(name string) string {
	if filepath.IsLocal(name) {
		return "."
	}
	own := filepath.Clean(name)
	if info, err := os.Stat(own); err != nil || !info.IsDir() {
		own = filepath.Dir(own)
	}
	for dir := own; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) || filepath.Base(dir) == ".." {
			return own
		}
	}
}

// isExcluded matches each glob against every run of names at the end of the path.
func (c *command) isExcluded(file string) bool {
	for _, glob := range c.excluded {
		glob = strings.TrimSuffix(strings.TrimPrefix(glob, "**/"), "/**")
		for rest, more := file, true; more; _, rest, more = strings.Cut(rest, "/") {
			if matches, _ := path.Match(glob, rest); matches {
				return true
			}
		}
	}
	return false
}

func (c *command) checkStdin() (*boot.Report, error) {
	// One byte past the limit is enough for Predict to refuse the file.
	data, err := io.ReadAll(io.LimitReader(c.stdin, boot.MaxSize+1))
	if err != nil {
		return nil, err
	}
	return boot.PredictTree(boot.Tree{FS: fstest.MapFS{"-": {Data: data}}, Paths: []string{"-"}, Language: terraform.Language()}, c.options)
}

// checkRoot names the files by their paths from here, as for any other input.
func (c *command) checkRoot(dir string) (*boot.Report, error) {
	report, err := boot.PredictFS(directory{os.DirFS(dir), dir}, c.options)
	if err != nil {
		return nil, fmt.Errorf("-root %s: %w", dir, err)
	}
	move := func(file *string, findings []boot.Finding) {
		*file = path.Join(filepath.ToSlash(dir), *file)
		for i := range findings {
			findings[i].File = path.Join(filepath.ToSlash(dir), findings[i].File)
		}
	}
	move(new(string), report.Findings)
	for i := range report.Nodes {
		move(&report.Nodes[i].File, report.Nodes[i].Findings)
	}
	for i := range report.Read {
		move(&report.Read[i], nil)
	}
	return report, nil
}

// directory lets package boot resolve links inside it. Before Go 1.25,
// os.DirFS has no such method.
type directory struct {
	fs.FS
	dir string
}

func (r directory) ReadLink(name string) (string, error) {
	return os.Readlink(filepath.Join(r.dir, name))
}

// Stat spares fs.Stat from opening the file, which would block on a named pipe.
func (r directory) Stat(name string) (fs.FileInfo, error) { return fs.Stat(r.FS, name) }
