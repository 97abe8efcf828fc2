package machine

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
)

// A Node is one that a launcher is putting together. The launcher tells it each text
// that it uses, and then calls [Node.Finish]. From that alone come the accounting of
// mentions, the places of its entries, the guess at the minor and the verdict.
type Node struct {
	// Machine is the machine that becomes the Node.
	Machine *View
	// At is the command, or the key or document, that sets the launcher up.
	At text.Text
	// Windows says that the machine runs Windows.
	Windows bool

	launcher string
	findings []finding.Finding
	// texts and paths are those that the Node depends on.
	texts []text.Text
	paths []string
	// contents are those of the files that it is made from.
	contents []text.Text
	// unknownMarkup has the places of those texts that hold the marks of an unknown template engine. An error there is not certain.
	unknownMarkup map[text.Place]bool
	// doubted says that none of its entries and errors is certain.
	doubted bool
	// byScript says that a script starts its launcher.
	byScript bool
	// allowLabels are the restricted keys that its kubelet accepts.
	allowLabels []string
	minors
}

// NewNode starts a Node whose launcher is set up by the text at.
func (m *View) NewNode(launcher string, at text.Text) *Node {
	m.Limits.Count(limit.Nodes, 1, at)
	n := &Node{Machine: m, At: at, launcher: launcher, doubted: m.doubted, allowLabels: m.options.AllowLabels}
	n.Depend(at)
	return n
}

// NodeOf starts the Node of a command, which sees the files as they were when the command ran.
// It gets what is known of the service that runs the command, if one does.
func (m *View) NodeOf(launcher string, c *Command) *Node {
	n := m.At(c).NewNode(launcher, c.Words[0])
	n.byScript = c.Service == nil || c.Service.Seen == nil
	if c.Service != nil {
		n.Add(c.Service.Findings...)
		n.DependOnPaths(c.Service.Reads...)
	}
	return n
}

// Add gives the Node findings that hold for every minor. A note makes its verdict
// unknown, and an error other than Lost makes it fail.
func (n *Node) Add(findings ...finding.Finding) { n.findings = append(n.findings, findings...) }

// Doubt gives the Node a note on something that may undo all of it. None of its entries and
// errors is then certain.
func (n *Node) Doubt(note finding.Finding) {
	n.Add(note)
	n.doubted = true
}

// IsDoubted reports whether nothing is certain of the Node.
func (n *Node) IsDoubted() bool { return n.doubted }

// Noted returns the places at which the Node has a note so far.
func (n *Node) Noted() map[text.Place]bool {
	noted := map[text.Place]bool{}
	for _, f := range n.findings {
		noted[f.Place] = noted[f.Place] || f.Severity == finding.Note
	}
	return noted
}

// Use says that the Node is made from the texts, so their mentions are accounted for.
func (n *Node) Use(texts ...text.Text) {
	for _, t := range texts {
		n.Depend(t)
		n.warnOfLoop(t)
		n.Machine.Mentions.MarkUsed(t)
	}
}

// UseField is [Node.Use] for a field of a mapping: its key and everything in its value. It
// does nothing if the mapping lacks the key.
func (n *Node) UseField(doc *document.File, mapping *yaml.Node, key string) {
	for _, p := range document.Pairs(mapping) {
		if p.Key.Value == key {
			n.usePair(doc, p)
		}
	}
}

func (n *Node) usePair(doc *document.File, p document.Pair) {
	key := doc.Text(p.Key)
	n.Use(key)
	for _, hole := range HolesIn(doc, key, n.useTree(doc, p.Value, key)) {
		n.Add(Hole(hole, "of "+p.Key.Value))
	}
}

// useTree returns the last scalar that it has used, or last if there is none.
func (n *Node) useTree(doc *document.File, tree *yaml.Node, last text.Text) text.Text {
	if tree.Alias != nil && tree.Kind == yaml.AliasNode {
		n.useTree(doc, tree.Alias, last)
	} else if tree.Kind == yaml.ScalarNode && document.Text(tree) != "" {
		last = doc.Text(tree)
		n.Use(last)
	}
	for _, child := range tree.Content {
		last = n.useTree(doc, child, last)
	}
	return last
}

