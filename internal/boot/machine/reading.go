package machine

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/boot/template"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
	"github.com/nodemark/nodemark/version"
)

// Options are what the files do not say.
type Options struct {
	// Kubernetes is the kubelet's minor, or zero if it is to be guessed.
	Kubernetes version.Minor
	// Vars has values for placeholders by name.
	Vars map[string]string
	// AllowLabels are restricted keys that the kubelet accepts.
	AllowLabels []string
	// Role is that of a machine whose files do not show one, or "".
	Role Role
	// Tree has the files that the one which is read may refer to. It may be nil.
	Tree Tree
}

// A Role is what a machine is in its cluster.
type Role string

// The roles.
const (
	ControlPlane Role = "control-plane"
	Worker       Role = "worker"
)

// A Reading is the state that the machines of one input share.
type Reading struct {
	Catalog  *Catalog
	Limits   *limit.Meter
	Mentions *mention.Ledger
	// Looped has the bytes of templates and scripts that a loop may repeat.
	Looped text.Set

	options Options
	// name is that of the one file that is read. A root has none.
	name string
	// input is the text of that file, and parsedInput its YAML once a reader has asked for that.
	input       string
	parsedInput *document.File
	// final says that the files are as the machine has them, and no templates.
	final bool
	// decodedBlobs keeps the origins of decoded text the same from one rendering to the next.
	decodedBlobs map[text.Place][]decodedBlob
	// neighbours has the other files of the tree that have been read.
	neighbours map[string]text.Text
	// utf16 has the byte order marks of the texts that were saved as UTF-16.
	utf16 text.Set

	// templates decides the conditions of templates, and conditional has the bytes that only some renderings
	// have. dependsOnArm says that a Node or a script has used any of those.
	templates    *template.Renderings
	conditional  text.Set
	dependsOnArm bool
	// tokens counts those of [Reading.NewToken].
	tokens int
}

func newReading(c *Catalog, o Options) *Reading {
	r := &Reading{Catalog: c, Limits: &limit.Meter{}, options: o, decodedBlobs: map[text.Place][]decodedBlob{}, neighbours: map[string]text.Text{}}
	r.Mentions = mention.NewLedger(c.Vocabulary, r.Limits)
	r.templates = template.NewRenderings(r.Limits)
	return r
}

// ReadFile returns the report for one file. For each rendering of the file, boot gets an empty
// machine and that content, and must bring the machine to its Nodes. The error is for a limit.
func ReadFile(c *Catalog, o Options, name string, data []byte, boot func(*Machine, Input) Report) (*Report, error) {
	if len(data) > limit.MaxSize {
		return nil, edge.Err(limit.TooLarge(name))
	}
	return Read(c, o, Input{Name: name, Text: text.File(name, string(data)), IsScript: IsScriptName(name)}, boot)
}

// An Input is a file, or a text that some tool makes of files.
type Input struct {
	// Name is that of the file to which a finding with no place of its own belongs.
	Name string
	Text text.Text
	// IsScript says that the text is a script if it is of no other kind, even with no "#!".
	IsScript bool
	// Doubts are notes for each Node. IsDoubted says that none of its entries and errors is certain.
	Doubts    []finding.Finding
	IsDoubted bool
}

// Read is [ReadFile] for any input.
func Read(c *Catalog, o Options, in Input, boot func(*Machine, Input) Report) (*Report, error) {
	r := newReading(c, o)
	if !r.Mentions.Holds(in.Text.String(), mention.Hint) && !r.varsMention() {
		return &Report{}, nil
	}
	input := r.admit(in.Text)
	r.name, r.input = in.Name, input.String()
	r.options.AllowLabels = c.allowLabels(o.AllowLabels, func(d Distribution) bool { return strings.Contains(input.String(), d.InputSign) })
	report, err := r.read(func(m *Machine) Report {
		m.doubts, m.doubted = slices.Clip(in.Doubts), in.IsDoubted
		in.Text = r.fill(input)
		return boot(m, in)
	})
	if err != nil {
		return nil, err
	}
	report.Findings = append(report.Findings, c.hooks.Review(r, input, report)...)
	r.noteUnread(report)
	return report, nil
}

// ReadRoot is [ReadFile] for a machine's root directory. The machine that boot gets reads
// each file when it is first asked for. The error may also be for one that cannot be read.
func ReadRoot(c *Catalog, o Options, files fs.FS, boot func(*Machine) Report) (*Report, error) {
	if _, err := fs.Stat(files, "."); err != nil {
		return nil, err
	}
	r, root := newReading(c, o), &root{FS: files, contents: map[string]text.Text{}}
	r.final = true
	report, err := r.read(func(m *Machine) Report {
		m.root = root
		return boot(m)
	})
	if root.err != nil {
		return nil, root.err
	}
	if err != nil {
		return nil, err
	}
	r.noteUnread(report)
	return report, nil
}

// AllowsLabel reports whether the kubelet is said to accept a restricted label.
func (r *Reading) AllowsLabel(key string) bool { return slices.Contains(r.options.AllowLabels, key) }

