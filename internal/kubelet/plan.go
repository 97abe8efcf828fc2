package kubelet

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/gate"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

const (
	// BaseName is the name of the source that a plan makes of the invocation.
	BaseName = "base"
	// NoAnnotations says why an annotation cannot be registered.
	NoAnnotations = "a kubelet cannot set annotations"
	// ApplyLater is the way out for an entry that cannot be registered.
	ApplyLater = "apply it to the Node once that has joined"
)

// Plan is what a kubelet should be told to register.
type Plan struct {
	// LabelList is the value of --node-labels, and Labels has its resolved entries.
	LabelList string
	Labels    map[string]string
	// Taints has the opaque ones first, and then the others by key and effect. The
	// gate is among them as a startup taint.
	Taints []Entry
	// Deferred has the labels and annotations that the kubelet cannot carry.
	Deferred nodemeta.Spec
	// Warnings has those of the merge, and then those of the plan.
	Warnings []nodemeta.Warning
	// BaseRoute is where the taints of the base stand.
	BaseRoute Route
	// LeftToKubelet is the cloud provider's taint, if it is wanted and the kubelet adds it.
	LeftToKubelet *Entry

	// labelEntries is made on first use, since rendering flags has no need of it.
	labelEntries []Entry
	// wanted has the keys of the sources alone, in order, if there is a base. gate is the
	// key of the gate, if that is among the Taints.
	wanted []nodemeta.Key
	gate   nodemeta.Key
	// keepsTaints says that a templated base gives its Node these very taints already.
	keepsTaints bool
}

// LabelEntries returns the entries of LabelList. The caller must not change them.
func (p *Plan) LabelEntries() []Entry {
	if p.labelEntries == nil {
		p.labelEntries = make([]Entry, 0, len(p.Labels))
		for item := range syntax.Items(text.Plain(p.LabelList), true) {
			p.labelEntries = append(p.labelEntries, NewEntry(nodemeta.Label, item, true))
		}
	}
	return p.labelEntries
}

// Restates reports whether a key that the base has is also asked for by a source, or as the gate.
func (p *Plan) Restates(key nodemeta.Key) bool {
	_, wanted := slices.BinarySearchFunc(p.wanted, key, nodemeta.Key.Compare)
	return wanted || key == p.gate
}

// Size returns fewer bytes than it takes to write the plan in any format.
func (p *Plan) Size() int {
	size := len(p.LabelList)
	for _, e := range p.Taints {
		size += len(e.Key.Name) + len(e.Value) + len(e.Key.Effect)
	}
	return size
}

// TaintList returns the value of --register-with-taints for some of a plan's taints.
func TaintList(taints []Entry) string {
	items := make([]string, len(taints))
	for i, e := range taints {
		items[i] = e.Item()
	}
	return strings.Join(items, ",")
}

// ResolvedTaints returns the taints that hold no placeholder.
func (p *Plan) ResolvedTaints() []corev1.Taint {
	var taints []corev1.Taint
	for _, e := range p.Taints {
		if !e.Unresolved {
			taints = append(taints, e.Taint())
		}
	}
	return taints
}

// planner is the state of one call of Plan.
type planner struct {
	Plan
	Rules
	options Options
	reading *Reading
	faults  finding.List
	// base is in the order of [lastOfEach], and keyed is its part that is not opaque.
	base, keyed []Entry
	// replaced has the taints that Options.ReplaceTaints has taken out of base.
	replaced  []Entry
	overruled *Overruled
	// before is the Node of the invocation as it stands, if it names anything.
	before *Outcome
	// wellKnown says that the merge has a key of Kubernetes' own. No other is doubtful.
	wellKnown bool
}

// Plan puts the sources of m over what is meant. It returns a plan, or else the
// faults, those that would keep the edited invocation from registering included.
func (r *Reading) Plan(m *nodemeta.Merged, o Options, rules Rules) (*Plan, []finding.Finding) {
	p := &planner{Rules: rules, options: o, reading: r, overruled: o.Overruled(m)}
	p.checkOptions(m)
	p.readBase()
	if len(p.base) > 0 {
		all, err := m.Over(source(BaseName, p.overruled.mergeable(p.base)))
		p.faults.Add(edge.Findings(err)...)
		if err == nil {
			m, p.wanted = all, p.overruled.setKeys()
		}
	}
	p.Warnings = m.Warnings()
	m, syncOnly := m.WithoutSyncOnly()
	if syncOnly && !o.Defer {
		p.faults.Add(finding.Finding{
			Code: finding.Unregistrable, Severity: finding.Error, Place: optionsPlace,
			Cause: "a source is for the sync alone, so rendering leaves it out", Remedy: ApplyLater,
		})
	}
	p.sortOut(m)
	if p.faults.Failed() {
		return nil, p.faults.All()
	}
	if gate.IsSet(o.Gate) && (o.AlwaysGate || syncOnly || len(p.Deferred.Labels)+len(p.Deferred.Annotations) > 0) {
		p.addGate()
	}
	p.BaseRoute = r.TaintRoute()
	p.keepsTaints = r.in.Templated && p.before != nil && sameItems(p.Taints, slices.Concat(p.before.Taints, r.in.Later))
	p.warn(m)
	return &p.Plan, nil
}