// HolesIn returns the lines of placeholders alone that stand in a field, from its key to its
// last scalar, or right after it.
func HolesIn(doc *document.File, key, last text.Text) []text.Text {
	var holes []text.Text
	from, to := key.Place().Line, last.Place().Line+1
	first, _ := slices.BinarySearchFunc(doc.Holes, from, func(hole text.Text, line int) int { return hole.Place().Line - line })
	for _, hole := range doc.Holes[first:] {
		line := hole.Place().Line
		if line > to {
			break
		}
		holes = append(holes, hole)
		to = max(to, line+1)
	}
	return holes
}

// UseArgs is [Node.Use] for the words of a command. A mention that is no flag's name, but a
// part of another flag's value, is lost.
func (n *Node) UseArgs(words []text.Text) {
	m := n.Machine
	for _, word := range words {
		n.Depend(word)
		name, _, _ := word.Cut("=")
		if flag := name.TrimSpace(); IsFlag(flag) && !strings.ContainsAny(flag.String(), " \t\n") {
			n.warnOfLoop(name)
			m.Mentions.MarkUsed(name)
		}
		for open := range m.Mentions.Open(word) {
			switch mention := open.At.String(); {
			case open.Blob || !strings.Contains(word.String(), " --"+mention) || placeholder.In(name.String()):
			case mention == syntax.LabelsFlag || mention == syntax.TaintsFlag:
				// The kubelet's reading reports each entry.
				m.Mentions.MarkUsed(open.At)
			default:
				m.Lose(open.At, "it is not a word of its own, but a part of the one before it", kubelet.Unglue)
			}
		}
	}
}

// Depend records that the Node depends on t, without accounting for its mentions.
func (n *Node) Depend(t text.Text) {
	n.texts = append(n.texts, t)
	m := n.Machine
	m.Limits.Charge(limit.Step, 1+t.Len()/32, t)
	m.NoteArms(t)
	if m.IsRoot() || !strings.ContainsAny(t.String(), "{}<>[]()") {
		return
	}
	for line := range t.Lines() {
		if strayMarks.MatchString(placeholder.Mask(line.String())) {
			if n.unknownMarkup == nil {
				n.unknownMarkup = map[text.Place]bool{}
			}
			n.unknownMarkup[line.Place()] = true
			n.unknownMarkup[line.From(line.Len()-1).Place()] = true
		}
	}
}

// strayMarks matches what is left of a template's expression that is of no known engine.
var strayMarks = regexp.MustCompile(`\{[{%]|[%}]\}|[$%]\{|<[%<?]|[%>?]>|\[[\[%]|[%\]]\]|\(\(|\)\)`)

// DependOnPaths records that a change to any of the files may change the Node.
func (n *Node) DependOnPaths(paths ...string) { n.paths = append(n.paths, paths...) }

// DependOnFile records that the Node depends on a file being written, and counts its bytes.
func (n *Node) DependOnFile(f *File) {
	n.Depend(f.Content.Slice(0, min(1, f.Content.Len())))
	n.contents = append(n.contents, f.Content)
	n.Machine.Limits.Charge(limit.Unpacked, f.Content.Len(), f.Content)
}

// warnOfLoop warns of a taints flag that a loop repeats for one kubelet.
func (n *Node) warnOfLoop(t text.Text) {
	looped := &n.Machine.Looped
	i := strings.Index(t.String(), syntax.TaintsFlag)
	if i >= 0 && looped.Overlaps(t.Slice(i, i+1)) && !looped.Overlaps(n.At) {
		n.Add(finding.Warn(finding.TaintsInLoop, t.From(i).Place(),
			"a loop repeats --"+syntax.TaintsFlag+", and a kubelet keeps only the last one, so the taints of all other rounds are lost",
			"join the taints with commas in one flag"))
	}
}

// Open returns a file that the text at names. If the input lacks it, the result is nil,
// and unless the machine's whole root is known, a note says so.
func (n *Node) Open(name string, at text.Text) *File {
	n.DependOnPaths(absolute(name))
	f := n.Machine.File(name)
	if f == nil && !n.Machine.IsRoot() {
		n.Add(Lacks(name, at))
	}
	return f
}
