package main

import (
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"testing/fstest"

	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/kubeletargs/boot/terraform"
)

const stdinName = "-"

// A checker is the state of one run.
type checker struct {
	*commandLine
	stdin   io.Reader
	sources *sources
	result  *result
}

func newChecker(line *commandLine, stdin io.Reader) *checker {
	sources := newSources()
	return &checker{commandLine: line, stdin: stdin, sources: sources, result: newResult(sources)}
}

// check returns one result for all inputs.
func (c *checker) check() (*result, error) {
	var errs []error
	if slices.Contains(c.paths, stdinName) {
		errs = append(errs, c.checkStdin())
	}
	for _, t := range c.targets() {
		errs = append(errs, c.checkTarget(t))
	}
	for _, root := range c.roots {
		errs = append(errs, c.checkRoot(root))
	}
	c.result.sort()
	return c.result, errors.Join(errs...)
}

// A target is those paths of the command line that are read together.
type target struct {
	// top is the directory outside which nothing is read for them, and paths are their paths in it.
	top   string
	paths []string
}

func (c *checker) targets() []*target {
	var targets []*target
	byTop := map[string]*target{}
	for _, name := range c.paths {
		if name == stdinName {
			continue
		}
		top := topOf(name)
		if byTop[top] == nil {
			byTop[top] = &target{top: top}
			targets = append(targets, byTop[top])
		}
		inside, _ := filepath.Rel(top, name) // The top is the start of the name.
		byTop[top].paths = append(byTop[top].paths, filepath.ToSlash(inside))
	}
	return targets
}

// topOf returns the working directory if a path is in it, or else the checkout that the path is in,
// or else its own directory.
func topOf(name string) string {
	if filepath.IsLocal(name) {
		return "."
	}
	own := filepath.Clean(name)
	if !isDirectory(own) {
		own = filepath.Dir(own)
	}
	for dir := own; ; dir = filepath.Dir(dir) {
		if isCheckout(dir) {
			return dir
		}
		if dir == filepath.Dir(dir) || filepath.Base(dir) == ".." {
			return own
		}
	}
}

func (c *checker) checkTarget(t *target) error {
	policy := newPolicy(t.top, c.given)
	tree := boot.Tree{FS: newDirectory(t.top, t.paths), Name: filepath.ToSlash(t.top)}
	named, searches := map[string]bool{}, false
	for _, file := range t.paths {
		name := path.Join(tree.Name, file)
		isDir := isDirectory(name)
		if policy.excludes(file, isDir) {
			continue
		}
		tree.Paths = append(tree.Paths, file)
		named[name], searches = true, searches || isDir
		if isDir {
			policy.searchEvenIfIgnored(file)
		}
	}
	if len(tree.Paths) == 0 {
		return policy.err()
	}
	tree.Skip = func(file string, isDir bool) bool {
		return c.excludes(path.Join(tree.Name, file)) || !c.searchesIgnored && policy.gitIgnores(file, isDir) || policy.excludes(file, isDir)
	}
	return c.checkTree(tree, policy, func(name string) bool { return !searches || named[name] })
}

func (c *checker) checkStdin() error {
	// One byte past the limit is enough for the file to be refused.
	data, err := io.ReadAll(io.LimitReader(c.stdin, boot.MaxSize+1))
	if err != nil {
		return err
	}
	tree := boot.Tree{FS: fstest.MapFS{stdinName: {Data: data}}, Paths: []string{stdinName}}
	return c.checkTree(tree, newPolicy(".", c.given), func(string) bool { return true })
}

// checkTree adds the report on a tree. IsNamed tells the files whose Nodes and notes are always listed.
func (c *checker) checkTree(tree boot.Tree, policy *policy, isNamed func(name string) bool) error {
	tree.Language, tree.Adjust = terraform.Language(), policy.adjust
	tree.Visit = func(file string, content []byte) { c.sources.visit(path.Join(tree.Name, file), content) }
	report, err := boot.PredictTree(tree, boot.Options{})
	if err == nil {
		c.add(report, policy, isNamed)
	}
	return errors.Join(policy.err(), err)
}

func (c *checker) checkRoot(dir string) error {
	policy := newPolicy(dir, c.given)
	report, err := boot.PredictFS(newDirectory(dir, nil), policy.adjust(".", boot.Options{}))
	if err != nil {
		return fmt.Errorf("-root %s: %w", dir, err)
	}
	moveReport(report, filepath.ToSlash(dir))
	for _, name := range report.Read {
		c.sources.visit(name, c.sources.read(name))
	}
	c.add(report, policy, func(string) bool { return true })
	return policy.err()
}

// moveReport names the files of a machine's root by their paths from here, as for any other input.
func moveReport(report *boot.Report, root string) {
	move := func(findings []boot.Finding) {
		for i := range findings {
			findings[i].File = path.Join(root, findings[i].File)
		}
	}
	move(report.Findings)
	for i, n := range report.Nodes {
		report.Nodes[i].File = path.Join(root, n.File)
		move(n.Findings)
	}
	for i, file := range report.Read {
		report.Read[i] = path.Join(root, file)
	}
}

// add puts a report into the result, less what its files and the policy ignore.
func (c *checker) add(report *boot.Report, policy *policy, isNamed func(name string) bool) {
	isIgnored := func(f boot.Finding) bool {
		// The comment comes first, so that it counts as used.
		return c.sources.commentsOf(f.File).silence(f) || policy.ignores(f)
	}
	listing := listing{
		hasFile:  func(name string) bool { return c.isVerbose || isNamed(name) },
		hasNotes: c.isStrict,
	}
	c.result.add(report, isIgnored, listing)
	c.result.add(&boot.Report{Findings: c.sources.takeUnusedComments()}, policy.ignores, listing)
}
