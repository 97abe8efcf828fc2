package machine

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
)

// ByteOrderMark is the mark in UTF-8.
const ByteOrderMark = "\ufeff"

// A File is a file of a machine, or a loose one: a text of which the input does not
// say where it goes.
type File struct {
	// Path is clean and absolute, and empty for a loose file.
	Path string
	// Content is UTF-8 with no byte order mark, unless it is gzip. It keeps its CRLF.
	Content text.Text
	// BOM says that the file starts with a byte order mark, and UTF16 that it is
	// saved as UTF-16, which has one too.
	BOM, UTF16 bool
	// HasTerm is false for a file that cannot matter unless another names it.
	HasTerm bool
	// Partial says that the input only appends to it, so it may have a start that we lack.
	Partial bool
	// Link is the target of a symbolic link.
	Link string
	// Piped says that it is the standard input of a command, and ForShell that this
	// command is one that runs its input.
	Piped, ForShell bool

	parsed map[document.Dialect]*document.File
}

// NewFile returns a loose file that no machine has yet.
func (r *Reading) NewFile(content text.Text) *File {
	f := &File{}
	if !r.Limits.Charge(limit.Record, 1, content) || !r.Limits.Charge(limit.Copied, 2*content.Len(), content) {
		return f
	}
	f.Content, f.BOM = cutByteOrderMark(content)
	f.UTF16 = f.BOM && r.utf16.Overlaps(content.Slice(0, 1))
	f.HasTerm = userdata.IsGzip(content) || r.Mentions.Enter(f.Content) > 0
	return f
}

func cutByteOrderMark(t text.Text) (rest text.Text, found bool) {
	if strings.HasPrefix(t.String(), ByteOrderMark) {
		return t.From(len(ByteOrderMark)), true
	}
	return t, false
}

// Has reports whether the content holds any of the words.
func (f *File) Has(words ...string) bool {
	for _, word := range words {
		if strings.Contains(f.Content.String(), word) {
			return true
		}
	}
	return false
}

// FirstLine returns the first line that is not blank, a comment or a placeholder, trimmed.
func (f *File) FirstLine() string {
	for line := range strings.Lines(f.Content.String()) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' && line[0] != ';' && !isPlaceholder(line) {
			return line
		}
	}
	return ""
}

func isPlaceholder(s string) bool {
	if strings.ContainsAny(s[:1], "$%") {
		for p := range placeholder.All(s) {
			return p.End-p.Start == len(s)
		}
	}
	return false
}

// SavedAs says how the file was saved, if that hides its first line from a program. It
// completes "a file that".
func (f *File) SavedAs() string {
	switch {
	case f.UTF16:
		return "is saved as UTF-16"
	case f.BOM:
		return "starts with a byte order mark"
	}
	return ""
}

var shebang = regexp.MustCompile(`^\s*#! ?\S*/(?:env +(?:-\S+ +)?)?(?:ba|da|a|k|z)?sh\b`)

// Shebang returns the "#!" with which t starts, up to the name of its shell. It is empty
// if t names no shell.
func Shebang(t text.Text) string { return shebang.FindString(t.String()) }

// IsScript reports whether t has a [Shebang].
func IsScript(t text.Text) bool { return shebang.MatchString(t.String()) }

var scriptName = regexp.MustCompile(`(?i)\.(?:ba|da|k|z)?sh(?:$|\.)|user[-_.]?data|^-$`)

// IsScriptName reports whether the name of a file says that it is a script or user data, also
// before the ending of a template. Standard input, "-", counts as user data.
func IsScriptName(name string) bool {
	base := path.Base(name)
	return scriptName.MatchString(base) && !slices.Contains([]string{".tf", ".tofu", ".tfvars", ".hcl", ".md"}, path.Ext(base))
}

// YAML returns the file as YAML or JSON, which it parses once for each dialect. Its
// placeholders are plain text. If it is neither, the result has no Roots, and the
// notes for its mentions say so.
func (r *Reading) YAML(f *File, dialect document.Dialect) *document.File {
	if f.parsed == nil {
		f.parsed = map[document.Dialect]*document.File{}
	}
	if !f.Has("<<") {
		// The dialects differ only in a merge key, so one parse serves both.
		dialect |= document.Kubernetes
	}
	if f.parsed[dialect] == nil {
		f.parsed[dialect] = r.parseYAML(f.Content, dialect)
	}
	return f.parsed[dialect]
}

// ParsedInput returns the whole input as YAML of Kubernetes, if a reader has parsed it as it stands. Otherwise it returns nil.
func (r *Reading) ParsedInput() *document.File { return r.parsedInput }

func (r *Reading) parseYAML(content text.Text, dialect document.Dialect) *document.File {
	if !r.Limits.Charge(limit.Unpacked, content.Len(), content) {
		return &document.File{}
	}
	doc, err := document.Read(content, dialect|document.Templated)
	var fault finding.Finding
	switch {
	case !errors.As(err, &fault):
		if dialect == document.Kubernetes && content.String() == r.input {
			r.parsedInput = doc
		}
		return doc
	case fault.Code == finding.Limit:
		r.Limits.Refuse(fault)
	default:
		// The parser's own words may quote the file.
		reason := fmt.Sprintf("the text around it is not valid YAML near line %d, nor read as another kind", max(1, fault.Place.Line))
		for open := range r.Mentions.Open(content) {
			open.UnreadReason = cmp.Or(open.UnreadReason, reason)
		}
	}
	return &document.File{}
}
