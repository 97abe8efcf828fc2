package boot

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// A node is a Node that a launcher is putting together. The launcher feeds it each text
// that it uses, and then calls finish. From that alone come the accounting of
// mentions, the doubts about control flow, the guess at the minor and the verdict.
type node struct {
	m        *machine
	launcher string
	at       text.Text
	findings []finding.Finding

	fed    []text.Text
	opened []string
	// conditional has the places of what it was fed from under control flow. If
	// mayDiffer is set, that may decide which of its entries win.
	conditional map[text.Place]bool
	mayDiffer   bool
	// windows says that the machine runs Windows.
	windows bool
	// openShift says that the kubelet is given a label that only OpenShift sets.
	openShift bool
	minors
}

// node starts a Node, whose place is that of at: the command, or the key or document
// that sets the launcher up.
func (m *machine) node(launcher string, at text.Text) *node {
	m.within(&m.counts.nodes, 1, at)
	n := &node{m: m, launcher: launcher, at: at, conditional: map[text.Place]bool{}}
	n.depend(at)
	return n
}

// nodeOf starts the Node of a command. It gets what is known of the service that runs
// the command, if one does.
func (m *machine) nodeOf(launcher string, c *command) *node {
	n := m.node(launcher, c.words[0])
	if c.service != nil {
		c.service.tell(n)
	}
	return n
}

// add gives the Node findings that hold for every minor. A note makes its verdict
// unknown, and an error other than [Lost] makes it fail.
func (n *node) add(findings ...finding.Finding) { n.findings = append(n.findings, findings...) }

// feed says that the Node is made from the texts, so their mentions are accounted for.
func (n *node) feed(texts ...text.Text) {
	for _, t := range texts {
		n.depend(t)
		n.warnOfLoop(t)
		n.m.settle(t)
	}
}

// feedField is feed for a field of a mapping: its key and everything in its value. It
// does nothing if the mapping lacks the key.
func (n *node) feedField(doc *document.File, mapping *yaml.Node, key string) {
	for _, p := range document.Pairs(mapping) {
		if p.Key.Value != key {
			continue
		}
		before := len(n.conditional)
		n.feed(doc.Text(p.Key))
		last := n.feedTree(doc, p.Value, doc.Text(p.Key))
		n.mayDiffer = n.mayDiffer || len(n.conditional) > before
		for _, hole := range holesIn(doc, doc.Text(p.Key), last) {
			n.add(unresolved(hole.Place(), "this placeholder may stand for more of "+key, "give its value, or check the file once it is filled in"))
		}
	}
}

// feedTree returns the last scalar that it has fed.
func (n *node) feedTree(doc *document.File, tree *yaml.Node, last text.Text) text.Text {
	if tree.Alias != nil && tree.Kind == yaml.AliasNode {
		n.feedTree(doc, tree.Alias, last)
	} else if tree.Kind == yaml.ScalarNode && document.Text(tree) != "" {
		last = doc.Text(tree)
		n.feed(last)
	}
	for _, child := range tree.Content {
		last = n.feedTree(doc, child, last)
	}
	return last
}

// holesIn returns the lines of placeholders alone that stand in a field or right after it.
func holesIn(doc *document.File, key, last text.Text) []text.Text {
	var holes []text.Text
	from, to := key.Place().Line, last.Place().Line+1
	first, _ := slices.BinarySearchFunc(doc.Holes, from, func(hole text.Text, line int) int { return hole.Place().Line - line })
	for _, hole := range doc.Holes[first:] {
		line := hole.Place().Line
		if line > to {
			break
		}
		holes, to = append(holes, hole), max(to, line+1)
	}
	return holes
}

// feedArgs is feed for the words of a command. A mention that is no flag's name, but a
// part of another flag's value, is lost.
func (n *node) feedArgs(words []text.Text) {
	for _, word := range words {
		n.depend(word)
		name, _, _ := word.Cut("=")
		if flag := strings.TrimSpace(name.String()); strings.HasPrefix(flag, "-") && !strings.ContainsAny(flag, " \t\n") {
			n.warnOfLoop(name)
			n.m.settle(name)
		}
		for e := range n.m.open(word) {
			if !e.blob && strings.Contains(word.String(), " --"+e.at.String()) && !placeholder.In(name.String()) {
				n.m.lose(e.at, "it is not a word of its own, but a part of the one before it", "take the quotes away; in a unit, write $NAME and not ${NAME}")
			}
		}
	}
}

// depend records that the Node depends on t, without accounting for its mentions.
func (n *node) depend(t text.Text) {
	n.fed = append(n.fed, t)
	if !n.m.conditional.Overlaps(t) {
		return
	}
	for line := range t.Lines() {
		for item := range syntax.Split(line, false) {
			if n.m.conditional.Overlaps(item) {
				if len(n.conditional) == 0 {
					n.add(underControlFlow(item))
				}
				n.conditional[item.Place()], n.conditional[item.From(item.Len()-1).Place()] = true, true
			}
		}
	}
	if len(n.conditional) == 0 && strings.Contains(t.String(), ",") {
		n.add(underControlFlow(t)) // Only a comma between items is.
	}
	n.mayDiffer = n.mayDiffer || n.m.mentioned.Overlaps(t) || !strings.HasPrefix(t.String(), "--")
}

