package main

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A pattern matches paths as a line of a .gitignore does.
type pattern struct {
	glob string
	// prefix and suffix are the glob's literal ends, which rule out most paths quickly.
	prefix, suffix string
	// isAnchored says that it is matched against the whole path, and not against the last name.
	isAnchored, isForDirectories bool
}

func newPattern(glob string) (p pattern, isValid bool) {
	glob, p.isForDirectories = strings.CutSuffix(glob, "/")
	if name := strings.TrimPrefix(glob, "**/"); !strings.Contains(name, "/") {
		glob = name // It means the same, and a name is quicker to match than a path.
	}
	p.isAnchored = strings.Contains(glob, "/")
	p.glob = strings.TrimPrefix(glob, "/")
	if strings.HasSuffix(p.glob, "/**") {
		// To the library, that would match the directory itself too.
		p.glob += "/*"
	}
	const special = `*?[]{}\/`
	p.prefix, p.suffix = p.glob, p.glob[strings.LastIndexAny(p.glob, special)+1:]
	if i := strings.IndexAny(p.glob, special); i >= 0 {
		p.prefix = p.glob[:i]
	}
	return p, p.glob != "" && doublestar.ValidatePattern(p.glob)
}

// matches reports whether it matches a path itself, which is relative to the pattern's directory.
func (p *pattern) matches(file string, isDir bool) bool {
	if p.isForDirectories && !isDir || !strings.HasSuffix(file, p.suffix) {
		return false
	}
	if !p.isAnchored {
		file = file[strings.LastIndexByte(file, '/')+1:]
	}
	return strings.HasPrefix(file, p.prefix) && doublestar.MatchUnvalidated(p.glob, file)
}

// covers reports whether it matches a path or a directory above that.
func (p *pattern) covers(file string, isDir bool) bool {
	for ; file != "."; file, isDir = path.Dir(file), true {
		if p.matches(file, isDir) {
			return true
		}
	}
	return false
}
