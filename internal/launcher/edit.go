package launcher

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// Edited is a file with the sources in it, which has been read back and found right.
type Edited struct {
	Data []byte
	// Base is the reading that wrote Data, and Reading is that of Data.
	Base, Reading Reading

	// Labels and Taints are those of the first Node, less the ones with placeholders.
	Labels map[string]string
	Taints []corev1.Taint
	// Deferred and Warnings are those of all Nodes.
	Deferred nodemeta.Spec
	Warnings []nodemeta.Warning

	// taintRoute is where the taints of the first Node stand.
	taintRoute kubelet.Route
}

// Args returns the arguments that the edited file gives the kubelet of its first Node.
func (e *Edited) Args() []string {
	first := e.Reading.Configs()[0]
	return kubelet.Strings(first.Invocation.Args[first.Implied:])
}

// ByRoute divides Labels and Taints into those that are written as flags of the kubelet, and
// those in fields.
func (e *Edited) ByRoute() (inFlags, inFields nodemeta.Spec) {
	inField := e.Reading.Configs()[0].InField
	if inField == nil {
		inField = func(key nodemeta.Key) bool { return e.taintRoute.Config && key.Kind == nodemeta.Taint }
	}
	route := func(key nodemeta.Key) *nodemeta.Spec {
		if inField(key) {
			return &inFields
		}
		return &inFlags
	}
	inFlags.Labels, inFields.Labels = make(map[string]string, len(e.Labels)), map[string]string{}
	for name, value := range e.Labels {
		route(nodemeta.Key{Kind: nodemeta.Label, Name: name}).Labels[name] = value
	}
	for _, taint := range e.Taints {
		s := route(nodemeta.TaintKey(taint))
		s.Taints = append(s.Taints, taint)
	}
	return inFlags, inFields
}

// EditFile is [Edit] for a file that is still in its envelopes. Unless the request
// names the file, it is called by the given name.
func EditFile(editor Editor, name string, data []byte, r Request) (*Edited, error) {
	envelope, err := Open(cmp.Or(r.Name, name), data)
	if err != nil {
		return nil, edge.Err(edge.Findings(err)...)
	}
	return Edit(editor, envelope, r)
}

// Edit is the one way in which a launcher's file is changed. It reads the file, plans
// each Node, writes the plans, and reads its own output back. It returns that output
// only if each Node in it is the planned one, and all else is as it was.
//
// The error joins [*nodemeta.Error] values.
func Edit(editor Editor, envelope Envelope, r Request) (*Edited, error) {
	m, err := kubelet.ToRegister(r.Wanted)
	if err := cmp.Or(err, checkSettings(editor, r)); err != nil {
		return nil, err
	}
	r.Merged = m
	spent := *envelope.Budget
	return kubelet.ForMinor(r.Minor, func(v version.Minor) (*Edited, error) {
		r.Minor, *envelope.Budget = v, spent
		return editForMinor(editor, envelope, r)
	}, func(a, b *Edited) bool { return bytes.Equal(a.Data, b.Data) })
}

// EditValues is [Edit] for a file that is made of a caller's Go values. Nobody sees its lines,
// so findings have only the name.
func EditValues(editor Editor, file []byte, r Request) (*Edited, error) {
	name := r.NameOfBase()
	edited, err := Edit(editor, Bare(text.At(text.Place{File: name}, string(file))), r)
	return edited, edge.ForValues(name, err)
}

// CheckUTF8 refuses a list of Go values that no file could hold unchanged.
func (r Request) CheckUTF8(list string, items []string) error {
	i := slices.IndexFunc(items, func(item string) bool { return !utf8.ValidString(item) })
	if i < 0 {
		return nil
	}
	return edge.Err(finding.Fault(text.Place{File: r.NameOfBase()}, fmt.Sprintf("%s[%d] is not UTF-8", list, i), "leave out the bytes that are no text"))
}