// warnOfLoop warns of a taints flag that a loop repeats for one kubelet.
func (n *node) warnOfLoop(t text.Text) {
	i := strings.Index(t.String(), syntax.TaintsFlag)
	if i >= 0 && n.m.looped.Overlaps(t.Slice(i, i+1)) && !n.m.looped.Overlaps(n.at) {
		n.add(finding.Warn(finding.TaintsInLoop, t.From(i).Place(),
			"a loop repeats --"+syntax.TaintsFlag+", and a kubelet keeps only the last one, so the taints of all other rounds are lost",
			"join the taints with commas in one flag"))
	}
}

// open returns a file that the text at names. If the input lacks it, the result is nil,
// and unless the machine's whole root is known, a note says so.
func (n *node) open(name string, at text.Text) *file {
	n.opened = append(n.opened, absolute(name))
	f := n.m.file(name)
	if f == nil && n.m.root == nil {
		n.add(lacks(name, at))
	}
	return f
}

func lacks(name string, at text.Text) finding.Finding {
	return unresolved(at.Place(), "the input lacks "+shownPath(name)+", which may change the Node", "check the machine's root, or user data that writes the file")
}

var plainPath = regexp.MustCompile(`^[\w./@${}%-]{1,200}$`)

// shownPath returns a path for a message. What does not look like one may be a secret.
func shownPath(name string) string {
	if plainPath.MatchString(name) {
		return "the file " + name
	}
	return "a file"
}

// An outcome is what a launcher makes of its pieces on one minor.
type outcome struct {
	spec     nodemeta.Spec
	findings []finding.Finding
	// uncertain makes the verdict unknown, though no note says why. A warning must.
	uncertain bool
}

// finish judges the Node and adds it to the report. It calls judge for the Node's minor,
// and, if that is a guess and gives errors, for each other minor that is allowed.
func (n *node) finish(judge func(version.Minor) outcome) {
	m := n.m
	if m.refusal != nil {
		return
	}
	minor, result := n.judgeBest(judge)
	changes := n.changed()
	findings := slices.Concat(m.shared, m.doubts, n.findings, changes, result.findings)
	if !m.within(&m.counts.findings, len(findings), n.at) {
		return
	}
	// A file that is empty has no place of its own.
	at := n.at.Place()
	at.File, at.Line = cmp.Or(at.File, m.name), max(at.Line, 1)
	out := Node{File: at.File, Line: at.Line, Launcher: n.launcher, Kubernetes: minor, Verdict: Joins, Spec: result.spec}
	for _, f := range findings {
		if f.Place.Line == 0 {
			f.Place = cmp.Or(text.Place{File: f.Place.File, Line: min(1, len(f.Place.File))}, at)
		}
		switch {
		case f.Code == finding.Limit:
			m.refuse(f)
		case f.Severity == finding.Error && (n.conditional[f.Place] || changes != nil || m.idle || f.Code == finding.Lost && n.mayDiffer):
			if f.Severity = finding.Warning; f.Code != finding.Lost {
				out.Spec = n.despite(f, out.Spec)
			}
		case f.Severity == finding.Error && f.Code != finding.Lost:
			out.Verdict, out.Spec = Fails, nodemeta.Spec{}
		}
		if out.Verdict == Joins && (f.Severity == finding.Note || result.uncertain) {
			out.Verdict = Unknown
		}
		out.Findings = append(out.Findings, m.public(f))
	}
	m.nodes = append(m.nodes, m.addNode(out))
}

// despite returns what is left of a Spec whose Node may not meet a fault. If it does join, it
// lacks the entry at fault. If the launcher is under control flow too, nothing is certain.
func (n *node) despite(fault finding.Finding, s nodemeta.Spec) nodemeta.Spec {
	if n.m.conditional.Overlaps(n.at) && n.conditional[fault.Place] {
		return nodemeta.Spec{}
	}
	if name, ok := strings.CutPrefix(fault.Key, nodemeta.Label.String()+" "); ok {
		delete(s.Labels, name)
	}
	s.Taints = slices.DeleteFunc(s.Taints, func(t corev1.Taint) bool { return nodemeta.TaintKey(t).String() == fault.Key })
	return s
}

// kubeletFile matches the paths that bear on a kubelet, whether or not the input has them.
// The first are those where Cluster API writes kubeadm's configuration.
var kubeletFile = regexp.MustCompile(`^/(etc|run/kubeadm|tmp)/kubeadm[^/]*\.ya?ml$|^/(etc|var/lib|run|usr/lib|lib)/(.*kubelet[^/]*(\.service|\.d/.*|\.env|\.json|\.ya?ml)|(default|sysconfig)/kubelet|kubelet/(config\.yaml|kubeadm-flags\.env)|eks/.*\.(sh|json|ya?ml)|rancher/[^/]*/config\..*|kubernetes/kubelet/config\..*)$`)

// changed returns a note for each change to a file that matters.
func (n *node) changed() []finding.Finding {
	if len(n.m.changes) == 0 {
		return nil
	}
	var fed text.Set
	for _, t := range n.fed {
		fed.Add(t)
	}
	var notes []finding.Finding
	for name, at := range n.m.changes {
		f := n.m.byPath[name]
		if !n.m.within(&n.m.counts.steps, 1, n.at) {
			break
		}
		if slices.Contains(n.opened, name) || kubeletFile.MatchString(name) || f != nil && fed.Overlaps(f.content) {
			notes = append(notes, unresolved(at, fmt.Sprintf("this changes %s in a way that is not followed", shownPath(name)), "write the file whole, or check the machine's root"))
		}
	}
	return notes
}
