package main

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/examples/operator/api/v1alpha1"
	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

const (
	role = "node-role.kubernetes.io/gpu"
	pci  = "node-restriction.kubernetes.io/pci"
)

//go:embed testdata/crd-without-selector.yaml
var releasedCRD string

func TestOperator(t *testing.T) {
	lab.Sandbox(t, func(t *testing.T) {
		f := newFixture(t)
		admin := f.Kubeconfig(t, "admin", "system:masters")
		expectRefusal(t, command(admin), "no NodeProfile kind")
		storeReleasedProfile(f)
		f.install()
		storeProfileElsewhere(f)
		expectRefusal(t, command(admin, "-namespace=a/b"), "not the name of a namespace")
		expectRefusal(t, command(admin, "-owner=Me"), "DNS subdomain")
		expectRefusal(t, command(f.Kubeconfig(t, "stranger")), "forbidden")

		f.register("first", "taints: "+gate)
		operator := f.start()
		f.expectEvent("first", "Conflict", "no NodeProfile selects the Node")

		// Each of these has Nodes and profiles of its own. They take turns, since the brake would
		// count the changes of four at once together, and hold them.
		for name, test := range map[string]func(fixture){
			"stored": testStored, "schema": testSchema, "layers": testLayers, "force": testForce, "lock": testLock, "invalid": testInvalid,
			"dry-run": testDryRun, "chain": testChain, "cycle": testCycle, "escalation": testEscalation, "fight": testFight,
			"restated": testRestated, "ranks": testRanks,
		} {
			t.Run(name, func(t *testing.T) { test(f.in(t)) })
		}
		t.Run("kubelet", func(t *testing.T) { testKubelet(f.in(t)) })
		testRestart(f, operator, testEveryNode(f))
	})
}

// storeReleasedProfile stores a profile under the schema that had no selector.
func storeReleasedProfile(f fixture) {
	f.Kubectl(f, releasedCRD, "apply", "-f", "-")
	f.Kubectl(f, "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespace+"}}", "apply", "-f", "-")
	f.eventually(func() string {
		return differ(f.tryApply("test", "stored", "locked: true, labels: {stored: a}, startupTaints: [{key: cni, effect: NoSchedule}]"), nil)
	})
}

func testStored(f fixture) {
	status := f.expectStatus("stored", "0 0 0 NoSelector")
	check.Equal(f, status.AppliedSpec.Spec, nodemeta.Spec{Labels: map[string]string{"stored": "a"}, StartupTaints: check.Taints(f, "cni:NoSchedule")})
	check.Equal(f, status.AppliedSpec.Locked, true)
}

func testSchema(f fixture) {
	for spec, fault := range map[string]string{
		"taints: [{key: a, effect: NoSchedule}, {key: a, value: b, effect: NoSchedule}]": "duplicate entries",
		"taints: [{key: a}]":                                     "effect",
		"startupTaints: [{effect: NoSchedule}]":                  "key",
		"taints: [{key: a, effect: Never}]":                      "each effect must be",
		"startupTaints: [{key: a, effect: Never}]":               "each effect must be",
		"labels: {a: 1}":                                         "spec.labels.a",
		"label: {a: b}":                                          "spec.label",
		"selector: {nodeNames: []}":                              "at least 1",
		"selector: {}":                                           "allNodes: true",
		"selector: {matchLabels: {}}":                            "allNodes: true",
		"selector: {allNodes: false}":                            "allNodes: true",
		"selector: {allNodes: true, nodeNames: [a]}":             "allNodes: true",
		"selector: {matchLabels: {a: b, c: null}}":               "each key needs a value",
		"selector: {matchLabels: {a: b/c}}":                      "spec.selector.matchLabels.a",
		"selector: {matchExpressions: [{key: a, operator: Is}]}": "operator",
		"labels: {a: b, c: null}":                                "each key needs a value",
		"annotations: {a: null}":                                 "each key needs a value",
		"labels: {a: web/db}":                                    "spec.labels.a",
		"labels: {a/b/c: d}":                                     "each key must be",
		"annotations: {'a b': d}":                                "each key must be",
		"taints: [{key: a, value: b/c, effect: NoSchedule}]":     "spec.taints[0].value",
		"taints: [{key: 'a=b', effect: NoSchedule}]":             "spec.taints[0].key",
	} {
		check.Error(f, f.tryApply("test", "refused", spec), fault)
	}
	testClientSideApply(f)
	check.NoError(f, f.tryApply("first", "shared", "taints: [{key: gpu, effect: NoSchedule}]"))
	check.NoError(f, f.tryApply("second", "shared", "taints: [{key: gpu, effect: NoExecute}]"))
	check.Equal(f, f.profile("shared").Spec.Taints, check.Taints(f, "gpu:NoSchedule,gpu:NoExecute"))
	f.expectStatus("shared", "0 0 0 NoSelector")
}

