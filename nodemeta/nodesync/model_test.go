package nodesync

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

var modelRuns = flag.Uint64("model.runs", 200, "number of seeded sequences in TestModel")

// There are few keys and two values, so that the parties collide all the time.
var modelKeys = []nodemeta.Key{
	labelKey("a"), labelKey(role), labelKey("node-role.kubernetes.io/x"), labelKey("p.io/a"),
	{Kind: nodemeta.Annotation, Name: "n"},
	{Kind: nodemeta.Taint, Name: "t", Effect: "NoExecute"}, taintKey("t"), taintKey("u"),
}

var modelKeysSorted = sortKeys(slices.Clone(modelKeys))

type modelOwner struct {
	options Options
	want    *nodemeta.Merged
	synced  bool           // since the Node registered
	holds   []nodemeta.Key // what it really claimed, whatever its record says now
}

// model is one Node and everyone who writes to it.
type model struct {
	*testing.T
	random    *rand.Rand
	node      *corev1.Node
	owners    []*modelOwner
	peerWants map[nodemeta.Key]string
	// peer is Cluster API, or a field manager that applies with force.
	peer       string
	oldRecords []string
	// tampered means that a record may say what its owner never did.
	tampered bool
}

func TestModel(t *testing.T) {
	for seed := range *modelRuns {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := newModel(t, seed)
			for range 3 {
				for range 15 {
					m.step()
				}
				m.settle()
			}
		})
	}
}

func newModel(t *testing.T, seed uint64) *model {
	m := &model{T: t, random: rand.New(rand.NewPCG(seed, 0)), oldRecords: []string{"{"}, peer: clusterAPI}
	if m.oneIn(3) {
		m.peer = `field manager "applier"`
	}
	for i := range 2 + m.random.IntN(2) {
		o := Options{Owner: fmt.Sprintf("o%d.example.com", i), Force: m.oneIn(3), AsNode: i == 2 && m.oneIn(2)}
		if m.oneIn(3) {
			o.Adopt = m.someKeys()
		}
		if m.oneIn(3) {
			o.Overwrite, o.RemoveKeys = m.someKeys(), m.someKeys()
		}
		o.RemoveUnclaimed = m.oneIn(4)
		if m.oneIn(4) {
			o.Prefixes = []string{"p.io", "node-role.kubernetes.io"}
		}
		if !o.AsNode && m.oneIn(2) {
			o.Gate, o.Initialize = gateTaint, m.oneIn(2)
		}
		t.Logf("%+v", o)
		m.owners = append(m.owners, &modelOwner{options: o, want: m.someWant()})
	}
	m.register()
	return m
}

func (m *model) oneIn(n int) bool { return m.random.IntN(n) == 0 }

func (m *model) value() string { return []string{"1", "22"}[m.random.IntN(2)] }

func (m *model) someKeys() []nodemeta.Key {
	return sortKeys(slices.DeleteFunc(slices.Clone(modelKeys), func(nodemeta.Key) bool { return !m.oneIn(3) }))
}

func (m *model) someWant() *nodemeta.Merged {
	var text []string
	for _, k := range m.someKeys() {
		switch n := m.random.IntN(6); {
		case n == 0:
			text = append(text, fmt.Sprintf("remove: {%ss: ['%s']}", k.Kind, keyText(k)))
		case k.Kind != nodemeta.Taint:
			text = append(text, fmt.Sprintf("%ss: {%s: %s}", k.Kind, k.Name, m.value()))
		case n == 1:
			text = append(text, fmt.Sprintf("startupTaints: %s:%s", k.Name, k.Effect))
		default:
			text = append(text, fmt.Sprintf("taints: %s=%s:%s", k.Name, m.value(), k.Effect))
		}
	}
	return check.Merged(m, text...)
}

func keyText(k nodemeta.Key) string { return strings.TrimSuffix(k.Name+":"+string(k.Effect), ":") }

// write is a plain update by a party that is not this package.
func (m *model) write(values map[nodemeta.Key]*string) {
	v, err := newView(m.node)
	check.NoError(m, err)
	p := &Plan{node: m.node}
	for _, k := range slices.SortedFunc(maps.Keys(values), nodemeta.Key.Compare) {
		var to *nodemeta.Entry
		if values[k] != nil {
			to = &nodemeta.Entry{Key: k, Value: *values[k]}
		}
		p.changes = append(p.changes, v.change(k, to)...)
	}
	if after := p.Node(); apivalidation.ValidateAnnotationsSize(after.Annotations) == nil {
		disown(m.node, after)
		m.node = after
	}
}

func (m *model) register() {
	m.node, m.tampered = newNode(m, "taints: gate:NoSchedule"), false
	for _, o := range m.owners {
		o.synced, o.holds = false, nil
	}
	m.editByHand()
}

