package policy

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodemark/nodemark/examples/operator/api/v1alpha1"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

const (
	role = "node-role.kubernetes.io/gpu"
	pci  = "node-restriction.kubernetes.io/pci"
	// These start the specs of a trusted and an untrusted profile that select the Node.
	all  = "selector: {}, "
	pool = "selector: {matchLabels: {pool: a}}, "
)

var options = nodesync.Options{Owner: "test.example.com", Gate: corev1.Taint{Key: "gate", Effect: corev1.TaintEffectNoSchedule}}

func compile(t *testing.T, name, text string) (*Profile, error) {
	t.Helper()
	spec := &v1alpha1.NodeProfileSpec{}
	check.NoError(t, yaml.UnmarshalStrict([]byte("{"+text+"}"), spec))
	return Compile(name, spec, options)
}

// policyOf names the profiles a, b, c and so on.
func policyOf(t *testing.T, specs ...string) *Policy {
	t.Helper()
	return after(t, New(nil, options), specs...)
}

// after returns the policy once the profiles of another are edited, and those left over deleted.
func after(t *testing.T, before *Policy, specs ...string) *Policy {
	t.Helper()
	var members []*Member
	for i, text := range specs {
		p, err := compile(t, string(rune('a'+i)), text)
		check.NoError(t, err)
		members = append(members, &Member{Name: p.Name, Applied: p, Governs: p.Entries()})
	}
	for i, m := range before.members {
		if i < len(specs) {
			members[i].Governs = members[i].Governs.Union(m.Governs)
		} else {
			members = append(members, &Member{Name: m.Name, Applied: m.Applied, Governs: m.Governs, Deleted: true})
		}
	}
	return New(members, options)
}

// newNode returns the Node "n1" of the pool "a", with the entries of a source.
func newNode(t *testing.T, source string) *corev1.Node {
	t.Helper()
	spec := check.Merged(t, "labels: pool=a", source).Spec()
	node := &corev1.Node{Spec: corev1.NodeSpec{Taints: spec.Taints}}
	node.Name, node.ResourceVersion, node.Labels = "n1", "1", spec.Labels
	return node
}

// apply returns the Node after a sync, and all that is reported of the profiles.
func apply(t *testing.T, p *Policy, node *corev1.Node) (_ *corev1.Node, reports []string) {
	t.Helper()
	d := p.Decide(node)
	plan, err := p.Plan(node, d, nil)
	check.NoError(t, err)
	for _, profile := range p.profiles {
		for _, message := range slices.Concat(p.Skipped(profile), d.Conflicts(profile, node, plan)) {
			reports = append(reports, profile.Name+": "+message)
		}
	}
	if plan != nil {
		node = plan.Node()
	}
	return node, append(reports, d.Kept...)
}

// entries lists a Node's labels and taints, less its pool and the operator's bookkeeping.
func entries(node *corev1.Node) string {
	var list []string
	for key, value := range node.Labels {
		if key != "pool" && !strings.HasPrefix(key, options.Owner) {
			list = append(list, key+"="+value)
		}
	}
	for _, taint := range node.Spec.Taints {
		list = append(list, taint.ToString())
	}
	slices.Sort(list)
	return strings.Join(list, " ")
}

