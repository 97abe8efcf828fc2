package machine

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// Traits are what the layers that fill a machine must know of a launcher or a format
// before it is asked for anything. Any field may be empty.
type Traits struct {
	// Terms are the words that make a file worth reading.
	Terms []mention.Term
	// Referred are words of which a file has one if a pool may refer to an object in it.
	Referred []string
	// Blocks are the types of Terraform's resources that are pools, and the sources of such modules.
	Blocks []string
	// Reads reports, from its words alone, whether a command may bear on a Node. A machine keeps
	// no other command, and takes one that it keeps to change none of the files that it names.
	Reads func(*Command) bool
	// StartsUnit returns the name of the unit that such a command starts, if it starts one.
	StartsUnit func(*Command) string
	// Programs take flags that look like a kubelet's, and are yet no wrappers of one.
	Programs []string
	// Files matches the paths that bear on a Node, whether or not the input has them.
	Files *regexp.Regexp
	// Writes has the files that the launcher makes by itself. That the input lacks one casts no doubt.
	Writes []string
	// Dirs are directories that a machine's image has.
	Dirs []string
	// RootServices are the units that are started in a machine's root. RootFiles are the
	// files that are read there though nothing names them.
	RootServices, RootFiles []string
	// OwnsUserData reports whether a loose file is in the launcher's own format, which
	// would else be taken for a script.
	OwnsUserData func(*File) bool
	// Part is set if the launcher reads parts of MIME user data.
	Part *Part
	// Distributions are the builds of the kubelet that accept more labels than upstream's.
	Distributions []Distribution
}

// A Part is a kind of MIME part that a launcher reads, and cloud-init does not.
type Part struct {
	MediaType string
	// Sign is a word that such a part holds, even if it was given another type.
	Sign string
	// Is reports whether content is that of such a part.
	Is func(content text.Text) bool
}

// A Distribution is a build of the kubelet that accepts some restricted labels.
type Distribution struct {
	// A Node has it if the input holds InputSign, or an argument of the kubelet ArgSign.
	InputSign, ArgSign string
	AllowLabels        []string
}

// Hooks are how a machine has text taken apart. Each gets the machine to write to.
type Hooks struct {
	// UnpackUserData takes apart user data of any kind, which may be in base64.
	UnpackUserData func(m *Machine, userData text.Text)
	// Provision writes the files and runs the commands that a bootstrap config lists.
	Provision func(m *Machine, doc *document.File, spec *yaml.Node)
	// Boot brings a machine that has its files to its Nodes, and asks find before any launcher.
	Boot func(m *Machine, find func(*View) []Judged) Report
	// Review returns findings on the parts of a file that no Node of its report is made from.
	Review func(r *Reading, file text.Text, report *Report) []finding.Finding
}

// A Catalog is all that is known before any input is read. It is safe for concurrent use.
type Catalog struct {
	// Traits are those of every launcher and format.
	Traits     []Traits
	Vocabulary *mention.Vocabulary
	hooks      Hooks
}

// NewCatalog returns the catalog of the traits.
func NewCatalog(hooks Hooks, traits ...Traits) *Catalog {
	var terms []mention.Term
	for _, t := range traits {
		terms = append(terms, t.Terms...)
	}
	return &Catalog{Traits: traits, Vocabulary: mention.NewVocabulary(terms), hooks: hooks}
}

// BearsOnNode reports whether the file at a path is among any [Traits.Files].
func (c *Catalog) BearsOnNode(path string) bool {
	return slices.ContainsFunc(c.Traits, func(t Traits) bool { return t.Files != nil && t.Files.MatchString(path) })
}

// MayDefine reports whether the content of a file has any of the [Traits.Referred].
func (c *Catalog) MayDefine(content string) bool {
	decoded, _ := text.Decode(text.Plain(content))
	has := func(word string) bool { return strings.Contains(decoded.String(), word) }
	// Every object has an apiVersion, and a word is found sooner if its first letter is rare.
	return has("Version") && slices.ContainsFunc(c.Traits, func(t Traits) bool { return slices.ContainsFunc(t.Referred, has) })
}

// IsWritten reports whether the file at a path is among any [Traits.Writes].
func (c *Catalog) IsWritten(path string) bool {
	return slices.ContainsFunc(c.Traits, func(t Traits) bool { return slices.Contains(t.Writes, path) })
}

// HasProgram reports whether a name is among any [Traits.Programs].
func (c *Catalog) HasProgram(name string) bool {
	return slices.ContainsFunc(c.Traits, func(t Traits) bool { return slices.Contains(t.Programs, name) })
}

// allowLabels returns the labels of base, and those of each distribution that is shown.
func (c *Catalog) allowLabels(base []string, shown func(Distribution) bool) []string {
	for _, t := range c.Traits {
		for _, d := range t.Distributions {
			if shown(d) {
				base = slices.Concat(base, d.AllowLabels)
			}
		}
	}
	return base
}