// testClientSideApply makes the slips of an editor, in a profile that exists.
func testClientSideApply(f fixture) {
	const head = "apiVersion: nodemark.example.com/v1alpha1\nkind: NodeProfile\nmetadata: {name: slip, namespace: " + namespace + "}\nspec:\n  selector:\n"
	for before, after := range map[string]string{
		"    nodeNames:\n      - last\n":       "    nodeNames:\n",
		"    matchLabels:\n      pool: none\n": "    matchLabels:\n      pool:\n",
	} {
		f.Kubectl(f, head+before, "apply", "-f", "-")
		check.Contains(f, f.KubectlFails(f, head+after, "apply", "-f", "-"), "allNodes: true")
		f.Kubectl(f, head+before, "delete", "-f", "-")
	}
}

func testLayers(f fixture) {
	const pool = "selector: {matchLabels: {pool: layers}}, "
	f.apply("layers-a", pool+"priority: 2, labels: {by-priority: a}, remove: {labels: [dropped]}, taints: [{key: a, effect: NoSchedule}]")
	f.apply("layers-b", pool+"labels: {by-priority: b, by-name: b, dropped: b}, annotations: {note: b}")
	f.apply("layers-c", pool+"priority: 1, labels: {by-name: c}, taints: [{key: a, effect: PreferNoSchedule}]")
	f.register("layers", "labels: pool=layers,own\ntaints: own:NoSchedule")
	f.expectNode("layers", "pool=layers own= own:NoSchedule by-priority=a by-name=c @note=b a:NoSchedule a:PreferNoSchedule")
	f.expectStatus("layers-b", "1 1 0 InStep")
	f.expectEvent("layers-a", "DoubtfulSource", "so the Node gets both")

	f.delete("layers-a")
	f.expectNode("layers", "pool=layers own= own:NoSchedule by-priority=b by-name=c dropped=b @note=b a:PreferNoSchedule")
	f.relabel("layers", "pool", "none")
	f.expectNode("layers", "pool=none own= own:NoSchedule")
	f.expectStatus("layers-b", "0 0 0 InStep")
}

func testForce(f fixture) {
	const spec = "selector: {matchLabels: {pool: force}}, labels: {tier: new, more: new}, remove: {taints: [old]}"
	f.apply("force", spec)
	f.expectStatus("force", "0 0 0 InStep")
	for i := range 4 {
		f.register(fmt.Sprint("force-", i), "labels: pool=force,tier=old\ntaints: old:NoSchedule,"+gate)
	}
	f.expectNode("force-0", "pool=force tier=old more=new old:NoSchedule "+gate)
	conflicts := f.expectStatus("force", "4 0 4 Conflict").Conflicts
	check.Equal(f, len(conflicts), 5)
	check.Contains(f, fmt.Sprint(conflicts[:2]), "{force-0 label tier: ", "set force to overwrite", "{force-0 taint old:NoSchedule: ", "set force to remove")
	f.expectEvent("force-0", "Conflict", "label tier")

	f.apply("force", spec+", force: true")
	f.expectNode("force-0", "pool=force tier=new more=new")
	check.Equal(f, f.expectStatus("force", "4 4 0 InStep").Conflicts, nil)
}

func testLock(f fixture) {
	f.register("lock", "{}")
	f.apply("lock-high", "selector: {nodeNames: [lock]}, priority: 1, labels: {env: dev, team: a}")
	f.expectNode("lock", "env=dev team=a")
	f.apply("lock-low", "selector: {nodeNames: [lock]}, locked: true, labels: {env: prod}")
	f.expectNode("lock", "env=prod team=a")
	for _, name := range []string{"lock-low", "lock-high"} {
		check.Contains(f, f.expectStatus(name, "1 0 1 Conflict").Conflicts[0].Message, "label env=dev of NodeProfile/lock-high is dropped, because NodeProfile/lock-low is locked")
	}
}