func TestRules(t *testing.T) {
	const taint = "taints: [{key: t, effect: NoSchedule}]"
	for name, c := range map[string]struct {
		node        string
		before, now []string
		want        string
		// reports has a part of each report, in order.
		reports []string
	}{
		"no selector":     {now: []string{"labels: {k: a}"}},
		"names":           {now: []string{"selector: {nodeNames: [n1]}, labels: {k: a}", "selector: {nodeNames: [n2]}, labels: {l: b}"}, want: "k=a"},
		"names and label": {now: []string{"selector: {nodeNames: [n1], matchLabels: {pool: b}}, labels: {k: a}"}},
		"expression":      {now: []string{"selector: {matchExpressions: [{key: pool, operator: NotIn, values: [b]}]}, labels: {k: a}"}, want: "k=a"},
		"by priority":     {now: []string{all + "priority: 1, labels: {k: a}", all + "labels: {k: b}"}, want: "k=a"},
		"then by name": {now: []string{all + "labels: {k: a}", all + "labels: {k: b}"}, want: "k=b",
			reports: []string{"a: label k=a of NodeProfile/a loses to label k=b", "b: label k=a of NodeProfile/a loses"}},
		"tie below another":        {now: []string{all + "labels: {k: a}", all + "labels: {k: b}", all + "priority: 1, labels: {k: c}"}, want: "k=c"},
		"profile deleted":          {node: "labels: own", before: []string{all + "labels: {k: a}", all + taint}, now: []string{all + "labels: {k: a}"}, want: "k=a own="},
		"gate, no match":           {node: "taints: gate:NoSchedule", now: []string{"selector: {nodeNames: [n2]}"}, want: "gate:NoSchedule"},
		"gate, no entries":         {node: "taints: gate:NoSchedule", now: []string{all}},
		"left the pool":            {before: []string{pool + taint}, now: []string{"selector: {matchLabels: {pool: b}}"}},
		"restated":                 {node: "taints: t:NoSchedule", before: []string{all + "force: true, " + taint}, want: "t:NoSchedule"},
		"adopted":                  {node: "taints: t:NoSchedule", before: []string{all + "adopt: true, " + taint}},
		"adopted, untrusted":       {node: "labels: k=a\ntaints: t:NoSchedule", before: []string{pool + "adopt: true, labels: {k: a}, " + taint}, want: "t:NoSchedule"},
		"adopt overwrites nothing": {node: "labels: k=old", now: []string{all + "adopt: true, labels: {k: a}"}, want: "k=old", reports: []string{"a: label k"}},

		"registered":         {node: "labels: k=old\ntaints: gate:NoSchedule", now: []string{all + "labels: {k: a}"}, want: "gate:NoSchedule k=old", reports: []string{"a: label k: the Node has another value"}},
		"forced":             {node: "labels: k=old,l=old", now: []string{all + "force: true, labels: {k: a}", all + "labels: {l: b}"}, want: "k=a l=old", reports: []string{"b: label l"}},
		"force overridden":   {node: "labels: k=old", now: []string{all + "force: true, labels: {k: a}", all + "priority: 1, labels: {k: b}"}, want: "k=old", reports: []string{"b: label k"}},
		"removed from lower": {now: []string{all + "labels: {k: a}, " + taint, all + "priority: 1, remove: {labels: [k], taints: [t]}"}},
		"not removed":        {node: "labels: k", now: []string{all + "remove: {labels: [k]}"}, want: "k=", reports: []string{"a: label k: it stays on the Node"}},
		"removed by force":   {node: "labels: k\ntaints: t:NoExecute,t:NoSchedule", now: []string{all + "force: true, remove: {labels: [k], annotations: [k], taints: ['t:NoExecute']}"}, want: "t:NoSchedule"},
		"managed": {node: "labels: kubernetes.io/os=linux", now: []string{all + "force: true, remove: {labels: [kubernetes.io/os]}"},
			want: "kubernetes.io/os=linux", reports: []string{"Kubernetes or another owner depends on it"}},
		"startup taint": {now: []string{all + taint, all + "startupTaints: [{key: t, effect: NoSchedule}]"}, want: "t:NoSchedule", reports: []string{"b: startup taint t"}},

		"broken lock": {now: []string{all + "locked: true, labels: {k: a}", all + "labels: {k: b, l: b}"}, want: "k=a l=b",
			reports: []string{"a: label k=b of NodeProfile/b is dropped", "b: label k=b of NodeProfile/b is dropped, because NodeProfile/a is locked"}},
		"lock repeated":   {now: []string{all + "locked: true, labels: {k: a}", all + "labels: {k: a}"}, want: "k=a"},
		"lock above":      {now: []string{all + "labels: {k: a}", all + "priority: 1, locked: true, labels: {k: b}"}, want: "k=b"},
		"lock in between": {now: []string{all + "labels: {k: a}", all + "locked: true, labels: {k: a}", all + "remove: {labels: [k]}"}, want: "k=a", reports: []string{"b: the removal", "c: the removal"}},
		"locked removal":  {now: []string{all + "locked: true, remove: {taints: [t]}", all + taint}, reports: []string{"a: taint t", "b: taint t"}},

		"chain": {now: []string{
			"selector: {matchLabels: {" + pci + ": b}}, labels: {l: c}", "selector: {matchLabels: {" + role + ": a}}, labels: {" + pci + ": b}", all + "labels: {" + role + ": a}",
		}, want: "l=c " + pci + "=b " + role + "=a"},
		"chain is undone":           {before: []string{"selector: {matchLabels: {k: a}}, labels: {l: b}", all + "labels: {k: a}"}, now: []string{"selector: {matchLabels: {k: a}}, labels: {l: b}"}},
		"chain stops at a conflict": {node: "labels: k=old", now: []string{all + "labels: {k: a}", "selector: {matchLabels: {k: a}}, labels: {l: b}"}, want: "k=old", reports: []string{"a: label k"}},
		"distrust passes along": {now: []string{pool + "allowUntrustedRoles: true, labels: {" + role + ": a}", "selector: {matchLabels: {" + role + ": a}}, labels: {l: b, " + pci + ": b}"},
			want: "l=b " + role + "=a", reports: []string{"b: label " + pci + "=b: a kubelet can choose the label " + role + " through NodeProfile/a"}},
		"own selector": {now: []string{pool + "force: true, remove: {labels: [pool]}"}, reports: []string{"a: the removal of label pool"}},
		"cycle": {before: []string{pool + "labels: {k: a}"}, now: []string{pool + "labels: {k: b}", "selector: {matchLabels: {k: a}}, labels: {pool: b, l: b}"}, want: "k=a l=b",
			reports: []string{"a: label k=b", "b: label pool=b", "label k stays as it is"}},
		"a skipped entry makes no cycle": {node: "labels: " + role, now: []string{
			"selector: {matchLabels: {" + role + ": ''}}, labels: {" + pci + ": a}", "selector: {matchLabels: {pool: a, " + pci + ": a}}, labels: {" + role + ": b}",
		}, want: pci + "=a " + role + "=", reports: []string{"b: label " + role}},

		"restricted, untrusted": {now: []string{pool + "allowUntrustedRoles: true, labels: {k: a, " + pci + ": a, x.k8s.io/y: a}"}, want: "k=a", reports: []string{"a: label " + pci, "a: label x.k8s.io/y"}},
		"restricted, removed":   {node: "labels: " + pci, now: []string{pool + "force: true, remove: {labels: [" + pci + "]}"}, want: pci + "=", reports: []string{"a kubelet can set the label pool"}},
		"restricted, trusted":   {node: "labels: " + role, now: []string{"selector: {matchLabels: {" + role + ": ''}}, labels: {" + pci + ": a}"}, want: pci + "=a " + role + "="},
		"hostname is forgeable": {node: "labels: kubernetes.io/hostname=n1", now: []string{"selector: {nodeNames: [n1], matchLabels: {kubernetes.io/hostname: n1}}, labels: {" + pci + ": a}"},
			want: "kubernetes.io/hostname=n1", reports: []string{"a kubelet can set the label kubernetes.io/hostname"}},
		"role, untrusted":     {now: []string{pool + "labels: {" + role + ": ''}, " + taint}, want: "t:NoSchedule", reports: []string{"or set allowUntrustedRoles"}},
		"role, risk accepted": {now: []string{pool + "allowUntrustedRoles: true, labels: {" + role + ": ''}"}, want: role + "="},
		"untrusted above": {now: []string{all + "labels: {k: a}, " + taint, pool + "priority: 9, force: true, labels: {k: b, l: b}, remove: {taints: ['t:NoSchedule']}"}, want: "k=b l=b t:NoSchedule",
			reports: []string{"b: the removal of taint t"}},
		"untrusted below":    {now: []string{pool + "remove: {taints: ['t:NoSchedule']}", all + "priority: 1, " + taint}, want: "t:NoSchedule"},
		"untrusted lock":     {now: []string{pool + "locked: true, remove: {taints: ['t:NoSchedule']}", all + "priority: 1, " + taint}, want: "t:NoSchedule", reports: []string{"a: the removal"}},
		"untrusted restores": {now: []string{all + "remove: {taints: [t]}", pool + taint}, reports: []string{"b: taint t=:NoSchedule is dropped"}},
		"full annotations": {now: []string{all + "annotations: {a: " + strings.Repeat("x", 200_000) + "}", all + "labels: {k: b}, annotations: {b: " + strings.Repeat("x", 200_000) + "}"},
			want: "k=b", reports: []string{"b: annotation b is dropped"}},
	} {
		t.Run(name, func(t *testing.T) {
			node := newNode(t, cmp.Or(c.node, "{}"))
			before := policyOf(t, c.before...)
			node, _ = apply(t, before, node)
			p := after(t, before, c.now...)
			node, reports := apply(t, p, node)
			check.Equal(t, entries(node), c.want)
			check.Equal(t, node.Labels["pool"], "a")
			if len(reports) != len(c.reports) {
				t.Fatalf("got the reports %q, want %q", reports, c.reports)
			}
			for i, report := range reports {
				check.Contains(t, report, c.reports[i])
			}
			again, _ := apply(t, p, node)
			check.Equal(t, again, node)
		})
	}
}

