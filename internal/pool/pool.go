package pool

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// A Pool is one group of machines, as its kind describes it.
type Pool struct {
	// Version is the version of Kubernetes, if the declaration states one.
	Version text.Text
	// Setup is what the provisioner gives each machine. Its launchers then give the pool's Node. If
	// it is empty, or starts no kubelet, the provisioner is taken to start one with the registered entries.
	Setup machine.Setup
	// Unstarted is set if only the Setup can start a kubelet. It is the note for when none is seen to.
	Unstarted *finding.Finding
	// Lacking is set if only the Setup can pass the registered entries on. It returns the finding for
	// one that the Node lacks: an error if it is lost, and a note if it may still arrive.
	Lacking func(Entry) finding.Finding
	// Review may add the provisioner's findings on the Node that the Setup registers.
	Review func(*machine.Node, machine.Predictor) machine.Predictor
	// Omits has the names of the entries that a report leaves out: the taints that the provisioner or
	// its cloud takes off a new Node, and the labels of its own bookkeeping.
	Omits []string
	// AppliesUnchecked says that nothing validates the entries that are read next until a controller
	// writes them. With a bad one the Node still joins, and gets none that are applied.
	AppliesUnchecked bool

	m    *machine.View
	kind *Kind
	at   Value

	registered, applied, supposed []Entry
	hints                         hints
	findings                      []finding.Finding
	// isUncertain says that a warning among the findings may stop the Node, and isWriteRefused that no applied entry arrives.
	isUncertain, isWriteRefused bool
	// doubt is the note of [Pool.Doubt].
	doubt *finding.Finding
	// used has the texts that the pool is made from, and isRead the keys of the fields that have them.
	used   []text.Text
	isRead map[*yaml.Node]bool
	// includes has the names of the other files that it is made from.
	includes []string
}

// Declare starts a pool of the object. All of the value at is about that pool.
func (o Object) Declare(at Value) *Pool {
	p := &Pool{m: o.file.m, kind: o.kind, at: at, isRead: map[*yaml.Node]bool{}}
	if p.m.Limits.Charge(limit.Record, 4, at.Start()) {
		*o.pools = append(*o.pools, p)
	}
	p.NoteHoles(at)
	return p
}

// Register says that the kubelet registers the entries, which must then obey its rules.
func (p *Pool) Register(entries ...Entry) { p.registered = append(p.registered, entries...) }

// Apply says that a controller puts the entries on the Node, so they may be any. A label replaces
// one with its key, and a taint does not.
func (p *Pool) Apply(entries ...Entry) { p.applied = append(p.applied, entries...) }

// Suppose says that the Node may get the entries. The note says what that depends on.
func (p *Pool) Suppose(note finding.Finding, entries ...Entry) {
	p.Add(note)
	p.supposed = append(p.supposed, entries...)
}

// OwnLabel returns a label that the provisioner adds, whatever the pool lists.
func (p *Pool) OwnLabel(name, value string) Entry {
	return Entry{Kind: nodemeta.Label, Name: p.Own(name), Value: p.Own(value), isOwn: true}
}

// OwnTaint is [Pool.OwnLabel] for a taint with no value.
func (p *Pool) OwnTaint(name, effect string) Entry {
	return Entry{Kind: nodemeta.Taint, Name: p.Own(name), Value: p.Own(""), Effect: p.Own(effect), isOwn: true}
}

// Own returns text that the provisioner writes by itself, at the place of the pool.
func (p *Pool) Own(s string) text.Text { return p.m.Own(p.at.Place(), s) }

// OwnAt is [Pool.Own] for text that stands for something at another place.
func (p *Pool) OwnAt(place text.Place, s string) text.Text { return p.m.Own(place, s) }

// Use says that the pool is made from the values, so their mentions are accounted for.
func (p *Pool) Use(values ...Value) {
	for _, v := range values {
		p.isRead[v.key] = true
		p.used = slices.AppendSeq(p.used, v.texts())
	}
}

// UseKeys is [Pool.Use] for the keys of fields alone, whose values have parts for other pools too.
func (p *Pool) UseKeys(fields ...Value) {
	for _, field := range fields {
		p.UseText(field.Key())
	}
}

// UseText is [Pool.Use] for one text.
func (p *Pool) UseText(t text.Text) { p.used = append(p.used, t) }

// Mentions reports whether a value has a mention of labels or taints.
func (p *Pool) Mentions(v Value) bool {
	for t := range v.texts() {
		if p.m.Mentions.In(t) {
			return true
		}
	}
	return false
}

// Include says that a file of the tree is a part of the pool, and describes no machine by itself.
func (p *Pool) Include(name string) { p.includes = append(p.includes, name) }

// Add gives findings to the pool's Node.
func (p *Pool) Add(findings ...finding.Finding) {
	if len(findings) > 0 && p.m.Limits.Charge(limit.Record, len(findings), p.at.Start()) {
		p.findings = append(p.findings, findings...)
	}
}

// NoteOpen gives a note for each of the values that is a placeholder, or is a mapping with one for a key.
func (p *Pool) NoteOpen(values ...Value) {
	for _, v := range values {
		if v.IsOpen() || slices.ContainsFunc(v.Fields(), func(field Value) bool { return field.KeyValue().IsOpen() }) {
			p.Add(machine.Hole(v.Start(), "of the pool"))
		}
	}
}

// Doubt gives a note on something that may undo all that the Setup gives. None of its entries and errors is then certain.
func (p *Pool) Doubt(note finding.Finding) {
	p.Add(note)
	p.doubt = &note
}

// NoteHoles gives a note for each line of a value that is only a placeholder.
func (p *Pool) NoteHoles(v Value) {
	for _, hole := range v.Holes() {
		p.Add(machine.Hole(hole, "of the pool"))
	}
}

// Refuse gives the fault for an entry that the provisioner does not accept. The reason completes "because".
func (p *Pool) Refuse(e Entry, reason, remedy string) {
	p.Add(finding.Fault(e.Place(), fmt.Sprintf("%s refuses %s, because %s", p.kind.Name, e, reason), remedy))
}

// MayRefuse is [Pool.Refuse] for a rule that only some releases have, and gives a warning. Releases is as in "before 1.9".
func (p *Pool) MayRefuse(e Entry, releases, reason, remedy string) {
	p.Add(finding.Warn(finding.Invalid, e.Place(), fmt.Sprintf("%s %s refuses %s, because %s", p.kind.Name, releases, e, reason), remedy))
	p.isUncertain = true
}
