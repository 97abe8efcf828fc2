package nodemeta

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
)

// Load reads the file at name, or the source files of that directory in the
// order of their names, and returns them lowest first. See [Decode].
//
// In a directory, the source files are those whose names end in .yaml, .yml or
// .json. Symbolic links are followed, so a ConfigMap volume works. Hidden
// entries, such as its ..data, backup copies and subdirectories are skipped. So
// is any other file, unless it holds a source, even one with a typo: that is an
// error, because it would be lost. A directory without a source file is an error
// too, since an empty mount must not read as "remove everything".
//
// A pipe, a socket or a device in a directory is never opened, since that could
// block. It is an error if it has the name of a source file, unless it is a link to
// a device such as /dev/null, which masks the file. To tell where a link leads
// without opening it, fsys must be an [fs.StatFS], as os.DirFS is.
func Load(fsys fs.FS, name string) ([]Source, error) {
	if fsys == nil {
		return nil, errors.New("the file system is nil; pass one such as os.DirFS(dir)")
	}
	data, isDir, err := readFile(fsys, name)
	if err != nil {
		return nil, err
	}
	if isDir {
		return loadDir(fsys, name)
	}
	source, err := Decode(name, data)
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
	var faults finding.List
	causes := map[int]error{} // by index in faults, so that errors.Is still finds fs.ErrPermission
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if isSetAside(entry.Name()) || faults.Full() {
			continue
		}
		if mode := modeOf(fsys, name, entry); !mode.IsRegular() {
			isMask := entry.Type() == fs.ModeSymlink && mode&fs.ModeCharDevice != 0
			if isSourceName(name) && !mode.IsDir() && !isMask {
				faults.Add(finding.Fault(text.Place{File: name}, "this is a pipe, a socket or a device, and reading it could block", "make it a file, or move it away"))
			}
			continue
		}
		data, _, err := readFile(fsys, name)
		switch b := decode(name, data, (*builder).readSource); {
		case !isSourceName(name):
			if holdsSource(b, data) {
				faults.Add(finding.Fault(b.at(0), "this holds a source, but only names that end in .yaml, .yml or .json are read", "rename it, or move it away"))
			}
		case err != nil:
			faults.Add(finding.Fault(b.at(0), err.Error(), ""))
			if !faults.Full() {
				causes[len(faults.All())-1] = err
			}
		default:
			sources = append(sources, b.source)
			faults.Add(b.sortedFaults()...)
		}
	}
	if len(sources) == 0 && !faults.Failed() {
		return nil, newError(finding.Fault(text.Place{File: dir}, "no source file found", "add one whose name ends in .yaml, .yml or .json, even if it holds only {}"))
	}
	errs := newErrors(faults.All())
	for i, cause := range causes {
		errs[i] = cause
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return sources, nil
}

// modeOf returns the type of a directory's entry, or of what it links to. A link that
// leads nowhere counts as a file, so that it is reported when it is read.
func modeOf(fsys fs.FS, name string, entry fs.DirEntry) fs.FileMode {
	if entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) == 0 { // Windows has links of the second type too.
		return entry.Type()
	}
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return 0
	}
	return info.Mode()
}

// firstField finds the name of the field with which a file opens. What follows
// the name must look like data and not like a sentence, though the colon may be missing.
var firstField = regexp.MustCompile(`^\x{feff}?(?:[\s{]|---|#.*\n)*"?([\w-]+)"?(?:\r?\n[ \t]|\s*:[ \t]*(?:[\r\n#\[{]|\S*[=:]|true|false))`)

// holdsSource reports whether a decoded file was meant as a source: it has entries
// and at most one fault, or it is faulty but opens as a source does.
func holdsSource(b *builder, data []byte) bool {
	if path.Base(b.source.Name) == "OWNERS" {
		return false // Kubernetes' lists of reviewers have a field called labels too.
	}
	if len(b.source.lines) > 0 && len(b.faults.All()) <= 1 {
		return true
	}
	match := firstField.FindSubmatch(data)
	return b.faults.Failed() && match != nil && syntax.Closest(string(match[1]), sourceFields) != ""
}

// readFile opens name only once, because a pipe gives its content only once.
func readFile(fsys fs.FS, name string) (data []byte, isDir bool, err error) {
	file, err := fsys.Open(name)
	if err != nil {
		return nil, false, unreadable(name, err)
	}
	info, err := file.Stat()
	if err == nil && !info.IsDir() {
		// One byte past the limit is enough for Decode to refuse the file.
		data, err = io.ReadAll(io.LimitReader(file, document.MaxSize+1))
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, false, unreadable(name, err)
	}
	return data, info.IsDir(), nil
}

func unreadable(name string, err error) error {
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	remedy := "check the path and its permissions"
	if errors.Is(err, fs.ErrInvalid) {
		remedy = `give a path that is relative and clean, with no "./", ".." or slash at either end`
	}
	return readError{newError(finding.Fault(text.Place{File: name}, "cannot be read: "+err.Error(), remedy)), err}
}

// readError is an [*Error] in which [errors.Is] also finds the file system's error.
type readError struct {
	fault *Error
	cause error
}

func (e readError) Error() string        { return e.fault.Error() }
func (e readError) Unwrap() error        { return e.fault }
func (e readError) Is(target error) bool { return errors.Is(e.cause, target) }

func isSourceName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

// isSetAside reports whether a file is hidden, disabled, or a copy that an editor,
// patch or a package manager left behind.
func isSetAside(name string) bool {
	ext := strings.ToLower(path.Ext(name))
	switch ext {
	case ".bak", ".backup", ".old", ".orig", ".rej", ".save", ".swp", ".swo", ".tmp", ".disabled", ".example", ".sample":
		return true
	}
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "#") || strings.HasSuffix(name, "~") ||
		strings.HasPrefix(ext, ".dpkg-") || strings.HasPrefix(ext, ".rpm")
}
