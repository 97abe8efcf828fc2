package machine

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
)

// A root is a machine's root directory, whose files are read when something names them.
type root struct {
	fs.FS
	// contents keeps the origins of each file the same from one outcome to the next.
	contents map[string]text.Text
	// err is the first error that does not mean that a file is absent.
	err error
}

// resolve returns the path in the root that an absolute path leads to, through any links.
func (r *root) resolve(name string) (resolved string, ok bool) {
	const mostLinks = 40
	links, _ := r.FS.(interface{ ReadLink(string) (string, error) })
	done, rest := "/", strings.Split(name, "/")
	for followed := 0; len(rest) > 0; {
		parent := done
		done, rest = path.Join(done, rest[0]), rest[1:]
		if links == nil || done == "/" || done == "/dev" || done == "/dev/null" {
			continue
		}
		if target, err := links.ReadLink(done[1:]); err == nil {
			followed++
			if followed > mostLinks {
				return "", false
			}
			done, rest = parent, append(strings.Split(target, "/"), rest...)
			if path.IsAbs(target) {
				done = "/"
			}
		}
	}
	return done[1:], done != "/"
}

// keepError remembers the first error that does not mean that a file is absent.
func (r *root) keepError(err error) {
	absent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
	if err != nil && !absent && r.err == nil {
		r.err = fmt.Errorf("reading the machine's root: %w", err)
	}
}

// read returns the start of a regular file, up to most bytes.
func (r *root) read(resolved string, most int64) (content string, ok bool) {
	// Opening a pipe or a device could block, so look first.
	info, err := fs.Stat(r.FS, resolved)
	r.keepError(err)
	if err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	f, err := r.Open(resolved)
	r.keepError(err)
	if err != nil {
		return "", false
	}
	defer f.Close() //nolint:errcheck // It was only read.
	data, err := io.ReadAll(io.LimitReader(f, most))
	r.keepError(err)
	return string(data), err == nil
}

// ReadInside returns a regular file of a directory, through any links that stay inside it. It
// reports false for a file that is absent, cannot be read, or is larger than the limit.
func ReadInside(dir fs.FS, name string) (content string, ok bool) {
	r := &root{FS: dir}
	resolved, ok := r.resolve(name)
	if !ok {
		return "", false
	}
	content, ok = r.read(resolved, limit.MaxSize+1)
	return content, ok && len(content) <= limit.MaxSize
}

// ListInside is [ReadInside] for the names in a directory.
func ListInside(dir fs.FS, name string) (names []string) {
	resolved, ok := (&root{FS: dir}).resolve(name)
	if name == "." {
		resolved, ok = name, true
	}
	if info, err := fs.Stat(dir, resolved); !ok || err != nil || !info.IsDir() {
		return nil
	}
	entries, _ := fs.ReadDir(dir, resolved) // Those before an error still count.
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// isScript reports whether a program is a shell script, without reading a binary whole.
func (r *root) isScript(name string) bool {
	resolved, ok := r.resolve(name)
	if !ok {
		return false
	}
	start, _ := r.read(resolved, 128)
	return IsScript(text.Plain(strings.TrimPrefix(start, ByteOrderMark)))
}

// load returns what the root has at a path, or nil if that is no file.
func (m *View) load(name string) *entry {
	resolved, ok := m.root.resolve(name)
	if !ok || !m.Limits.Charge(limit.Record, 1, text.Text{}) {
		return nil
	}
	if resolved == "dev/null" {
		return &entry{exists: true, link: "/dev/null"}
	}
	content, ok := m.root.contents[resolved]
	if !ok {
		data, ok := m.root.read(resolved, limit.MaxSize+1)
		if !ok {
			return nil
		}
		if len(data) > limit.MaxSize {
			m.Limits.Refuse(limit.TooLarge(resolved))
			return nil
		}
		content = m.admit(text.File(resolved, data))
		m.root.contents[resolved] = content
	}
	return &entry{exists: true, parts: branch.ListOf(m.fill(content))}
}

// loadDir reads the files under a directory of the root into the machine.
func (m *View) loadDir(dir string) {
	resolved, ok := m.root.resolve(dir)
	if !ok || strings.Count(dir, "/") > limit.MaxDepth {
		return
	}
	if info, err := fs.Stat(m.root.FS, resolved); err != nil || !info.IsDir() {
		m.root.keepError(err)
		return
	}
	entries, err := fs.ReadDir(m.root.FS, resolved)
	m.root.keepError(err)
	for _, entry := range entries {
		if name := path.Join(dir, entry.Name()); entry.IsDir() {
			m.loadDir(name)
		} else {
			m.latest(name)
		}
	}
}
