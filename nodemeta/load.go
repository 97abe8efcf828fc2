package nodemeta

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/document"
)

// Load reads the file at name, or the source files of that directory in the
// order of their names, and returns them lowest first. See [Decode].
//
// In a directory, the source files are those whose names end in .yaml, .yml or
// .json. Symbolic links are followed, so a ConfigMap volume works. Hidden
// entries, such as its ..data, backup copies and subdirectories are skipped. So
// is any other file, unless it holds a source: that is an error, because it
// would be lost. A directory without a source file is an error too, since an
// empty mount must not read as "remove everything".
func Load(fsys fs.FS, name string) ([]Source, error) {
	if fsys == nil {
		return nil, errors.New("the file system is nil; pass one such as os.DirFS(dir)")
	}
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, unreadable(name, err)
	}
	if info.IsDir() {
		return loadDir(fsys, name)
	}
	source, err := loadFile(fsys, name)
	if err != nil {
		return nil, err
	}
	return []Source{source}, nil
}

func loadDir(fsys fs.FS, dir string) ([]Source, error) {
	entries, err := fs.ReadDir(fsys, dir)
	if err != nil {
		return nil, unreadable(dir, err)
	}
	var sources []Source
	var errs []error
	for _, entry := range entries {
		if isHiddenOrBackup(entry.Name()) {
			continue
		}
		name := path.Join(dir, entry.Name())
		// A link that leads nowhere has no info, and is reported when it is read.
		if info, err := fs.Stat(fsys, name); err == nil && !info.Mode().IsRegular() {
			continue
		}
		switch source, err := loadFile(fsys, name); {
		case isSourceName(name):
			sources, errs = append(sources, source), append(errs, err)
		case len(source.lines) > 0:
			errs = append(errs, sourceError(name, 0, "this holds a source, but only names that end in .yaml, .yml or .json are read; rename it, or move it away"))
		}
	}
	if len(errs) == 0 {
		return nil, sourceError(dir, 0, "no source file found; add one whose name ends in .yaml, .yml or .json, even if it holds only {}")
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return sources, nil
}

func loadFile(fsys fs.FS, name string) (Source, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return Source{}, unreadable(name, err)
	}
	// One byte past the limit is enough for Decode to refuse the file.
	data, err := io.ReadAll(io.LimitReader(file, document.MaxSize+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return Source{}, unreadable(name, err)
	}
	return Decode(name, data)
}

func unreadable(name string, err error) error {
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	fix := "check the path and its permissions"
	if errors.Is(err, fs.ErrInvalid) {
		fix = `a path in an fs.FS is relative and clean, with no "./", ".." or slash at either end`
	}
	return fmt.Errorf("%s: cannot be read: %w; %s", name, err, fix)
}

func isSourceName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

// isHiddenOrBackup knows the leavings of editors, patch and package managers,
// and the usual ways to set a file aside.
func isHiddenOrBackup(name string) bool {
	ext := strings.ToLower(path.Ext(name))
	switch ext {
	case ".bak", ".backup", ".old", ".orig", ".rej", ".save", ".swp", ".swo", ".tmp", ".disabled", ".example", ".sample":
		return true
	}
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "#") || strings.HasSuffix(name, "~") ||
		strings.HasPrefix(ext, ".dpkg-") || strings.HasPrefix(ext, ".rpm")
}