func (m *model) editByHand() {
	values := map[nodemeta.Key]*string{}
	for _, k := range m.someKeys() {
		if value := m.value(); m.oneIn(3) {
			values[k] = nil
		} else {
			values[k] = &value
		}
	}
	m.write(values)
}

func (m *model) step() {
	o := m.owners[m.random.IntN(len(m.owners))]
	switch n := m.random.IntN(40); {
	case n < 16:
		m.sync(o)
	case n < 24:
		if o.want, o.options.Hold = m.someWant(), nil; m.oneIn(6) {
			o.options.Hold = m.someKeys()
		}
	case n < 28:
		m.editByHand()
	case n < 31:
		m.peerWants = map[nodemeta.Key]string{}
		for _, k := range m.someKeys() {
			m.peerWants[k] = m.value()
		}
		m.syncPeer()
	case n < 39:
		m.tamper(o)
	default:
		m.register()
	}
	m.Logf("%s %.900s", content(m.node), fmt.Sprint(Claims(m.node)))
}

// tamper is what a compromised kubelet can do.
func (m *model) tamper(o *modelOwner) {
	m.tampered = true
	key, text := recordKey(o.options.Owner), ""
	switch m.random.IntN(10) {
	case 0:
		text = record{claims: m.someKeys()}.String()
	case 1:
		text = m.oldRecords[m.random.IntN(len(m.oldRecords))]
	case 2:
		key.Name, text = "talos.dev/owned-taints", `["t"]`
	case 3:
		fill(m.node, m.random.IntN(120))
		return
	case 4:
		delete(m.node.Annotations, "filler")
		return
	case 5:
		// The claims stay, so the seal still matches.
		text = record{claims: readLedger(m.node, o.options.Owner).claims, contested: modelKeysSorted}.String()
	case 6:
		text = strings.Replace(record{claims: m.someKeys()}.String(), `"v":1`, `"v":2`, 1)
	case 7:
		r := peerRecords[m.random.IntN(len(peerRecords))]
		key.Name, text = r.annotation, commaList(m.someKeys(), r.kind)
		if r.peer == nfd && m.oneIn(2) {
			key.Name = "x." + key.Name
		}
	case 8:
		applyAs(m.node, "forged", m.someKeys()...)
		return
	default:
		m.write(map[nodemeta.Key]*string{key: nil})
		return
	}
	m.write(map[nodemeta.Key]*string{key: &text})
}

func commaList(all []nodemeta.Key, kind nodemeta.Kind) string {
	var items []string
	for _, k := range all {
		if k.Kind == kind {
			items = append(items, keyText(k))
		}
	}
	return strings.Join(items, ",")
}

// syncPeer overwrites without asking, and removes what the peer listed before.
func (m *model) syncPeer() {
	values := map[nodemeta.Key]*string{}
	for _, k := range Claims(m.node)[m.peer] {
		values[k] = nil
	}
	wanted := slices.SortedFunc(maps.Keys(m.peerWants), nodemeta.Key.Compare)
	for _, k := range wanted {
		if value := m.peerWants[k]; m.peer == clusterAPI || k.Kind != nodemeta.Taint {
			values[k] = &value
		}
	}
	if m.peer != clusterAPI {
		m.write(values)
		applyAs(m.node, "applier", wanted...)
		return
	}
	for _, r := range peerRecords[:3] {
		text := commaList(wanted, r.kind)
		values[nodemeta.Key{Kind: nodemeta.Annotation, Name: r.annotation}] = &text
	}
	m.write(values)
}

// sync runs one owner, checks the laws, and reports whether it wrote.
func (m *model) sync(o *modelOwner) bool {
	before, name := m.node.DeepCopy(), recordKey(o.options.Owner).Name
	isNewer := strings.Contains(before.Annotations[name], `"v":2`)
	if spec := o.want.Spec(); isNewer && len(spec.Taints)+len(spec.StartupTaints) == 0 {
		_, err := NewPlan(m.node, o.want, o.options)
		check.Error(m, err, "newer release")
		return false
	}
	p := carryOut(m, m.node, o.want, o.options)
	m.Logf("%s wants %v, holds %v:\n%s", o.options.Owner, o.want.Entries(), o.options.Hold, p)
	m.checkTookOnlyItsOwn(o, p, before)
	m.checkNothingIsSilent(o, p, before)
	if isNewer {
		check.Equal(m, m.node.Annotations[name], before.Annotations[name])
		return p.Patch() != nil
	}

	holds := Claims(m.node)[o.options.Owner]
	for _, k := range holds {
		if !o.options.AsNode && !o.owns(k) && !contains(o.want.Keys(), k) && (Protected(k) || !m.tampered) {
			m.Fatalf("%s now claims %s", o.options.Owner, k)
		}
	}
	o.holds, o.synced = holds, true
	m.oldRecords = append(m.oldRecords, m.node.Annotations[name])
	return p.Patch() != nil
}