func TestAMissingProfileRemovesNothing(t *testing.T) {
	const spec = "labels: {k: a}, taints: [{key: t, value: a, effect: NoSchedule}]"
	node, _ := apply(t, policyOf(t, pool+spec), newNode(t, "{}"))
	for _, present := range [][]string{nil, {all}, {"selector: {nodeNames: [n2]}, labels: {k: b}, taints: [{key: t, value: b, effect: NoSchedule}]"}} {
		p := policyOf(t, present...)
		got, _ := apply(t, p, node)
		check.Equal(t, got, node)
		check.Equal(t, len(p.Decide(node).Orphans), 2)
	}
	got, _ := apply(t, policyOf(t, all+"remove: {labels: [k], taints: [t]}"), node)
	check.Equal(t, entries(got), "")
}

func TestApproval(t *testing.T) {
	const taint, elsewhere = "taints: [{key: t, effect: NoSchedule}]", "selector: {nodeNames: [n2]}, "
	key := nodemeta.Key{Kind: nodemeta.Taint, Name: "t", Effect: corev1.TaintEffectNoSchedule}
	before := policyOf(t, pool+taint, elsewhere+taint)
	node, _ := apply(t, before, newNode(t, "{}"))
	check.Equal(t, after(t, before).Decide(node).Want.Approved(key), true)

	// Deleting one profile does not approve another's slip with the same taint.
	slip := after(t, before, elsewhere+taint)
	check.Equal(t, slip.Decide(node).Want.Approved(key), false)
	slip.members[0].ApprovedUntil = time.Now().Add(time.Hour)
	check.Equal(t, slip.Decide(node).Want.Approved(key), true)
}