// optionsPlace is where a fault of the options stands.
var optionsPlace = text.Place{File: "options"}

// BadOptions returns the fault of options that do not go together.
func BadOptions(cause, remedy string) finding.Finding {
	return finding.Finding{Code: finding.InvalidOptions, Severity: finding.Error, Place: optionsPlace, Cause: cause, Remedy: remedy}
}

func (p *planner) checkOptions(m *nodemeta.Merged) {
	switch o := p.options; {
	case gate.IsSet(o.Gate) && !o.Defer:
		p.faults.Add(BadOptions("a gate waits for what is deferred, and nothing may be deferred", "allow that, or leave the gate out"))
	case !gate.IsSet(o.Gate) && o.AlwaysGate:
		p.faults.Add(BadOptions("the gate is always to be registered, but there is none", "give its taint"))
	default:
		p.faults.Add(edge.Findings(gate.Check(o.Gate, m))...)
	}
}

// readBase finds the lowest source, and what would stop the kubelet after any edit.
func (p *planner) readBase() {
	r := p.reading
	if len(r.flags)+len(r.in.Layers)+len(r.lists)+len(r.in.Later) == 0 {
		return
	}
	k := &kubelet{Reading: r, Target: p.Target}
	if p.options.KeepRegistered {
		k.overruled = p.overruled
	}
	k.start(true)
	for _, f := range r.flags {
		if inner, ok := f.swallowed(); ok {
			k.faults.Add(r.wordFault(f.start, "this flag has no value, so it takes the --"+inner.name+" after it as one", "give it a value, or drop it"))
		} else if inner := f.glued(); len(inner) > 0 {
			k.faults.Add(r.wordFault(f.start, "--"+inner[0].name+" is a part of this flag's value, and no word of its own", oneWordEach))
		}
	}
	startFaults := k.faults.All()
	k.register()
	p.before = &k.Outcome

	base, faults := r.meant(p.overruled)
	switch {
	case p.options.KeepRegistered:
		base, faults = slices.Concat(k.Labels, k.Taints, r.in.Later), slices.Concat(r.faults.All(), k.Faults)
	case len(faults) == 0:
		faults = startFaults
		// On some minors a list survives what was meant to clear it.
		base = slices.Concat(slices.DeleteFunc(slices.Clone(k.Taints), func(e Entry) bool { return e.Opaque() || len(k.Faults) > 0 }), base)
	}
	p.faults.Add(faults...)
	if len(faults) == 0 {
		p.setBase(lastOfEach(base))
	}
}

// setBase keeps the entries as the base, less the taints that are replaced. One that a source
// decides on stays, so that the merge sees what it removes.
func (p *planner) setBase(entries []Entry) {
	p.base = entries[:0]
	for _, e := range entries {
		if p.options.ReplaceTaints && e.Key.Kind == nodemeta.Taint && !p.overruled.bySource(e) {
			p.replaced = append(p.replaced, e)
		} else {
			p.base = append(p.base, e)
		}
	}
	if first := slices.IndexFunc(p.base, func(e Entry) bool { return !e.Opaque() }); first >= 0 {
		p.keyed = p.base[first:]
	}
}

// inBase returns the base's entry for a key.
func (p *planner) inBase(key nodemeta.Key) (Entry, bool) {
	if i, found := slices.BinarySearchFunc(p.keyed, key, func(e Entry, key nodemeta.Key) int { return e.Key.Compare(key) }); found {
		return p.keyed[i], true
	}
	return Entry{}, false
}

// fromBase reports whether no source has the last word on a key of the merge.
func (p *planner) fromBase(key nodemeta.Key) bool {
	return len(p.base) > 0 && !p.Restates(key)
}

// entry returns an entry of the merge with its place, and its placeholders.
func (p *planner) entry(e nodemeta.Entry) Entry {
	if p.fromBase(e.Key) {
		own, _ := p.inBase(e.Key)
		return own
	}
	return Entry{Key: e.Key, Value: e.Value, Startup: e.Startup, Place: text.Place{File: e.Source, Line: e.Line}}
}

