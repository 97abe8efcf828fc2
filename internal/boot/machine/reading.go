package machine

import (
	"cmp"
	"io/fs"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/boot/template"
	"github.com/nodemark/nodemark/internal/edge"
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
}

// A Reading is the state that the machines of one input share.
type Reading struct {
	Catalog  *Catalog
	Limits   *limit.Meter
	Mentions *mention.Ledger
	Flow     *mention.Flow

	options Options
	// name is that of the one file that is read. A root has none.
	name string
	// final says that the files are as the machine has them, and no templates.
	final bool
	// decodedBlobs keeps the origins of decoded text the same from one pass to the next.
	decodedBlobs map[blobKey]text.Text
	// utf16 has the byte order marks of the texts that were saved as UTF-16.
	utf16 text.Set

	report Report
	// firstOfPass is the index of the first Node that this pass has added.
	firstOfPass int
}

func newReading(c *Catalog, o Options) *Reading {
	r := &Reading{Catalog: c, Limits: &limit.Meter{}, options: o, decodedBlobs: map[blobKey]text.Text{}}
	r.Mentions = mention.NewLedger(c.Vocabulary, r.Limits)
	r.Flow = mention.NewFlow(r.Mentions)
	return r
}

// ReadFile returns the report for one file. In each pass, boot gets an empty machine and
// the content of the file, and must bring the machine to its Nodes. The error is for a limit.
func ReadFile(c *Catalog, o Options, name string, data []byte, boot func(*Machine, text.Text)) (*Report, error) {
	if len(data) > limit.MaxSize {
		return nil, edge.Err(limit.TooLarge(name))
	}
	r, content := newReading(c, o), string(data)
	if !r.Mentions.Holds(content, mention.Hint) && !r.varsMention() {
		return &Report{}, nil
	}
	r.name = name
	input := r.admit(text.File(name, content), nil)
	r.options.AllowLabels = c.allowLabels(o.AllowLabels, func(d Distribution) bool { return strings.Contains(input.String(), d.InputSign) })
	return r.runPasses(func(m *Machine) { boot(m, r.fill(input)) })
}

// ReadRoot is [ReadFile] for a machine's root directory. The machine that boot gets reads
// each file when it is first asked for. The error may also be for one that cannot be read.
func ReadRoot(c *Catalog, o Options, files fs.FS, boot func(*Machine)) (*Report, error) {
	if _, err := fs.Stat(files, "."); err != nil {
		return nil, err
	}
	r, root := newReading(c, o), &root{FS: files, contents: map[string]text.Text{}}
	r.final = true
	report, err := r.runPasses(func(m *Machine) {
		m.root = root
		boot(m)
	})
	if root.err != nil {
		return nil, root.err
	}
	return report, err
}

// varsMention reports whether a placeholder may bring in what the file lacks.
func (r *Reading) varsMention() bool {
	for _, value := range r.options.Vars {
		if r.Mentions.Holds(value, mention.Certain) {
			return true
		}
	}
	return false
}

// runPasses boots a machine, and then one more for each mention in a branch that has
// not been taken yet.
func (r *Reading) runPasses(boot func(*Machine)) (*Report, error) {
	for pass, unpacked := 0, 0; pass < limit.MaxPasses && unpacked <= limit.MaxUnpacked; pass++ {
		boot(newMachine(r))
		if refusal := r.Limits.Refusal(); refusal != nil {
			refusal.Place.File = cmp.Or(refusal.Place.File, r.name)
			return nil, edge.Err(*refusal)
		}
		r.Mentions.EndPass()
		if !r.Flow.NextPass() {
			break
		}
		unpacked += r.Limits.Used(limit.Unpacked)
		*r.Limits = limit.Meter{}
		r.firstOfPass = len(r.report.Nodes)
	}
	r.report.Findings = append(r.report.Findings, r.Mentions.Unread(len(r.report.Nodes) > 0)...)
	return &r.report, nil
}

func (r *Reading) fill(t text.Text) text.Text {
	return template.Fill(t, template.Context{
		Vars: r.options.Vars, Final: r.final, Script: IsScript(t),
		Limits: r.Limits, Mentions: r.Mentions, Flow: r.Flow,
	})
}

// admit takes in bytes that no reader has seen yet, and enters their mentions. UTF-16
// becomes UTF-8 that still starts with a byte order mark.
func (r *Reading) admit(raw text.Text, within *mention.Mention) text.Text {
	if userdata.IsGzip(raw) {
		r.Mentions.EnterGzip(raw, within)
		return raw
	}
	content, encoding := text.Decode(raw)
	if encoding != text.UTF8 {
		mark := text.At(raw.Place(), ByteOrderMark)
		r.utf16.Add(mark)
		content = text.Join([]text.Text{mark, content}, "")
	}
	unmarked, _ := cutByteOrderMark(content)
	r.Mentions.Enter(unmarked, within)
	return content
}

type blobKey struct {
	place   text.Place
	content string
}

// Decoded returns content, which a reader has decoded from blob, ready to be unpacked
// or written. It has the line of the blob, and its own mentions take the place of the
// blob's. Every decoding that loses the origins of its bytes must go through here.
func (r *Reading) Decoded(blob text.Text, content string) text.Text {
	if r.Limits.Refused() || len(content) > limit.MaxUnpacked {
		r.Limits.Count(limit.Unpacked, len(content), blob)
		return text.Text{}
	}
	key := blobKey{blob.TrimSpace().Place(), content}
	t, ok := r.decodedBlobs[key]
	if !ok {
		outer := r.Mentions.Starting(blob.TrimSpace())
		for open := range r.Mentions.Open(blob) {
			outer = open
		}
		t = r.admit(text.At(key.place, content), outer)
		r.decodedBlobs[key] = t
	}
	r.Mentions.MarkUsed(blob)
	t = r.fill(t)
	for _, set := range []*text.Set{&r.Flow.Conditional, &r.Flow.Looped} {
		if set.Overlaps(blob) {
			set.Add(t)
		}
	}
	return t
}
