package main

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/nodemark/nodemark/kubeletargs/boot"
)

// A folder is one directory, with what its config and git say of it. Its methods take absolute paths with slashes.
type folder struct {
	// prefix is its own path, with a slash at the end.
	prefix string
	// parent is nil if nothing above it counts.
	parent *folder
	rules  []rule

	gitignore gitignore
	// isIgnored says that a .gitignore lists it, or a directory above it.
	isIgnored bool
	// tracked returns the files that git has, sorted. It is nil unless the folder is the top of a checkout.
	tracked func() []string
}

func newFolder(dir string, parent *folder) *folder {
	f := &folder{prefix: strings.TrimSuffix(filepath.ToSlash(dir), "/") + "/", parent: parent}
	// Git passes over one that it cannot read, and the search then leaves out less.
	lines, _ := readRegular(filepath.Join(dir, ".gitignore"), boot.MaxSize)
	f.gitignore = parseGitignore(string(lines))
	if isCheckout(dir) {
		f.tracked = sync.OnceValue(func() []string { return trackedFiles(dir) })
	} else if parent != nil {
		f.isIgnored = parent.listsAsIgnored(filepath.ToSlash(dir), true)
	}
	return f
}

// trackedFiles returns none if there is no git, or if that refuses the checkout.
func trackedFiles(checkout string) []string {
	// The checkout's own config could name a program as its monitor.
	out, _ := exec.Command("git", "-C", checkout, "-c", "core.fsmonitor=", "ls-files", "-z").Output()
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}

// relative returns a path in the folder, or "." for the folder itself.
func (f *folder) relative(absolute string) string {
	if len(absolute) <= len(f.prefix) {
		return "."
	}
	return absolute[len(f.prefix):]
}

// listsAsIgnored reports whether a .gitignore covers an entry of the folder. The nearest one that has a pattern for it decides.
func (f *folder) listsAsIgnored(absolute string, isDir bool) bool {
	if f.isIgnored {
		return true
	}
	for ; f != nil; f = f.parent {
		if isIgnored, isDecided := f.gitignore.decide(f.relative(absolute), isDir); isDecided || f.tracked != nil {
			return isIgnored
		}
	}
	return false
}

// tracks reports whether git has a file, or any in a directory. No pattern makes it ignore those.
func (f *folder) tracks(absolute string, isDir bool) bool {
	for f != nil && f.tracked == nil {
		f = f.parent
	}
	if f == nil {
		return false
	}
	files, name := f.tracked(), f.relative(absolute)
	if _, isTracked := slices.BinarySearch(files, name); isTracked || !isDir {
		return isTracked
	}
	i, _ := slices.BinarySearch(files, name+"/")
	return i < len(files) && strings.HasPrefix(files[i], name+"/")
}
