package eval

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/nodemark/nodemark/internal/text"
)

// Files are those of a tree, by their paths in it. They are read from several goroutines.
type Files interface {
	// Text returns a file, and reports whether the tree has it.
	Text(path string) (text.Text, bool)
	// List returns the names in a directory, sorted.
	List(dir string) []string
}

// A Loader parses each file of a tree once. It is safe for concurrent use.
type Loader struct {
	// MayMatter, if it is set, reports from the text of a resource whether its value is wanted. It is asked only
	// about a resource whose text spells out all that is known of its value, and from several goroutines.
	MayMatter func(block string) bool

	files   Files
	parsed  memo[parsedKey, *File]
	modules memo[string, *Module]
}

type parsedKey struct {
	path       string
	isTemplate bool
}

// NewLoader returns one that has parsed nothing.
func NewLoader(files Files) *Loader { return &Loader{files: files} }

// load returns a template or a file of values, or nil if the tree lacks it.
func (l *Loader) load(key parsedKey) *File {
	return l.parsed.get(key, func() *File {
		content, ok := l.files.Text(key.path)
		if !ok {
			return nil
		}
		return parse(content, key.isTemplate)
	})
}

// readConfig returns a file of a module, or nil if the tree lacks it. An override joins two blocks
// into one, so in a module that has any, no block can be judged by its own text.
func (l *Loader) readConfig(name string, hasOverrides bool) *File {
	content, ok := l.files.Text(name)
	switch {
	case !ok:
		return nil
	case l.MayMatter == nil || hasOverrides:
		return parse(content, false)
	}
	return parseWithoutInert(content, l.MayMatter)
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

// isOverride reports whether a file is one that Terraform merges into the others of its module.
func isOverride(name string) bool {
	name = strings.TrimSuffix(name, ".json")
	stem := strings.TrimSuffix(name, path.Ext(name))
	return IsConfig(name) && (stem == "override" || strings.HasSuffix(stem, "_override"))
}

// Module returns that of a directory, which is empty if the tree lacks it.
func (l *Loader) Module(dir string) *Module {
	return l.modules.get(dir, func() *Module { return l.readModule(dir) })
}

func (l *Loader) readModule(dir string) *Module {
	m := &Module{byAddress: map[string]*block{}, locals: map[string]attribute{}}
	names := l.files.List(dir)
	hasOverrides := slices.ContainsFunc(names, isOverride)
	for _, overrides := range []bool{false, true} {
		for _, name := range names {
			// OpenTofu reads a .tofu file in place of the .tf file of the same name.
			_, isShadowed := slices.BinarySearch(names, strings.TrimSuffix(name, ".tf")+".tofu")
			if isOverride(name) != overrides || isShadowed || strings.HasPrefix(name, ".") {
				continue
			}
			var f *File
			if IsConfig(name) {
				f = l.readConfig(path.Join(dir, name), hasOverrides)
			}
			if f != nil {
				m.add(f, overrides)
			}
			if overrides && (f == nil || f.body == nil) {
				m.mayBeOverridden = true
			}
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
			m.byAddress[b.address()] = b
			m.blocks = append(m.blocks, b)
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
