package main

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/nodemark/nodemark/kubeletargs/boot"
)

// A policy is what the flags, each config and each .gitignore say of the files of one tree. It reads
// those in a file's directory and above it, up to the top of the checkout that the tree is in. Its
// methods take paths in the tree, and are safe for concurrent use.
type policy struct {
	// top is the tree's directory as it was given, and absoluteTop that with no links.
	top, absoluteTop string
	given            settings
	// despiteGit has the directories that git ignores, and that the user has asked for all the same.
	despiteGit []string

	mutex   sync.Mutex
	folders map[string]*folder
	errs    []error
}

func newPolicy(top string, given settings) *policy {
	// A top that cannot be resolved cannot be read either, and the search says so.
	absolute, _ := filepath.Abs(top)
	if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
		absolute = resolved
	}
	return &policy{top: top, absoluteTop: absolute, given: given, folders: map[string]*folder{}}
}

// err returns the mistakes in the files that have been read so far.
func (p *policy) err() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return errors.Join(p.errs...)
}

// adjust is for [boot.Tree].
func (p *policy) adjust(file string, o boot.Options) boot.Options {
	for _, s := range p.settingsOf(file, file == ".") {
		o = s.over(o)
	}
	return p.given.over(o)
}

// excludes reports whether a file is left out, or all of a directory.
func (p *policy) excludes(file string, isDir bool) bool {
	if slices.Contains(configNames, path.Base(file)) {
		p.locate(file) // It is read as a config, and so its mistakes are found.
		return true
	}
	isExcluded := false
	for _, s := range p.settingsOf(file, isDir) {
		if s.exclude != nil {
			isExcluded = *s.exclude
		}
	}
	return isExcluded && (!isDir || !p.hasException(file))
}

// hasException reports whether a config above a directory takes any exclusion back.
func (p *policy) hasException(dir string) bool {
	_, f := p.locate(dir)
	for ; f != nil; f = f.parent {
		if slices.ContainsFunc(f.rules, func(r rule) bool { return r.exclude != nil && !*r.exclude }) {
			return true
		}
	}
	return false
}

// ignores reports whether a config silences a finding. An excluded file can have one, if another refers to it.
func (p *policy) ignores(f boot.Finding) bool {
	file, err := filepath.Rel(p.top, f.File)
	if err != nil {
		return false
	}
	file = filepath.ToSlash(file)
	return p.excludes(file, false) || slices.ContainsFunc(p.settingsOf(file, false), func(s *settings) bool { return slices.Contains(s.ignore, f.Code) })
}

// settingsOf returns those of each rule for a path. Later ones count more.
func (p *policy) settingsOf(file string, isDir bool) (all []*settings) {
	absolute, f := p.locate(file)
	for ; f != nil; f = f.parent {
		for i := len(f.rules) - 1; i >= 0; i-- {
			if r := &f.rules[i]; r.covers(f.relative(absolute), isDir) {
				all = append(all, &r.settings)
			}
		}
	}
	slices.Reverse(all)
	return all
}

// gitIgnores reports whether git ignores a file, or all of a directory.
func (p *policy) gitIgnores(file string, isDir bool) bool {
	if slices.ContainsFunc(p.despiteGit, func(dir string) bool { return dir == "." || strings.HasPrefix(file, dir+"/") }) {
		return false
	}
	absolute, f := p.locate(file)
	return f.listsAsIgnored(absolute, isDir) && !f.tracks(absolute, isDir)
}

// searchEvenIfIgnored is called before the search, for each directory that the user names.
func (p *policy) searchEvenIfIgnored(dir string) {
	if p.lockedFolder(filepath.Join(p.absoluteTop, dir)).isIgnored {
		p.despiteGit = append(p.despiteGit, dir)
	}
}

// locate returns the absolute path of a file, with slashes, and the folder that it is in. The top is in its own.
func (p *policy) locate(file string) (string, *folder) {
	absolute := filepath.Join(p.absoluteTop, file)
	if file == "." {
		return filepath.ToSlash(absolute), p.lockedFolder(absolute)
	}
	return filepath.ToSlash(absolute), p.lockedFolder(filepath.Dir(absolute))
}

func (p *policy) lockedFolder(dir string) *folder {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.folder(dir)
}

func (p *policy) folder(dir string) *folder {
	if f := p.folders[dir]; f != nil {
		return f
	}
	var parent *folder
	// A config holds for a submodule too, but not for a checkout that only happens to lie below it.
	isInTree := len(dir) > len(p.absoluteTop)
	if above := filepath.Dir(dir); above != dir && (isInTree || !isCheckout(dir)) {
		parent = p.folder(above)
	}
	f := newFolder(dir, parent)
	p.folders[dir] = f
	for _, name := range configNames {
		data, err := readRegular(filepath.Join(dir, name), maxConfigSize)
		if data != nil {
			inside, _ := filepath.Rel(p.absoluteTop, dir) // Both are absolute.
			var rules []rule
			rules, err = parseConfig(filepath.Join(p.top, inside, name), data)
			f.rules = append(f.rules, rules...)
		}
		if err != nil {
			p.errs = append(p.errs, err)
		}
	}
	return f
}