// owns reports whether the key is really the owner's. A record that a kubelet
// planted before the first sync can only prevent adoption.
func (o *modelOwner) owns(k nodemeta.Key) bool {
	return contains(o.holds, k) || !o.synced && contains(o.options.Adopt, k)
}

func (o *modelOwner) removals() (all []nodemeta.Key) {
	for e := range o.want.Removals() {
		all = append(all, e.Key)
	}
	return all
}

func (m *model) checkTookOnlyItsOwn(o *modelOwner, p *Plan, before *corev1.Node) {
	peers, _ := peerClaims(before)
	for _, c := range p.Changes() {
		k := c.Key
		if Protected(k) && o.options.AsNode || contains(o.options.Hold, k) {
			m.Fatalf("%s may not change %s", o.options.Owner, k)
		}
		if c.From == nil || m.tampered && !Protected(k) {
			continue
		}
		allowed := o.options.Force || contains(o.options.Overwrite, k)
		if c.To == nil {
			allowed = k == nodemeta.TaintKey(o.options.Gate) || contains(o.removals(), k) && (o.options.RemoveUnclaimed || contains(o.options.RemoveKeys, k))
		}
		if !o.owns(k) && !o.options.ownsByPrefix(k) && !allowed {
			m.Fatalf("%s took the unclaimed %s", o.options.Owner, k)
		}
		for peer, claims := range peers {
			if contains(claims, k) && (!Protected(k) || !contains(o.holds, k) || !explains(p, k)) {
				m.Fatalf("%s took %s from %s", o.options.Owner, k, peer)
			}
		}
		for _, other := range m.owners {
			if other != o && !other.options.AsNode && contains(other.holds, k) {
				m.Fatalf("%s took %s from %s", o.options.Owner, k, other.options.Owner)
			}
		}
	}
}

// checkNothingIsSilent holds a sync to its law. Every wanted key is on the Node or
// in a conflict, and a missing taint is always added. Every key that the owner had
// claimed or that a source removes is gone, or the plan says why it stays.
func (m *model) checkNothingIsSilent(o *modelOwner, p *Plan, before *corev1.Node) {
	v, err := newView(m.node)
	check.NoError(m, err)
	wanted := map[nodemeta.Key]bool{}
	for e := range o.want.All() {
		if wanted[e.Key] = !e.Startup; e.Startup {
			continue
		}
		if !v.holds(&e) && !inConflict(p, e.Key) {
			m.Fatalf("%s is lost silently", e)
		}
		if e.Key.Kind == nodemeta.Taint && !v.has(e.Key) && !o.options.AsNode && !contains(o.options.Hold, e.Key) {
			m.Fatalf("%s is kept off the Node", e)
		}
	}
	if inConflict(p, recordKey(o.options.Owner)) {
		return // It says of all keys that the record is too new to act on.
	}

	// A kubelet may set an unprotected key itself, so only the record says which
	// of those are claimed.
	claimed := slices.DeleteFunc(Claims(before)[o.options.Owner], Protected)
	if !slices.ContainsFunc(p.warnings, func(w nodemeta.Warning) bool { return w.Code == BrokenSeal }) {
		claimed = append(claimed, slices.DeleteFunc(slices.Clone(o.holds), func(k nodemeta.Key) bool { return !Protected(k) || o.options.AsNode })...)
	}
	for _, k := range slices.Concat(claimed, o.removals()) {
		if !wanted[k] && v.has(k) && !explains(p, k) {
			m.Fatalf("%s stays silently", k)
		}
	}
	for _, k := range o.options.Hold {
		if !inConflict(p, k) {
			m.Fatalf("%s is on hold silently", k)
		}
	}
}

func inConflict(p *Plan, k nodemeta.Key) bool {
	return slices.ContainsFunc(p.conflicts, func(c Conflict) bool { return c.Key == k })
}

// explains reports whether a conflict or a warning names the key.
func explains(p *Plan, k nodemeta.Key) bool {
	return inConflict(p, k) || slices.ContainsFunc(p.warnings, func(w nodemeta.Warning) bool {
		return strings.Contains(w.Message, k.String()+" ") || strings.Contains(w.Message, k.String()+",")
	})
}

// settle lets everyone sync in random order until nobody writes.
func (m *model) settle() {
	for range 8 {
		before, wrote := m.node.DeepCopy(), false
		m.syncPeer()
		for _, i := range m.random.Perm(len(m.owners)) {
			wrote = m.sync(m.owners[i]) || wrote
		}
		if !wrote && content(before) == content(m.node) {
			return
		}
	}
	m.Fatal("the Node flaps")
}
