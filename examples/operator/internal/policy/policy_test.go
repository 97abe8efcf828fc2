package policy

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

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
	var profiles []*Profile
	for i, text := range specs {
		p, err := compile(t, string(rune('a'+i)), text)
		check.NoError(t, err)
		profiles = append(profiles, p)
	}
	return New(profiles, options)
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
func apply(t *testing.T, p *Policy, node *corev1.Node) (after *corev1.Node, reports []string) {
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

// entries lists a Node's labels and taints, less its pool and the seal.
func entries(node *corev1.Node) string {
	var list []string
	for key, value := range node.Labels {
		if key != "pool" && !strings.HasSuffix(key, "/seal") {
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
		"then by name":    {now: []string{all + "labels: {k: a}", all + "labels: {k: b}"}, want: "k=b"},
		"profile deleted": {node: "labels: own", before: []string{all + "labels: {k: a}", all + taint}, now: []string{all + "labels: {k: a}"}, want: "k=a own="},
		"gate, no match":  {node: "taints: gate:NoSchedule"},

		"registered":         {node: "labels: k=old\ntaints: gate:NoSchedule", now: []string{all + "labels: {k: a}"}, want: "gate:NoSchedule k=old", reports: []string{"a: label k: the Node has another value"}},
		"forced":             {node: "labels: k=old,l=old", now: []string{all + "force: true, labels: {k: a}", all + "labels: {l: b}"}, want: "k=a l=old", reports: []string{"b: label l"}},
		"force overridden":   {node: "labels: k=old", now: []string{all + "force: true, labels: {k: a}", all + "labels: {k: b}"}, want: "k=old", reports: []string{"b: label k"}},
		"removed from lower": {now: []string{all + "labels: {k: a}, " + taint, all + "remove: {labels: [k], taints: [t]}"}},
		"not removed":        {node: "labels: k", now: []string{all + "remove: {labels: [k]}"}, want: "k=", reports: []string{"a: label k: it stays on the Node"}},
		"removed by force":   {node: "labels: k\ntaints: t:NoExecute,t:NoSchedule", now: []string{all + "force: true, remove: {labels: [k], annotations: [k], taints: ['t:NoExecute']}"}, want: "t:NoSchedule"},
		"managed": {node: "labels: kubernetes.io/os=linux", now: []string{all + "force: true, remove: {labels: [kubernetes.io/os]}"},
			want: "kubernetes.io/os=linux", reports: []string{"Kubernetes or another owner depends on it"}},
		"startup taint": {now: []string{all + taint, all + "startupTaints: [{key: t, effect: NoSchedule}]"}, want: "t:NoSchedule", reports: []string{"b: startup taint t"}},

		"broken lock": {now: []string{all + "locked: true, labels: {k: a}", all + "labels: {k: b, l: b}"}, want: "k=a l=b",
			reports: []string{"a: label k=b of NodeProfile/b is dropped", "b: label k=b of NodeProfile/b is dropped, because NodeProfile/a is locked"}},
		"lock repeated":   {now: []string{all + "locked: true, labels: {k: a}", all + "labels: {k: a}"}, want: "k=a"},
		"lock above":      {now: []string{all + "labels: {k: a}", all + "locked: true, labels: {k: b}"}, want: "k=b"},
		"lock in between": {now: []string{all + "labels: {k: a}", all + "locked: true, labels: {k: a}", all + "remove: {labels: [k]}"}, want: "k=a", reports: []string{"b: the removal", "c: the removal"}},
		"locked removal":  {now: []string{all + "locked: true, remove: {taints: [t]}", all + taint}, reports: []string{"a: taint t", "b: taint t"}},

		"feedback":         {now: []string{all + "labels: {k: a, l: a}, annotations: {k: a}", "selector: {matchLabels: {k: a}}"}, want: "l=a", reports: []string{"a: label k=a: the selector of NodeProfile/b reads"}},
		"feedback removal": {now: []string{pool + "force: true, remove: {labels: [pool]}"}, reports: []string{"a: the removal of label pool"}},
		"read after it was set": {before: []string{all + "labels: {k: a}"}, now: []string{all + "labels: {k: b}", "selector: {matchLabels: {k: a}}, labels: {l: b}"}, want: "k=a l=b",
			reports: []string{"a: label k=b", "label k stays as it is"}},

		"restricted, untrusted": {now: []string{pool + "allowUntrustedRoles: true, labels: {k: a, " + pci + ": a, x.k8s.io/y: a}"}, want: "k=a", reports: []string{"a: label " + pci, "a: label x.k8s.io/y"}},
		"restricted, removed":   {node: "labels: " + pci, now: []string{pool + "force: true, remove: {labels: [" + pci + "]}"}, want: pci + "=", reports: []string{"a kubelet can set the label pool"}},
		"restricted, trusted":   {node: "labels: " + role, now: []string{"selector: {matchLabels: {" + role + ": ''}}, labels: {" + pci + ": a}"}, want: pci + "=a " + role + "="},
		"hostname is forgeable": {node: "labels: kubernetes.io/hostname=n1", now: []string{"selector: {nodeNames: [n1], matchLabels: {kubernetes.io/hostname: n1}}, labels: {" + pci + ": a}"},
			want: "kubernetes.io/hostname=n1", reports: []string{"a kubelet can set the label kubernetes.io/hostname"}},
		"role, untrusted":     {now: []string{pool + "labels: {" + role + ": ''}, " + taint}, want: "t:NoSchedule", reports: []string{"or set allowUntrustedRoles"}},
		"role, risk accepted": {now: []string{pool + "allowUntrustedRoles: true, labels: {" + role + ": ''}"}, want: role + "="},
		"untrusted above": {now: []string{all + "labels: {k: a}, " + taint, pool + "priority: 9, force: true, labels: {k: b, l: b}, remove: {taints: ['t:NoSchedule']}"}, want: "k=a l=b t:NoSchedule",
			reports: []string{"b: label k=b is dropped", "b: the removal of taint t"}},
		"untrusted below":    {now: []string{pool + "labels: {k: a}", all + "labels: {k: b}"}, want: "k=b"},
		"untrusted lock":     {now: []string{pool + "locked: true, labels: {k: a}", all + "labels: {k: b}"}, want: "k=b", reports: []string{"a: label k=a is dropped"}},
		"untrusted restores": {now: []string{all + "remove: {labels: [k]}", pool + "labels: {k: b}"}, reports: []string{"b: label k=b is dropped"}},
		"untrusted fills the annotations": {now: []string{pool + "annotations: {a: " + strings.Repeat("x", 200_000) + "}", all + "labels: {k: b}, annotations: {b: " + strings.Repeat("x", 200_000) + "}"},
			want: "k=b", reports: []string{"a: annotation a is dropped"}},
	} {
		t.Run(name, func(t *testing.T) {
			node := newNode(t, cmp.Or(c.node, "{}"))
			if c.before != nil {
				node, _ = apply(t, policyOf(t, c.before...), node)
			}
			p := policyOf(t, c.now...)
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
		{"c", "selector: {matchLabels: {k: b}}", true},
	} {
		edited, err := compile(t, c.name, c.spec)
		check.NoError(t, err)
		if got := before.With(edited).Differs(before)(node); got != c.want {
			t.Errorf("%s: %s: got %t", c.name, c.spec, got)
		}
	}
	check.Equal(t, before.Differs(nil)(node), true)
}

// Whatever the untrusted profiles say, the trusted ones' keys end as they would
// without them, no restricted label is gained, and what is selected stays so.
func TestUntrustedProfilesChangeNothingTrusted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	spec := func(selector string) string {
		var labels, removed []string
		for _, key := range []string{"k", "l", "pool", pci} {
			if n := random.IntN(5); n < 2 {
				labels = append(labels, fmt.Sprintf("%s: v%d", key, n))
			} else if n == 2 {
				removed = append(removed, key)
			}
		}
		return fmt.Sprintf("%s priority: %d, locked: %t, force: %t, labels: {%s}, remove: {labels: [%s]}",
			selector, random.IntN(3), random.IntN(2) == 0, random.IntN(2) == 0, strings.Join(labels, ","), strings.Join(removed, ","))
	}
	for range 200 {
		specs := []string{spec(all), spec(all), pool, spec(pool), spec(pool)}
		node, trusted := newNode(t, "labels: k=old"), policyOf(t, specs[:3]...)
		want, _ := apply(t, trusted, node)
		got, _ := apply(t, policyOf(t, specs...), node)
		for _, key := range append(slices.Collect(maps.Keys(trusted.Decide(node).standing)), label(pci), label("pool")) {
			if has(got, key) != has(want, key) || got.Labels[key.Name] != want.Labels[key.Name] || got.Labels["pool"] != "a" {
				t.Fatalf("%s: got %v, want %v, of\n%s", key, got.Labels, want.Labels, strings.Join(specs, "\n"))
			}
		}
	}
}

func TestWarnings(t *testing.T) {
	p := policyOf(t, all+"taints: [{key: t, effect: NoSchedule}]", all+"taints: [{key: t, effect: NoExecute}], remove: {labels: [k]}")
	check.Warnings(t, p.Decide(newNode(t, "{}")).Warnings(), nodemeta.SecondEffect)
}