func TestUnselectedNodeIsNotWritten(t *testing.T) {
	d := policyOf(t, "selector: {nodeNames: [n2]}, labels: {k: a}", all).Decide(newNode(t, "{}"))
	check.Equal(t, d.Want.Merged == nil, true)
}

func TestForgedRecordDoesNotMakeALabelOurs(t *testing.T) {
	node := newNode(t, "labels: "+pci)
	node.Annotations = map[string]string{options.Owner + "/owned-node-metadata": `{"v":1,"labels":["` + pci + `"]}`}
	node, _ = apply(t, policyOf(t, "selector: {matchLabels: {"+pci+": ''}}"), node)
	node, _ = apply(t, policyOf(t), node)
	check.Equal(t, entries(node), pci+"=")
}

func TestInvalidSpecs(t *testing.T) {
	for spec, fault := range map[string]string{
		"labels: {k: a/b}":                                                                   "spec.labels[k]: Invalid value",
		"remove: {taints: ['t:Never']}":                                                      "spec.remove.taints[t:Never]",
		"remove: {taints: ['t=v:NoSchedule']}":                                               "spec.remove.taints[t=v:NoSchedule]",
		"labels: {k: a}, remove: {labels: [k]}":                                              "also sets label k",
		"selector: {nodeNames: [N_1]}":                                                       "spec.selector.nodeNames[0]",
		"selector: {matchLabels: {k: a/b}}":                                                  "spec.selector.matchLabels",
		"selector: {matchExpressions: [{key: k, operator: Is}]}":                             "spec.selector.matchExpressions[0].operator",
		"selector: {matchLabels: {test.example.com.node-restriction.kubernetes.io/seal: a}}": "own seal",
		"selector: {allNodes: true, nodeNames: [a]}":                                         "spec.selector.allNodes",
		"taints: [{key: gate, effect: NoSchedule}]":                                          "is also the gate",
		"annotations: {test.example.com/owned-node-metadata: a}":                             "owned-node-metadata",
	} {
		_, err := compile(t, "a", spec)
		check.Error(t, err, fault)
	}
}