func testInvalid(f fixture) {
	f.apply("invalid", "selector: {matchLabels: {pool: invalid}}, labels: {tier: web}")
	f.register("invalid-1", "labels: pool=invalid")
	f.expectStatus("invalid", "1 1 0 InStep")
	f.apply("invalid", "selector: {allNodes: true}, labels: {tier: db}, remove: {labels: [tier]}")
	valid := condition(f.expectStatus("invalid", "1 1 0 Invalid"), v1alpha1.ConditionValid)
	check.Equal(f, valid.Status, metav1.ConditionFalse)
	check.Contains(f, valid.Message, "also sets label tier")
	f.register("invalid-2", "labels: pool=invalid")
	f.expectNode("invalid-2", "pool=invalid tier=web")
	f.expectStatus("invalid", "2 2 0 Invalid")

	f.apply("never-valid", "selector: {nodeNames: [invalid-gated]}, labels: {tier: db}, remove: {labels: [tier]}")
	check.Equal(f, f.expectStatus("never-valid", "0 0 0 Invalid").AppliedSpec, nil)
	f.register("invalid-gated", "labels: pool=invalid\ntaints: "+gate)
	f.expectNode("invalid-gated", "pool=invalid tier=web "+gate)
	f.expectEvent("invalid-gated", "Conflict", "NodeProfile/never-valid may be meant for the Node")
	f.delete("never-valid")
	f.expectNode("invalid-gated", "pool=invalid tier=web")
}

func testDryRun(f fixture) {
	const pool = "selector: {matchLabels: {pool: dry}}, "
	const edited = pool + "labels: {tier: b}, taints: [{key: drain, effect: NoExecute}]"
	f.register("dry-1", "labels: pool=dry")
	f.register("dry-2", "labels: pool=dry,zone=old\ntaints: drain:NoExecute")
	before := f.versions(client.MatchingLabels{"pool": "dry"})
	f.apply("dry", pool+"dryRun: true, labels: {tier: a, zone: a}")
	check.Equal(f, f.expectStatus("dry", "0 0 0 DryRun").DryRun, &v1alpha1.DryRun{Matched: 2, Changed: 2, Changes: []v1alpha1.Change{
		{Change: "! label zone: the Node has another value, which nobody claims; set force to overwrite it", Nodes: 1},
		{Change: "+ label tier=a", Nodes: 2},
		{Change: "+ label zone=a", Nodes: 1},
	}})
	check.Equal(f, f.versions(client.MatchingLabels{"pool": "dry"}), before)

	// An edit of a live profile is tried while its old spec stays in force.
	f.apply("dry", pool+"labels: {tier: a, old: a}")
	f.expectStatus("dry", "2 2 0 InStep")
	before = f.versions(client.MatchingLabels{"pool": "dry"})
	f.apply("dry", edited+", dryRun: true")
	check.Equal(f, f.expectStatus("dry", "2 2 0 DryRun").DryRun, &v1alpha1.DryRun{Matched: 2, Changed: 2, MayEvict: 1, MayEvictNodes: []string{"dry-1"}, Changes: []v1alpha1.Change{
		{Change: "+ taint drain=:NoExecute (may evict pods)", Nodes: 1},
		{Change: "- label old=a", Nodes: 2},
		{Change: `~ label tier=b, was "a"`, Nodes: 2},
	}})
	check.Equal(f, f.versions(client.MatchingLabels{"pool": "dry"}), before)

	f.apply("dry", edited)
	f.expectNode("dry-1", "pool=dry tier=b drain:NoExecute")
	check.Equal(f, f.expectStatus("dry", "2 2 0 InStep").DryRun, nil)
}

func testChain(f fixture) {
	const zone, secure = "node-restriction.kubernetes.io/zone", "node-restriction.kubernetes.io/secure"
	f.apply("chain-a", "selector: {nodeNames: [chain]}, labels: {"+zone+": a}")
	f.apply("chain-b", "selector: {matchLabels: {"+zone+": a}}, labels: {"+secure+": a}, taints: [{key: chained, effect: NoSchedule}]")
	check.Equal(f, condition(f.expectStatus("chain-b", "0 0 0 InStep"), v1alpha1.ConditionTrusted).Status, metav1.ConditionTrue)
	f.expectStatus("chain-a", "0 0 0 InStep")
	f.register("chain", "taints: "+gate)
	f.expectNode("chain", zone+"=a "+secure+"=a chained:NoSchedule")
	f.expectEvent("chain", "Synced", "+ taint chained=:NoSchedule, for NodeProfile/chain-b; - taint nodemark")
	f.expectStatus("chain-a", "1 1 0 InStep")
	f.delete("chain-a")
	f.expectNode("chain", "")
}

