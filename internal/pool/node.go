package pool

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// report returns what the pool comes to. The faults of the declaration itself are certain, whatever
// its machines would do, so it is judged alone first.
func (p *Pool) report() machine.Report {
	if p.m.Limits.Refused() {
		return machine.Report{}
	}
	// If the Setup is booted too, only that reading counts towards the limits on what a report may hold.
	tally := p.m.Limits.Tally
	var alone machine.Judged
	used := p.m.Mentions.Apart(func() { alone = p.nodeAlone() })
	if alone.Verdict == machine.Fails {
		p.m.Mentions.MarkAllUsed(used)
		p.passOverSetup()
		alone.Findings = slices.DeleteFunc(alone.Findings, func(f finding.Finding) bool { return p.Unstarted != nil && f == *p.Unstarted })
		return machine.Report{Nodes: []machine.Judged{alone}}
	}
	var report machine.Report
	if !p.Setup.IsEmpty() {
		p.m.Limits.Tally = tally
		report = p.m.BootPool(machine.Pool{Provisioner: p.kind.Name, At: p.at.Place(), Adopt: p.adopt, Includes: p.includes}, p.Setup)
	}
	if len(report.Nodes) == 0 {
		p.m.Mentions.MarkAllUsed(used)
		report.Nodes = []machine.Judged{alone}
	}
	p.noteOpenMentions(report.Nodes)
	return report
}

// nodeAlone returns the Node of a kubelet that gets the registered entries and nothing else.
func (p *Pool) nodeAlone() machine.Judged {
	n := p.m.NewNode(p.kind.Name, p.at.Start())
	p.describe(n)
	n.Add(p.Setup.Doubts...)
	if p.Unstarted != nil {
		n.Add(*p.Unstarted)
	}
	registered := n.Kubelet(kubelet.Invocation{Args: p.Flags(p.registered)})
	return n.Finish(func(v version.Minor) machine.Prediction {
		d := newDraft(registered(v))
		if p.Unstarted != nil {
			for _, e := range p.registered {
				d.Doubtful = append(d.Doubtful, e.Key())
			}
		}
		return p.complete(n, d)
	})
}

// adopt makes the pool's Node of one that a launcher has found in its Setup.
func (p *Pool) adopt(n *machine.Node, predict machine.Predictor) machine.Predictor {
	if p.doubt != nil {
		n.Doubt(*p.doubt)
	}
	if p.Review != nil {
		predict = p.Review(n, predict)
	}
	p.describe(n)
	return func(v version.Minor) machine.Prediction {
		d := newDraft(predict(v))
		p.addLacking(n, d)
		return p.complete(n, d)
	}
}

func (p *Pool) describe(n *machine.Node) {
	n.StateVersion(p.Version)
	n.Use(p.used...)
	n.Add(p.findings...)
}

// addLacking accounts for the registered entries that the Setup does not give the Node.
func (p *Pool) addLacking(n *machine.Node, d *draft) {
	isSettled := n.IsSettled(d.Prediction)
	listsNothing := !slices.ContainsFunc(slices.Collect(maps.Keys(d.values)), func(key nodemeta.Key) bool { return !slices.Contains(d.Added, key) })
	isReported := map[string]bool{}
	for _, f := range d.Findings {
		isReported[f.Key] = true
	}
	for _, e := range p.registered {
		if _, has := d.values[e.Key()]; has || isReported[e.Key().String()] {
			continue
		}
		cause := "the Node may lack " + e.String() + ", since its user data sets the kubelet up too"
		f := machine.Unresolved(e.Place(), cause, "list all entries in one of the two")
		if p.Lacking != nil {
			f = p.Lacking(e)
		} else if listsNothing && isSettled {
			d.add(e)
			continue
		}
		if f.Severity == finding.Error && (!isSettled || e.IsOpen()) {
			f.Severity, f.Cause = finding.Warning, "unless something unseen passes it on: "+f.Cause
			d.Uncertain = true
		}
		d.Findings = append(d.Findings, f)
		if f.Severity != finding.Error {
			d.suppose(e)
		}
	}
}

