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

	"github.com/nodemark/nodemark/internal/check"
	"github.com/nodemark/nodemark/nodemeta"
)

var modelRuns = flag.Uint64("model.runs", 300, "number of seeded sequences in TestModel")

// There are few keys and two values, so that the parties collide all the time.
var modelKeys = []nodemeta.Key{
	labelKey("a"), labelKey(role), labelKey("node-role.kubernetes.io/x"), labelKey("p.io/a"),
	{Kind: nodemeta.Annotation, Name: "n"},
	{Kind: nodemeta.Taint, Name: "t", Effect: "NoExecute"}, taintKey("t"), taintKey("u"),
}

type modelOwner struct {
	options Options
	want    *nodemeta.Merged
	synced  bool           // since the Node registered
	holds   []nodemeta.Key // what it really claimed, whatever its record says now
}

// model is one Node and everyone who writes to it.
type model struct {
	*testing.T
	random     *rand.Rand
	node       *corev1.Node
	owners     []*modelOwner
	peerWants  map[nodemeta.Key]string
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
	m := &model{T: t, random: rand.New(rand.NewPCG(seed, 0)), oldRecords: []string{"{"}}
	for i := range 2 + m.random.IntN(2) {
		o := Options{Owner: fmt.Sprintf("o%d.example.com", i), Force: m.oneIn(3), AsNode: i == 2 && m.oneIn(2)}
		if m.oneIn(3) {
			o.Adopt = m.someKeys()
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
		switch {
		case k.Kind != nodemeta.Taint:
			text = append(text, fmt.Sprintf("%ss: {%s: %s}", k.Kind, k.Name, m.value()))
		case m.oneIn(5):
			text = append(text, fmt.Sprintf("startupTaints: %s:%s", k.Name, k.Effect))
		default:
			text = append(text, fmt.Sprintf("taints: %s=%s:%s", k.Name, m.value(), k.Effect))
		}
	}
	return check.Merged(m, text...)
}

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
		o.want = m.someWant()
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
	switch m.random.IntN(6) {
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
	default:
		m.write(map[nodemeta.Key]*string{key: nil})
		return
	}
	m.write(map[nodemeta.Key]*string{key: &text})
}

// syncPeer acts as Cluster API does: it overwrites without asking, and removes
// what it listed before.
func (m *model) syncPeer() {
	values, lists := map[nodemeta.Key]*string{}, map[nodemeta.Kind][]string{}
	for _, k := range Claims(m.node)[clusterAPI] {
		values[k] = nil
	}
	for _, k := range slices.SortedFunc(maps.Keys(m.peerWants), nodemeta.Key.Compare) {
		value := m.peerWants[k]
		values[k], lists[k.Kind] = &value, append(lists[k.Kind], strings.TrimSuffix(k.Name+":"+string(k.Effect), ":"))
	}
	for _, r := range peerRecords[:3] {
		text := strings.Join(lists[r.kind], ",")
		values[nodemeta.Key{Kind: nodemeta.Annotation, Name: r.annotation}] = &text
	}
	m.write(values)
}

// sync runs one owner, checks that it took nothing that was not its to take, and
// reports whether it wrote.
func (m *model) sync(o *modelOwner) bool {
	peerHolds := Claims(m.node)[clusterAPI]
	p := carryOut(m, m.node, o.want, o.options)
	m.Logf("%s wants %v:\n%s", o.options.Owner, o.want.Entries(), p)
	// A record that a kubelet planted before the first sync can only prevent adoption.
	isOurs := func(k nodemeta.Key) bool {
		return contains(o.holds, k) || !o.synced && contains(o.options.Adopt, k)
	}
	for _, c := range p.Changes() {
		k := c.Key
		if protected(k) && o.options.AsNode {
			m.Fatalf("a node changed %s", k)
		}
		if c.From == nil || m.tampered && !protected(k) {
			continue
		}
		if !isOurs(k) && !o.options.ownsByPrefix(k) && k != nodemeta.TaintKey(o.options.Gate) && (c.To == nil || !o.options.Force) {
			m.Fatalf("%s took the unclaimed %s", o.options.Owner, k)
		}
		if contains(peerHolds, k) && (!protected(k) || !contains(o.holds, k)) {
			m.Fatalf("%s took %s from the peer", o.options.Owner, k)
		}
		for _, other := range m.owners {
			if other != o && !other.options.AsNode && contains(other.holds, k) {
				m.Fatalf("%s took %s from %s", o.options.Owner, k, other.options.Owner)
			}
		}
	}

	// Whatever is wanted is on the Node, or else reported.
	v, err := newView(m.node)
	check.NoError(m, err)
	for _, e := range o.want.Entries() {
		value, present := v.get(e.Key)
		if !e.Startup && (!present || value != e.Value) && !slices.ContainsFunc(p.conflicts, func(c Conflict) bool { return c.Key == e.Key }) {
			m.Fatalf("%s is lost silently", e)
		}
	}

	holds := Claims(m.node)[o.options.Owner]
	for _, k := range holds {
		if !o.options.AsNode && !isOurs(k) && !contains(o.want.Keys(), k) {
			m.Fatalf("%s now claims %s", o.options.Owner, k)
		}
	}
	o.holds, o.synced = holds, true
	m.oldRecords = append(m.oldRecords, m.node.Annotations[recordKey(o.options.Owner).Name])
	return p.Patch() != nil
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