func testCycle(f fixture) {
	f.register("cycle", "labels: first=a")
	f.apply("cycle-a", "selector: {matchLabels: {first: a}}, labels: {second: a}")
	f.expectNode("cycle", "first=a second=a")
	f.apply("cycle-b", "selector: {matchLabels: {second: a}}, force: true, labels: {first: b, other: b}")
	f.expectNode("cycle", "first=a second=a other=b")
	check.Contains(f, fmt.Sprint(f.expectStatus("cycle-b", "1 1 0 Skipped").Skipped), "label first=b: the selector of NodeProfile/cycle-a reads", "cycle")
	f.expectEvent("cycle", "LabelKept", "label second stays")
	f.delete("cycle-b")
	f.expectNode("cycle", "first=a second=a")
}

func testRestated(f fixture) {
	const controlPlane = "node-role.kubernetes.io/control-plane:NoSchedule"
	const restated = "labels: {tier: control}, taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}], "
	f.register("restated", "labels: pool=restated,tier=control\ntaints: "+controlPlane)
	for _, step := range []struct{ spec, status, after string }{
		{"force: true, selector: {nodeNames: [restated]}", "1 1 0 InStep", "tier=control " + controlPlane},
		{"adopt: true, selector: {matchLabels: {pool: restated}}", "1 1 0 Skipped", controlPlane},
		{"adopt: true, selector: {nodeNames: [restated]}", "1 1 0 InStep", ""},
	} {
		f.apply("restated", restated+step.spec)
		f.expectStatus("restated", step.status)
		f.Kubectl(f, "", "delete", "-n", namespace, "nodeprofile/restated")
		check.Equal(f, describe(f.node("restated")), strings.Join(slices.Sorted(strings.FieldsSeq("pool=restated "+step.after)), " "))
	}
}

func testRanks(f fixture) {
	f.register("ranks", "labels: pool=ranks")
	f.apply("ranks-base", "selector: {nodeNames: [ranks]}, labels: {tier: base, tied: base}")
	f.apply("ranks-pool", "selector: {matchLabels: {pool: ranks}}, priority: 100, labels: {tier: pool}")
	f.expectNode("ranks", "pool=ranks tier=pool tied=base")
	f.expectStatus("ranks-pool", "1 1 0 InStep")
	f.apply("ranks-tie", "selector: {nodeNames: [ranks]}, labels: {tied: tie}")
	for _, name := range []string{"ranks-base", "ranks-tie"} {
		check.Contains(f, f.expectStatus(name, "1 0 1 Conflict").Conflicts[0].Message, "label tied=base of NodeProfile/ranks-base loses to label tied=tie")
	}
}

func testEscalation(f fixture) {
	const untrusted = "selector: {matchLabels: {pool: secure}}, priority: 9, locked: true, force: true, labels: {env: dev, " + role + ": '', " + pci + ": a}, " +
		"taints: [{key: secure, effect: NoSchedule}], remove: {taints: [quarantine]}"
	f.apply("trusted", "selector: {nodeNames: [climber]}, labels: {env: prod, "+pci+"-audit: a}, taints: [{key: quarantine, effect: NoSchedule}]")
	f.apply("untrusted", untrusted)
	f.register("climber", "labels: pool=secure")
	const trusted = pci + "-audit=a quarantine:NoSchedule "
	f.expectNode("climber", trusted+"env=dev pool=secure secure:NoSchedule")
	check.Equal(f, condition(f.expectStatus("trusted", "1 1 0 InStep"), v1alpha1.ConditionTrusted).Status, metav1.ConditionTrue)
	status := f.expectStatus("untrusted", "1 0 1 Conflict")
	check.Contains(f, fmt.Sprint(status.Skipped), "label "+pci, "label "+role, "allowUntrustedRoles")
	check.Contains(f, fmt.Sprint(status.Conflicts), "the removal of taint quarantine:NoSchedule is dropped")
	check.Contains(f, condition(status, v1alpha1.ConditionTrusted).Message, "a kubelet can set the label pool", "a node can shed the taints")

	f.apply("untrusted", untrusted+", allowUntrustedRoles: true")
	f.expectNode("climber", trusted+"env=dev pool=secure secure:NoSchedule "+role+"=")
	f.relabel("climber", "pool", "none")
	f.expectNode("climber", trusted+"env=prod pool=none")
}

