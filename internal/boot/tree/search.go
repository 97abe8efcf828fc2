package tree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
)

// A file is one that a search has, and then its result.
type file struct {
	path string
	// isNamed is unset for a file that the search has only come across.
	isNamed bool
	// mayMention says that it is worth reading, and mayDefine that it may have an object that a pool names.
	mayMention, mayDefine bool
	size                  int
	// kept is the content of a named file, which may be a pipe that can be read only once.
	kept   []byte
	report *machine.Report
	err    error
}

// find calls found with each file of the search once. The named files come first, so that they count as that.
func (t *Tree) find(found func(*file)) {
	add := func(f file) {
		if t.byPath[f.path] == nil {
			t.byPath[f.path], t.files = &f, append(t.files, &f)
			found(&f)
		}
	}
	var dirs []string
	for _, top := range t.Paths {
		top = path.Clean(top)
		if info, err := fs.Stat(t.FS, top); err != nil || !info.IsDir() {
			add(file{path: top, isNamed: true, err: t.explain(err)})
		} else {
			dirs = append(dirs, top)
		}
	}
	for _, top := range dirs {
		_ = fs.WalkDir(t.FS, top, func(name string, entry fs.DirEntry, err error) error { // The function keeps each error.
			switch {
			case err != nil:
				add(file{path: name, isNamed: slices.Contains(dirs, name), err: t.explain(err)})
			case name == top:
			case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == ".terraform" || t.skips(name, true)):
				return fs.SkipDir
			case entry.Type().IsRegular() && mayBeBootFile(name) && !t.skips(name, false):
				add(file{path: name})
			}
			return nil
		})
	}
}

// scanAll scans each file on some processor, while it goes on looking for more.
func (t *Tree) scanAll() {
	found := make(chan *file, 4096)
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Add(1)
		go func() {
			defer workers.Done()
			var buffer bytes.Buffer
			for f := range found {
				t.scan(f, &buffer)
			}
		}()
	}
	t.find(func(f *file) { found <- f })
	close(found)
	workers.Wait()
}

func (t *Tree) skips(name string, isDir bool) bool { return t.Skip != nil && t.Skip(name, isDir) }

// notBootFiles are the endings of Markdown, program source and translations, which speak of the
// flags without setting them, and those of archives and media, from which no machine boots.
var notBootFiles = strings.Fields(`.md .markdown .mdx .po .pot .mo .proto .pb
	.c .cc .cjs .cpp .cs .css .go .h .hpp .html .java .js .jsx .kt .mjs .php .py .rb .rs .scala .scss .swift .ts .tsx .vue
	.tar .tgz .zip .jar .gif .ico .jpeg .jpg .mp4 .pdf .png .svg .ttf .webp .woff .woff2`)

func mayBeBootFile(name string) bool {
	ending := strings.ToLower(path.Ext(name))
	return !slices.Contains(notBootFiles, ending) && !strings.HasSuffix(name, ".tar.gz")
}

// explain names the file of an error as a report would, and adds the way out.
func (t *Tree) explain(err error) error {
	var pathErr *fs.PathError
	if !errors.As(err, &pathErr) {
		return err
	}
	return fmt.Errorf("%w; check the path and its permissions", &fs.PathError{Op: "open", Path: t.NameOf(pathErr.Path), Err: pathErr.Err})
}

// scan tells whether a file is worth reading. It parses nothing.
func (t *Tree) scan(f *file, buffer *bytes.Buffer) {
	if f.err != nil {
		return
	}
	data, err := t.load(f, buffer)
	if err != nil {
		f.err = err
		return
	}
	f.size = len(data)
	if f.isNamed {
		f.kept = append([]byte{}, data...)
	}
	if t.Visit != nil {
		t.Visit(f.path, data)
	}
	content := string(data)
	if t.evaluation != nil && t.evaluation.Take(f.path, content, f.isNamed) {
		return
	}
	// It is for the reader to refuse a file that is too large.
	f.mayMention = f.isNamed || len(data) > limit.MaxSize || t.Catalog.Vocabulary.Holds(content, mention.Possible)
	f.mayDefine = t.Catalog.MayDefine(content)
}

// load returns the content of a file, up to one byte past the limit. It is valid until the buffer is used again.
func (t *Tree) load(f *file, buffer *bytes.Buffer) ([]byte, error) {
	if f.kept != nil {
		return f.kept, nil
	}
	opened, err := t.FS.Open(f.path)
	if err != nil {
		return nil, t.explain(err)
	}
	defer opened.Close() //nolint:errcheck // It is only read.
	buffer.Reset()
	_, err = buffer.ReadFrom(io.LimitReader(opened, limit.MaxSize+1))
	return buffer.Bytes(), err
}
