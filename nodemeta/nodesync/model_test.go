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
	// made has the keys that it has set, adopted or come to share, and has not given up. The
	// model works these out from what happened, and not from any claim on the Node.
	made map[nodemeta.Key]bool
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
	syncs    int
}

func TestModel(t *testing.T) {
	syncs := 0
	for seed := range *modelRuns {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := newModel(t, seed)
			for range 3 {
				for range 15 {
					m.step()
				}
				m.settle()
			}
			syncs += m.syncs
		})
	}
	t.Logf("%d syncs", syncs)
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
			o.Take = m.someKeys()
		}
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
		o.synced, o.holds, o.made = false, nil, map[nodemeta.Key]bool{}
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
		text = strings.Replace(record{set: m.someKeys()}.String(), `"v":2`, `"v":`+m.value()[:1], 1)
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
		// A record of version 1 in which every claim is contested.
		lists := strings.TrimPrefix(record{set: modelKeysSorted}.String(), `{"v":2,`)
		text = `{"v":1,"contested":{` + lists + "," + lists
	case 6:
		text = strings.Replace(record{set: m.someKeys()}.String(), `"v":2`, `"v":3`, 1)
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
	m.syncs++
	p := carryOut(m, m.node, o.want, o.options)
	m.Logf("%s wants %v, holds %v:\n%s", o.options.Owner, o.want.Entries(), o.options.Hold, p)
	m.checkTookOnlyItsOwn(o, p, before)
	m.checkNothingIsSilent(o, p, before)
	m.checkRemovesOnlyWhatItMade(o, p, before)
	m.checkUnwantedProtectedKeysAreGone(o, p)
	if inConflict(p, recordKey(o.options.Owner)) {
		check.Equal(m, o.options.AsNode, true)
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

// owns reports whether the key is really the owner's.
func (o *modelOwner) owns(k nodemeta.Key) bool {
	return contains(o.holds, k) || !o.synced && contains(o.options.Adopt, k)
}

func (o *modelOwner) removals() (all []nodemeta.Key) {
	for e := range o.want.Removals() {
		all = append(all, e.Key)
	}
	return all
}

// restoresKept reports whether a change puts back the value that the owner had found in place.
func restoresKept(o *modelOwner, c nodemeta.Change, before *corev1.Node) bool {
	had := readLedger(viewOf(before), o.options.Owner, nil).claims[c.Key]
	return c.To != nil && had.basis == basisKept && had.isFor(c.To.Value)
}

// checkRemovesOnlyWhatItMade holds the first invariant: nothing that the owner did not set
// or adopt is ever removed, unless an option names it. It also brings made up to date.
func (m *model) checkRemovesOnlyWhatItMade(o *modelOwner, p *Plan, before *corev1.Node) {
	was, now := viewOf(before), viewOf(m.node)
	for _, k := range o.options.Adopt {
		o.made[k] = o.made[k] || !o.synced && was.has(k) && (!o.options.AsNode || !Protected(k))
	}
	for _, c := range p.Changes() {
		k := c.Key
		isNamed := k == nodemeta.TaintKey(o.options.Gate) || o.options.ownsByPrefix(k) || contains(o.options.Take, k) && contains(o.removals(), k)
		// A kubelet that forges a claim on an ordinary key could as well delete that key.
		if c.To == nil && !o.made[k] && !isNamed && (Protected(k) || !m.tampered) {
			m.Fatalf("%s removed %s, which it had neither set nor adopted", o.options.Owner, k)
		}
		if c.To != nil && (c.From == nil || !restoresKept(o, c, before) || o.options.takes(k)) {
			o.made[k] = true
		}
	}
	for e := range o.want.All() {
		isShared := slices.ContainsFunc(m.owners, func(other *modelOwner) bool { return other != o && other.made[e.Key] })
		switch {
		case contains(o.options.Hold, e.Key):
		case e.Startup, Protected(e.Key) && o.options.AsNode:
			o.made[e.Key] = false
		case was.holds(&e) && (isShared || o.options.takes(e.Key)):
			o.made[e.Key] = true
		case !now.holds(&e) && isShared && Protected(e.Key):
			o.made[e.Key] = false // It leaves the key to the other owner.
		}
	}
}

// checkUnwantedProtectedKeysAreGone holds the second invariant: a protected key that the owner
// set is gone once no owner wants it, whatever a kubelet has written.
func (m *model) checkUnwantedProtectedKeysAreGone(o *modelOwner, p *Plan) {
	for _, k := range modelKeys {
		if !o.made[k] || contains(o.want.Keys(), k) || contains(o.options.Hold, k) || inConflict(p, recordKey(o.options.Owner)) {
			continue
		}
		o.made[k] = false
		isShared := slices.ContainsFunc(m.owners, func(other *modelOwner) bool { return other.made[k] })
		if Protected(k) && viewOf(m.node).has(k) && !isShared {
			m.Fatalf("%s set %s and no longer wants it, but it stays", o.options.Owner, k)
		}
	}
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
		allowed := o.options.Force || contains(o.options.Take, k) || restoresKept(o, c, before)
		if c.To == nil {
			allowed = k == nodemeta.TaintKey(o.options.Gate) || contains(o.removals(), k) && contains(o.options.Take, k)
		}
		if !o.owns(k) && !o.options.ownsByPrefix(k) && !allowed {
			m.Fatalf("%s took the unclaimed %s", o.options.Owner, k)
		}
		for peer, claims := range peers {
			if contains(claims, k) && (!Protected(k) || !o.owns(k) || !explains(p, k)) {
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
	if inConflict(p, recordKey(o.options.Owner)) {
		return // It says of all keys that the record is too new to act on.
	}
	v := viewOf(m.node)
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

	claimed := Claims(before)[o.options.Owner]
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