// sortOut divides the merge into labels, taints and what is deferred.
func (p *planner) sortOut(m *nodemeta.Merged) {
	// What is unknown until boot goes first, so that our labels win over it.
	var list strings.Builder
	count, size := 0, 0
	for e := range m.All() {
		p.wellKnown = p.wellKnown || strings.HasSuffix(keys.Prefix(e.Key.Name), "kubernetes.io")
		if e.Key.Kind == nodemeta.Label {
			count, size = count+1, size+len(e.Key.Name)+len(e.Value)+len("=,")
		}
	}
	list.Grow(size)
	for _, e := range p.base[:len(p.base)-len(p.keyed)] {
		if e.Key.Kind == nodemeta.Label {
			list.WriteString(e.Item() + ",")
		} else {
			p.Taints = append(p.Taints, e)
		}
	}
	overflow := p.overflow(m, list.Len())

	p.Labels = make(map[string]string, count)
	for merged := range m.All() {
		if p.faults.Full() {
			return
		}
		// Most entries are labels that can be registered, and need no place.
		if merged.Key.Kind == nodemeta.Label && p.refusal(merged.Key.Name) == "" && !overflow[merged.Key.Name] && !p.fromBase(merged.Key) {
			p.Labels[merged.Key.Name] = merged.Value
			list.WriteString(merged.Key.Name)
			list.WriteByte('=')
			list.WriteString(merged.Value)
			list.WriteByte(',')
			continue
		}
		switch e := p.entry(merged); {
		case e.Key.Kind == nodemeta.Taint:
			p.addTaint(e)
		case e.Key.Kind == nodemeta.Annotation:
			p.Deferred.Annotations = p.deferEntry(p.Deferred.Annotations, e, NoAnnotations)
		case p.refusal(e.Key.Name) != "" || overflow[e.Key.Name]:
			p.Deferred.Labels = p.deferEntry(p.Deferred.Labels, e, p.refusal(e.Key.Name))
		default:
			list.WriteString(e.Item() + ",")
			if !e.Unresolved {
				p.Labels[e.Key.Name] = e.Value
			}
		}
	}
	p.LabelList = strings.TrimSuffix(list.String(), ",")
	if len(p.LabelList) > MaxWord/2 {
		p.faults.Add(CheckWord("--" + syntax.LabelsFlag + "=" + p.LabelList)...)
	}
}

// refusal says why a label cannot be registered, or returns "".
func (p *planner) refusal(key string) string {
	switch {
	case !p.MayLabel(key):
		return p.Restricted()
	case p.Refuses != nil:
		return p.Refuses(key)
	}
	return ""
}

// overflow returns the labels that do not fit in LabelRoom, of which some bytes are
// used. Those of the base take their room first, and then each other one that fits.
func (p *planner) overflow(m *nodemeta.Merged, used int) map[string]bool {
	if p.LabelRoom == 0 || !p.options.Defer {
		return nil
	}
	overflow := map[string]bool{}
	for _, ofBase := range []bool{true, false} {
		for e := range m.All() {
			if _, has := p.inBase(e.Key); has != ofBase || e.Key.Kind != nodemeta.Label || p.refusal(e.Key.Name) != "" {
				continue
			}
			if length := len(p.entry(e).Item()); ofBase || used+length <= p.LabelRoom {
				used += length + len(",")
			} else {
				overflow[e.Key.Name] = true
			}
		}
	}
	return overflow
}

// addTaint leaves out the cloud provider's taint where the kubelet appends it, which
// it does without looking for one that is there.
func (p *planner) addTaint(e Entry) {
	if e.IsCloudTaint() && p.reading.flags.externalCloud() {
		if _, listed := p.inBase(e.Key); !listed || !p.keepsCloudTaint() {
			p.LeftToKubelet = &e
			return
		}
	}
	p.Taints = append(p.Taints, e)
}

func (p *planner) addGate() {
	g := Entry{Key: nodemeta.TaintKey(p.options.Gate), Value: p.options.Gate.Value, Startup: true, Place: optionsPlace}
	p.Taints, p.gate = lastOfEach(append(p.Taints, g)), g.Key
}

func (p *planner) deferEntry(deferred map[string]string, e Entry, cause string) map[string]string {
	if e.Unresolved || !p.options.Defer {
		code, detail := finding.Unregistrable, finding.Detail(cause, ApplyLater)
		if e.Unresolved {
			code, detail = finding.Invalid, finding.Detail(cause+", and a placeholder cannot be deferred", "use a key of your own")
		}
		fault := finding.FieldFault(e.Place, field.Forbidden(field.NewPath(fmt.Sprint(e.Key.Kind, "s")).Key(e.Key.Name), detail))
		fault.Code, fault.Key = code, firstKey(e)
		p.faults.Add(fault)
		return nil
	}
	if deferred == nil {
		deferred = map[string]string{}
	}
	deferred[e.Key.Name] = e.Value
	return deferred
}