// Role returns the role of a machine whose files do not show one, or "".
func (r *Reading) Role() Role { return r.options.Role }

// NoteArms records that t has a say in a Node, and with it each condition of a template that t stands under.
func (r *Reading) NoteArms(t text.Text) { r.dependsOnArm = r.dependsOnArm || r.conditional.Overlaps(t) }

// varsMention reports whether a placeholder may bring in what the file lacks.
func (r *Reading) varsMention() bool {
	for _, value := range r.options.Vars {
		if r.Mentions.Holds(value, mention.Certain) {
			return true
		}
	}
	return false
}

// read boots a machine for each rendering of the input, and joins their reports.
func (r *Reading) read(boot func(*Machine) Report) (*Report, error) {
	var outcomes []outcomeReport
	for range r.templates.All {
		var o outcomeReport
		o.used = r.Mentions.Apart(func() { o.Report = boot(newMachine(r, text.Place{})) })
		o.dropped = r.templates.Fails()
		outcomes = append(outcomes, o)
		if r.templates.AreTooMany() && r.coverage(outcomes) == branch.Complete {
			break
		}
	}
	report := r.join(outcomes, r.coverage(outcomes))
	if refusal := r.Limits.Refusal(); refusal != nil {
		refusal.Place.File = cmp.Or(refusal.Place.File, r.name)
		return nil, edge.Err(*refusal)
	}
	for i := range report.Nodes {
		report.Nodes[i].noteMarks()
	}
	report.DropReplaced()
	report.Spent = r.Limits.Spent()
	return &report, nil
}

// coverage returns that of the renderings. Most conditions of a large template have nothing to do with
// a Node, so it is enough if each arm has been read and none has had a say in one.
func (r *Reading) coverage(outcomes []outcomeReport) branch.Coverage {
	coverage := r.templates.Coverage()
	if coverage == branch.EverySide && !r.dependsOnArm && allAgree(outcomes) {
		return branch.Complete
	}
	return coverage
}

// noteUnread gives the report a note for each mention that nothing has accounted for.
func (r *Reading) noteUnread(report *Report) {
	for _, note := range r.Mentions.Unread(len(report.Nodes) > 0) {
		if _, isNeighbour := r.neighbours[note.Place.File]; !isNeighbour {
			report.Findings = append(report.Findings, note)
		}
	}
}

// fill returns the present rendering of t as a template.
func (r *Reading) fill(t text.Text) text.Text {
	return template.Fill(t, template.Context{
		Vars: r.options.Vars, Final: r.final, Script: IsScript(t),
		Limits: r.Limits, Mentions: r.Mentions, Renderings: r.templates, Conditional: &r.conditional, Looped: &r.Looped,
	})
}

// NewToken returns a token, in the place of at, for a value that only the machine knows and that
// need not equal any other. Messages show it as they show a placeholder of that spelling.
func (r *Reading) NewToken(spelling string, at text.Text) text.Text {
	r.tokens++
	return text.At(at.Place(), placeholder.Numbered(spelling, r.tokens))
}

// admit takes in bytes that no reader has seen yet, and enters their mentions. UTF-16
// becomes UTF-8 that still starts with a byte order mark.
func (r *Reading) admit(raw text.Text) text.Text {
	if userdata.IsGzip(raw) {
		r.Mentions.EnterGzip(raw)
		return raw
	}
	content, encoding := text.Decode(raw)
	content = withoutSchemas(content)
	if encoding != text.UTF8 {
		mark := text.At(raw.Place(), ByteOrderMark)
		r.utf16.Add(mark)
		content = text.Join([]text.Text{mark, content}, "")
	}
	unmarked, _ := cutByteOrderMark(content)
	r.Mentions.Enter(unmarked)
	return content
}

// A decodedBlob is content that has been admitted.
type decodedBlob struct {
	content  string
	admitted text.Text
}

// Decoded returns content, which a reader has decoded from blob, ready to be unpacked
// or written. It has the line of the blob, and its own mentions take the place of the
// blob's. Every decoding that loses the origins of its bytes must go through here.
func (r *Reading) Decoded(blob text.Text, content string) text.Text {
	if !r.Limits.Charge(limit.Copied, 4*len(content), blob) {
		return text.Text{}
	}
	place := blob.TrimSpace().Place()
	known := r.decodedBlobs[place]
	r.Limits.Charge(limit.Copied, 4*len(known), blob)
	i := slices.IndexFunc(known, func(each decodedBlob) bool { return each.content == content })
	if i < 0 {
		i = len(known)
		known = append(known, decodedBlob{content, r.admit(text.At(place, content))})
		r.decodedBlobs[place] = known
	}
	r.Mentions.MarkUsed(blob)
	t := r.fill(known[i].admitted)
	for _, set := range []*text.Set{&r.conditional, &r.Looped} {
		if set.Overlaps(blob) {
			set.Add(t)
		}
	}
	return t
}