func editForMinor(editor Editor, envelope Envelope, r Request) (*Edited, error) {
	base, faults := editor.Read(envelope.File, r)
	if base == nil {
		return nil, edge.Err(faults...)
	}
	nodes, faults := planAll(base.Configs(), r)
	if len(faults) > 0 {
		return nil, edge.Err(faults...)
	}
	plans := make([]*kubelet.Plan, len(nodes))
	for i, n := range nodes {
		plans[i] = n.plan
	}
	written, writing := base.Write(plans)
	if err := edge.Err(writing...); err != nil {
		return nil, err
	}

	written.Encoding, written.Budget = envelope.Encoding, new(userdata.Budget)
	reading, remaining := editor.Read(written, r)
	if err := edge.Err(remaining...); err != nil {
		return nil, err
	}
	got := readAll(reading.Configs())
	if err := edge.Err(verify(nodes, got, envelope.File, written, r)...); err != nil {
		return nil, err
	}
	edited := &Edited{Data: envelope.close(written.Text.String()), Base: base, Reading: reading, taintRoute: got[0].reading.TaintRoute()}
	edited.summarize(plans, edge.Warnings(slices.Concat(writing, remaining)...))
	return edited, nil
}

func checkSettings(editor Editor, r Request) error {
	var faults []finding.Finding
	for _, s := range r.settings() {
		if !slices.Contains(editor.Takes(), s) {
			faults = append(faults, kubelet.BadOptions(fmt.Sprintf("the file is for %s, which has no use for %s", editor.Name(), s), "leave that out"))
		}
	}
	return edge.Err(faults...)
}

// readNode is one Node of a file, with the reading of its kubelet's invocation.
type readNode struct {
	Config
	reading *kubelet.Reading
}

func readAll(configs []Config) []readNode {
	nodes := make([]readNode, len(configs))
	for i, c := range configs {
		nodes[i] = readNode{c, kubelet.Read(c.Invocation)}
	}
	return nodes
}

// plannedNode is one Node of the file before the edit, and what is to become of it.
type plannedNode struct {
	readNode
	plan *kubelet.Plan
}

// planAll plans each Node. A fault of the sources is the same for all, and is given once.
func planAll(configs []Config, r Request) ([]plannedNode, []finding.Finding) {
	var faults finding.List
	nodes := make([]plannedNode, len(configs))
	// size keeps many Nodes with many entries from taking memory for a file that is too large.
	size := 0
	for i, c := range configs {
		reading := kubelet.Read(c.Invocation)
		plan, failed := c.plan(reading, r)
		if plan != nil {
			size += plan.Size()
			failed = reading.CheckOpenWords(plan, c.Place.File)
		}
		nodes[i] = plannedNode{readNode{c, reading}, plan}
		for _, f := range failed {
			size += len(f.Error())
		}
		faults.AddNew(failed...)
		if size > document.MaxSize && !faults.Failed() {
			cause := fmt.Sprintf("with this Node, the result is larger than the limit of %d MiB for one file", document.MaxSize>>20)
			faults.Add(finding.Exceeded(c.Place, cause, "split it into several"))
		}
		if size > document.MaxSize || faults.Full() {
			break
		}
	}
	return nodes, faults.All()
}

func (c Config) plan(reading *kubelet.Reading, r Request) (*kubelet.Plan, []finding.Finding) {
	if c.Ungated {
		r.Gate, r.AlwaysGate = corev1.Taint{}, false
	}
	return reading.Plan(r.Merged, r.Options, c.Rules)
}

// summarize fills in what the plans and the writer have to say.
func (e *Edited) summarize(plans []*kubelet.Plan, writing []nodemeta.Warning) {
	e.Labels, e.Taints, e.Deferred = plans[0].Labels, plans[0].ResolvedTaints(), plans[0].Deferred
	var warnings []nodemeta.Warning
	for _, p := range plans {
		warnings = append(warnings, p.Warnings...)
		// Each Node has its own room for labels, and a sync must hear of all that miss it.
		if e.Deferred.Labels == nil && len(p.Deferred.Labels) > 0 {
			e.Deferred.Labels = map[string]string{}
		}
		for key, value := range p.Deferred.Labels {
			e.Deferred.Labels[key] = cmp.Or(e.Deferred.Labels[key], value)
		}
	}
	seen := map[nodemeta.Warning]bool{}
	for _, w := range append(warnings, writing...) {
		if !seen[w] {
			seen[w] = true
			e.Warnings = append(e.Warnings, w)
		}
	}
}