func testFight(f fixture) {
	f.register("fight", "{}")
	f.apply("fight", "selector: {nodeNames: [fight]}, labels: {wanted: a}")
	f.expectNode("fight", "wanted=a")
	f.eventually(func() string {
		f.relabel("fight", "wanted", "theirs")
		if conflicts := f.profile("fight").Status.Conflicts; !strings.Contains(fmt.Sprint(conflicts), "label wanted: another writer keeps changing it") {
			return fmt.Sprint("the conflicts are ", conflicts)
		}
		return ""
	})
	f.delete("fight")
	f.expectNode("fight", "")
}

// storeProfileElsewhere stores a profile of another namespace. If the operator read
// it, every test would see its label.
func storeProfileElsewhere(f fixture) {
	elsewhere := &v1alpha1.NodeProfile{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "elsewhere"}}
	elsewhere.Spec.Selector, elsewhere.Spec.Labels = &v1alpha1.NodeSelector{AllNodes: true}, labels.Set{"elsewhere": "a"}
	check.NoError(f, f.api.Create(f.Context(), elsewhere))
}

// testKubelet follows docs/operator.md.
func testKubelet(f fixture) {
	const complete = "example.com/pool=gpu example.com/tier=training " + role + "= example.com/gpu:NoSchedule"
	f.Kubectl(f, "", "apply", "-f", filepath.Join(f.dir, "config/samples/gpu.yaml"))
	f.expectStatus("gpu", "0 0 0 InStep")
	kubelets := lab.Kubelets()
	boot := func() (stop func()) {
		return f.StartKubelet(f, kubelets[len(kubelets)-1], "gpu-1", lab.Invocation{Args: []string{"--node-labels=example.com/pool=gpu", "--register-with-taints=" + gate}})
	}
	stop := boot()
	f.expectNode("gpu-1", complete)
	f.expectStatus("gpu", "1 1 0 InStep")
	table := strings.Join(strings.Fields(f.Kubectl(f, "", "get", "nodeprofiles", "gpu", "-n", namespace)), " ")
	check.Contains(f, table, "NAME PRIORITY MATCHED IN-STEP IN-CONFLICT VALID TRUSTED READY AGE gpu 1 1 0 True False InStep ")
	f.Kubectl(f, "", "wait", "-n", namespace, "--for=condition=Ready", "nodeprofile/gpu")

	stop()
	first := f.node("gpu-1")
	check.NoError(f, f.api.Delete(f.Context(), first))
	f.expectStatus("gpu", "0 0 0 InStep")
	defer boot()()
	f.expectNode("gpu-1", complete)
	f.expectStatus("gpu", "1 1 0 InStep")
	check.Equal(f, f.node("gpu-1").UID == first.UID, false)
}

// testEveryNode returns the number of Nodes.
func testEveryNode(f fixture) int {
	var nodes corev1.NodeList
	check.NoError(f, f.api.List(f.Context(), &nodes))
	f.apply("every", "selector: {allNodes: true}, labels: {every: a}")
	f.expectStatus("every", fmt.Sprintf("%d %[1]d 0 InStep", len(nodes.Items)))
	f.expectNode("first", "every=a")
	return len(nodes.Items)
}

func testRestart(f fixture, running *operator, nodes int) {
	f.eventually(func() string {
		return differ(strings.Contains(f.Kubectl(f, "", "get", "nodeprofiles", "-n", namespace), "Pending"), false)
	})
	running.stop()
	before := f.versions()
	f.startAsPod()
	f.eventually(func() string { return differ(metric("nodemark_nodes", `"in_step"`), nodes) })
	// A success is a whole pass over the statuses.
	f.eventually(func() string {
		return differ(metric("controller_runtime_reconcile_total", `"nodemark-profiles",result="success"`) > 0, true)
	})
	check.Equal(f, f.versions(), before)
	check.Equal(f, patches(), 0)

	// This process knows the last valid spec from the status alone.
	f.register("invalid-3", "labels: pool=invalid")
	f.expectNode("invalid-3", "pool=invalid tier=web every=a")
}