func TestDiffers(t *testing.T) {
	before := policyOf(t, pool+"labels: {k: a}", "selector: {nodeNames: [n2]}")
	node := newNode(t, "{}")
	for _, c := range []struct {
		name, spec string
		want       bool
	}{
		{"a", "selector: {matchLabels: {pool: b}}", true},
		{"b", "selector: {nodeNames: [n3]}, labels: {k: b}", false},
		{"b", "selector: {nodeNames: [n1]}", true},
		{"c", "selector: {matchLabels: {pool: b}}", false},
		{"c", "selector: {matchLabels: {k: b}}", false},
		{"c", "selector: {matchLabels: {k: b}}, labels: {pool: b}", true},
	} {
		edited, err := compile(t, c.name, c.spec)
		check.NoError(t, err)
		if got := before.With(&Member{Name: c.name}, edited).Differs(before)(node); got != c.want {
			t.Errorf("%s: %s: got %t", c.name, c.spec, got)
		}
	}
	check.Equal(t, before.Differs(nil)(node), true)
}

// Whatever the untrusted profiles say, the trusted ones' protected keys end as they
// would without them, no restricted label is gained, and what is selected stays so.
func TestUntrustedProfilesChangeNothingTrusted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	spec := func(selector string) string {
		var labels, removed []string
		for _, key := range []string{"k", role, pci} {
			if n := random.IntN(5); n < 2 {
				labels = append(labels, fmt.Sprintf("%s: v%d", key, n))
			} else if n == 2 {
				removed = append(removed, key)
			}
		}
		return fmt.Sprintf("%s allowUntrustedRoles: true, priority: %d, locked: %t, force: %t, labels: {%s}, remove: {labels: [%s]}",
			selector, random.IntN(3), random.IntN(2) == 0, random.IntN(2) == 0, strings.Join(labels, ","), strings.Join(removed, ","))
	}
	for range 200 {
		specs := []string{spec(all), spec(all), pool, spec(pool), spec(pool)}
		node, trusted := newNode(t, "labels: k=old"), policyOf(t, specs[:3]...)
		want, _ := apply(t, trusted, node)
		got, _ := apply(t, policyOf(t, specs...), node)
		for _, key := range append(slices.Collect(maps.Keys(trusted.Decide(node).standing)), label(pci)) {
			if !nodesync.Protected(key) {
				continue
			}
			if got.Labels[key.Name] != want.Labels[key.Name] || got.Labels["pool"] != "a" {
				t.Fatalf("%s: got %v, want %v, of\n%s", key, got.Labels, want.Labels, strings.Join(specs, "\n"))
			}
		}
	}
}

func TestWarnings(t *testing.T) {
	p := policyOf(t, all+"taints: [{key: t, effect: NoSchedule}]", all+"taints: [{key: t, effect: NoExecute}], remove: {labels: [k]}")
	check.Warnings(t, p.Decide(newNode(t, "{}")).Warnings(), nodemeta.SecondEffect)
}
