package eval

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/nodemark/nodemark/internal/boot/tree"
	"github.com/nodemark/nodemark/internal/text"
)

// Files are those of a tree, by their paths in it. They are read from several goroutines.
type Files interface {
	// Text returns a file, and reports whether the tree has it.
	Text(path string) (text.Text, bool)
	// List returns the names in a directory, sorted.
	List(dir string) []string
}

// A Loader parses each file of a tree once. It is not safe for concurrent use.
type Loader struct {
	files   Files
	parsed  map[parsedKey]*File
	modules map[string]*Module
}

type parsedKey struct {
	path       string
	isTemplate bool
}

// NewLoader returns one that has parsed nothing.
func NewLoader(files Files) *Loader {
	return &Loader{files: files, parsed: map[parsedKey]*File{}, modules: map[string]*Module{}}
}

// File returns a file of blocks and attributes, or nil if the tree lacks it.
func (l *Loader) File(name string) *File { return l.load(parsedKey{path: name}) }

func (l *Loader) load(key parsedKey) *File {
	f, isKnown := l.parsed[key]
	if !isKnown {
		f = l.parse(key)
		l.parsed[key] = f
	}
	return f
}

func (l *Loader) parse(key parsedKey) *File {
	content, ok := l.files.Text(key.path)
	if !ok {
		return nil
	}
	return parse(content, key.isTemplate)
}

// ConfigFiles returns the paths of the .tf and .tofu files in a directory.
func (l *Loader) ConfigFiles(dir string) (paths []string) {
	for _, name := range l.files.List(dir) {
		if IsConfig(name) {
			paths = append(paths, path.Join(dir, name))
		}
	}
	return paths
}

// Preload parses the files of modules on every processor, since that is most of the work.
func (l *Loader) Preload(dirs []string) {
	type job struct {
		key  parsedKey
		file *File
	}
	var jobs []*job
	for _, dir := range dirs {
		for _, name := range l.ConfigFiles(dir) {
			if key := (parsedKey{path: name}); l.parsed[key] == nil {
				jobs = append(jobs, &job{key: key})
			}
		}
	}
	tree.InParallel(jobs, func(j *job, _ *bytes.Buffer) { j.file = l.parse(j.key) })
	for _, j := range jobs {
		l.parsed[j.key] = j.file
	}
}

// A Module is the files of one directory.
type Module struct {
	Files []*File
	// blocks are its resources, data sources, calls and outputs, in order. byAddress has the variables too.
	blocks    []*block
	byAddress map[string]*block
	locals    map[string]attribute
	// mayBeOverridden says that a file which is not read may replace any part of it.
	mayBeOverridden bool
}

// A block is one of a module, or one that is nested in that.
type block struct {
	// kind is its first word, and labels are the others.
	kind       string
	labels     []string
	at         text.Text
	attributes map[string]attribute
	blocks     []*block
}

// An attribute is an expression, with the file that it is in and its name there.
type attribute struct {
	expression hclsyntax.Expression
	file       *File
	name       text.Text
}

func (b *block) address() string { return strings.Join(append([]string{b.kind}, b.labels...), ".") }

// IsConfig reports whether a file's name is that of a part of a module.
func IsConfig(name string) bool { return path.Ext(name) == ".tf" || path.Ext(name) == ".tofu" }

func isOverride(name string) bool {
	stem, _, _ := strings.Cut(name, ".t")
	return stem == "override" || strings.HasSuffix(stem, "_override")
}

// Module returns that of a directory, which is empty if the tree lacks it.
func (l *Loader) Module(dir string) *Module {
	if m := l.modules[dir]; m != nil {
		return m
	}
	m := &Module{byAddress: map[string]*block{}, locals: map[string]attribute{}}
	l.modules[dir] = m
	names := l.files.List(dir)
	for _, overrides := range []bool{false, true} {
		for _, name := range names {
			// OpenTofu reads a .tofu file in place of the .tf file of the same name.
			_, isShadowed := slices.BinarySearch(names, strings.TrimSuffix(name, ".tf")+".tofu")
			if isOverride(name) != overrides || isShadowed || strings.HasPrefix(name, ".") {
				continue
			}
			var f *File
			if IsConfig(name) {
				f = l.File(path.Join(dir, name))
			}
			if f != nil {
				m.add(f, overrides)
			}
			isUnread := IsConfig(strings.TrimSuffix(name, ".json")) && (f == nil || f.body == nil)
			m.mayBeOverridden = m.mayBeOverridden || overrides && isUnread
		}
	}
	return m
}

// add takes in a file. If that overrides, a block replaces the parts that it has of the earlier one of its address.
func (m *Module) add(f *File, overrides bool) {
	m.Files = append(m.Files, f)
	if f.body == nil {
		return
	}
	labels := map[string]int{"resource": 2, "data": 2, "module": 1, "output": 1, "variable": 1}
	for _, parsed := range f.body.Blocks {
		b := newBlock(f, parsed)
		switch earlier := m.byAddress[b.address()]; {
		case b.kind == "locals":
			maps.Copy(m.locals, b.attributes)
		case len(b.labels) == 0 || len(b.labels) != labels[b.kind]:
		case earlier != nil && overrides:
			earlier.override(b)
		case b.kind == "variable":
			m.byAddress[b.address()] = b
		default:
			m.byAddress[b.address()], m.blocks = b, append(m.blocks, b)
		}
	}
}

func (b *block) override(later *block) {
	maps.Copy(b.attributes, later.attributes)
	replaced := map[string]bool{}
	for _, nested := range later.blocks {
		replaced[nested.fieldName()] = true
	}
	b.blocks = append(slices.DeleteFunc(b.blocks, func(nested *block) bool { return replaced[nested.fieldName()] }), later.blocks...)
}

// fieldName returns the name under which a nested block stands in the value of the one around it.
func (b *block) fieldName() string {
	if b.kind == "dynamic" && len(b.labels) > 0 {
		return b.labels[0]
	}
	return b.kind
}

func newBlock(f *File, parsed *hclsyntax.Block) *block {
	b := &block{kind: parsed.Type, labels: parsed.Labels, at: f.at(parsed.TypeRange), attributes: attributesOf(f, parsed.Body)}
	for _, nested := range parsed.Body.Blocks {
		b.blocks = append(b.blocks, newBlock(f, nested))
	}
	return b
}

func attributesOf(f *File, body *hclsyntax.Body) map[string]attribute {
	attributes := map[string]attribute{}
	if body != nil {
		for name, a := range body.Attributes {
			attributes[name] = attribute{a.Expr, f, text.Align(name, f.at(a.NameRange))}
		}
	}
	return attributes
}

// values returns the attributes at the top of a file.
func (f *File) values() map[string]attribute { return attributesOf(f, f.body) }