// complete adds what the provisioner does once the Node has registered.
func (p *Pool) complete(n *machine.Node, d *draft) machine.Prediction {
	if !p.m.Limits.Charge(limit.Step, len(p.applied)+len(p.supposed)+len(p.registered)+len(d.values), p.at.Start()) {
		return d.Prediction
	}
	d.Spec.Taints = slices.DeleteFunc(d.Spec.Taints, func(t corev1.Taint) bool { return slices.Contains(p.Omits, t.Key) })
	maps.DeleteFunc(d.Spec.Labels, func(name, _ string) bool { return slices.Contains(p.Omits, name) })
	if !p.isWriteRefused {
		for _, e := range p.applied {
			d.add(e)
		}
	}
	for _, e := range p.supposed {
		d.suppose(e)
	}
	for _, e := range slices.Concat(p.registered, p.applied) {
		if e.isOwn {
			d.Added = append(d.Added, e.Key())
		}
	}
	d.Uncertain = d.Uncertain || p.isUncertain
	d.Findings = append(d.Findings, p.hints.compare(d.Spec, n.IsSettled(d.Prediction))...)
	return d.Prediction
}

// A draft is a prediction that a pool adds to.
type draft struct {
	machine.Prediction
	// values has the value of each label and taint of Spec.
	values map[nodemeta.Key]string
}

// newDraft returns a draft that shares nothing with the prediction.
func newDraft(p machine.Prediction) *draft {
	d := &draft{p, map[nodemeta.Key]string{}}
	d.Findings, d.Doubtful, d.Added = slices.Clip(p.Findings), slices.Clip(p.Doubtful), slices.Clip(p.Added)
	d.Spec = nodemeta.Spec{Labels: map[string]string{}, Annotations: map[string]string{}, Taints: slices.Clone(p.Spec.Taints)}
	maps.Copy(d.Spec.Labels, p.Spec.Labels)
	maps.Copy(d.Spec.Annotations, p.Spec.Annotations)
	for name, value := range p.Spec.Labels {
		d.values[nodemeta.Key{Kind: nodemeta.Label, Name: name}] = value
	}
	for _, t := range p.Spec.Taints {
		d.values[nodemeta.TaintKey(t)] = t.Value
	}
	return d
}

func (d *draft) add(e Entry) {
	key, value := e.Key(), e.Value.String()
	old, has := d.values[key]
	switch {
	case e.IsOpen():
		d.Findings = append(d.Findings, machine.Unresolved(e.Place(), e.String()+" holds a placeholder, so it cannot be told", "give its value"))
		if e.Kind == nodemeta.Label {
			delete(d.Spec.Labels, key.Name) // Whatever it becomes replaces that.
		}
		return
	case e.Kind == nodemeta.Label:
		d.Spec.Labels[key.Name] = value
	case e.Kind == nodemeta.Annotation:
		d.Spec.Annotations[key.Name] = value
	case !has:
		d.Spec.Taints = append(d.Spec.Taints, corev1.Taint{Key: key.Name, Value: value, Effect: key.Effect})
	case old != value:
		cause := "the Node has " + e.String() + " with another value already, and only one of the two stays"
		d.Findings = append(d.Findings, finding.Warn(finding.Lost, e.Place(), cause, "give it once"))
		d.Doubtful = append(d.Doubtful, key)
		d.Uncertain = true
		return
	}
	d.values[key] = value
}

// suppose adds an entry that the Node may lack.
func (d *draft) suppose(e Entry) {
	if old, has := d.values[e.Key()]; !has || old != e.Value.String() {
		d.add(e)
		d.Doubtful = append(d.Doubtful, e.Key())
	}
}

// ownTexts returns the texts of the declaration and of its Setup.
func (p *Pool) ownTexts() []text.Text {
	return slices.AppendSeq(slices.Clone(p.Setup.UserData), p.at.texts())
}

// passOverSetup accounts for the user data of a pool that makes no machine, as far as that is its own.
func (p *Pool) passOverSetup() {
	for t := range p.at.texts() {
		p.m.Mentions.MarkUsed(t)
	}
}

// noteOpenMentions gives the Nodes a note for each mention in the pool that none of them has used.
func (p *Pool) noteOpenMentions(nodes []machine.Judged) {
	for _, t := range p.ownTexts() {
		for open := range p.m.Mentions.Open(t) {
			note := open.Note()
			if !p.m.Limits.Count(limit.Findings, len(nodes), open.At) {
				return
			}
			for i := range nodes {
				nodes[i].AddNote(note)
			}
			p.m.Mentions.MarkUsed(open.At)
		}
	}
}
