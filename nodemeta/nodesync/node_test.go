package nodesync

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

const (
	us, them = "us.example.com", "them.example.com"
	role     = "node-role.kubernetes.io/worker"

	ourRecord = us + "/owned-node-metadata"
	ourSeal   = us + ".node-restriction.kubernetes.io/seal"

	capiLabels = "cluster.x-k8s.io/labels-from-machine"
	capiTaints = "cluster.x-k8s.io/taints-from-machine"
)

func labelKey(name string) nodemeta.Key { return nodemeta.Key{Kind: nodemeta.Label, Name: name} }

func taintKey(name string) nodemeta.Key {
	return nodemeta.Key{Kind: nodemeta.Taint, Name: name, Effect: "NoSchedule"}
}

// newNode returns a Node with the entries of a source document.
func newNode(t testing.TB, text string) *corev1.Node {
	t.Helper()
	s := check.Sources(t, text)[0].Spec
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n", ResourceVersion: "1", Labels: s.Labels, Annotations: s.Annotations}}
	node.Spec.Taints = slices.Concat(s.Taints, s.StartupTaints)
	return node
}

// content lists a Node's entries in their order, less records and seals.
func content(node *corev1.Node) string {
	var items []string
	for key, value := range node.Labels {
		if !isLedgerLabel(key) {
			items = append(items, key+"="+value)
		}
	}
	for key, value := range node.Annotations {
		if !strings.HasSuffix(key, "/owned-node-metadata") && !isPeerRecord(key) && key != "filler" {
			items = append(items, "@"+key+"="+value)
		}
	}
	slices.Sort(items)
	for _, t := range node.Spec.Taints {
		items = append(items, t.ToString())
	}
	return strings.Join(items, " ")
}

func annotate(node *corev1.Node, key, value string) {
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, key, value)
}

// applyAs records that a field manager has applied these labels and annotations,
// and no others.
func applyAs(node *corev1.Node, manager string, applied ...nodemeta.Key) {
	fields := map[string]map[string]struct{}{"f:labels": {".": {}}, "f:annotations": {}}
	for _, k := range applied {
		if k.Kind != nodemeta.Taint {
			fields["f:"+k.Kind.String()+"s"]["f:"+k.Name] = struct{}{}
		}
	}
	data, _ := json.Marshal(map[string]map[string]map[string]struct{}{"f:metadata": fields})
	entry := metav1.ManagedFieldsEntry{Manager: manager, Operation: metav1.ManagedFieldsOperationApply, FieldsV1: &metav1.FieldsV1{}}
	_ = entry.FieldsV1.UnmarshalJSON(data)
	node.ManagedFields = append(slices.DeleteFunc(node.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == manager }), entry)
}

// disown takes from each applier the keys that a write has changed, as the API
// server does.
func disown(before, after *corev1.Node) {
	for _, entry := range before.ManagedFields {
		applied, _ := readApplied(entry.FieldsV1)
		applyAs(after, entry.Manager, slices.DeleteFunc(applied, func(k nodemeta.Key) bool {
			was, wasPresent := view{Node: before}.get(k)
			is, isPresent := view{Node: after}.get(k)
			return was != is || wasPresent != isPresent
		})...)
	}
}

// fill leaves that many bytes free among the Node's annotations.
func fill(node *corev1.Node, free int) {
	delete(node.Annotations, "filler")
	size := apivalidation.TotalAnnotationSizeLimitB - len("filler") - free
	for key, value := range node.Annotations {
		size -= len(key) + len(value)
	}
	annotate(node, "filler", strings.Repeat("x", size))
}

// patched applies a JSON merge patch as the API server would.
func patched(t testing.TB, node *corev1.Node, data []byte) *corev1.Node {
	t.Helper()
	var patch struct {
		Metadata struct{ Labels, Annotations map[string]*string }
		Spec     *corev1.NodeSpec
	}
	check.NoError(t, json.Unmarshal(data, &patch))
	merge := func(old map[string]string, edits map[string]*string) map[string]string {
		merged := map[string]string{}
		maps.Copy(merged, old)
		for key, value := range edits {
			if delete(merged, key); value != nil {
				merged[key] = *value
			}
		}
		return merged
	}
	out := node.DeepCopy()
	out.Labels, out.Annotations = merge(node.Labels, patch.Metadata.Labels), merge(node.Annotations, patch.Metadata.Annotations)
	if patch.Spec != nil {
		out.Spec.Taints = patch.Spec.Taints
	}
	disown(node, out)
	check.NoError(t, apivalidation.ValidateAnnotationsSize(out.Annotations))
	return out
}

// carryOut plans, checks what must hold of every plan, and updates the Node.
func carryOut(t testing.TB, node *corev1.Node, want *nodemeta.Merged, o Options) *Plan {
	t.Helper()
	input := node.DeepCopy()
	p, err := NewPlan(input, want, o)
	check.NoError(t, err)
	same := func(what string, a, b *corev1.Node) {
		t.Helper()
		if !maps.Equal(a.Labels, b.Labels) || !maps.Equal(a.Annotations, b.Annotations) || !slices.EqualFunc(a.Spec.Taints, b.Spec.Taints, func(x, y corev1.Taint) bool {
			return x.ToString() == y.ToString() && x.TimeAdded.Equal(y.TimeAdded)
		}) {
			t.Fatalf("%s: %s, and %s", what, content(a), content(b))
		}
	}
	same("NewPlan modified its Node", input, node)
	if patch := p.Patch(); patch != nil {
		*node = *patched(t, node, patch)
	}
	same("Node and Patch disagree", p.Node(), node)

	// The second plan takes the long way, so this also checks the shortcut.
	v, err := newView(node)
	check.NoError(t, err)
	again, err := plan(v, want, &o)
	check.NoError(t, err)
	if again.Patch() != nil || settled(v, want, &o) && (len(again.conflicts) > 0 || slices.ContainsFunc(again.warnings, isAboutOurKeys)) {
		t.Fatalf("after\n%s\n%s\nthe second plan is\n%s\n%s", p, p.Patch(), again, again.Patch())
	}
	return p
}

// isAboutOurKeys leaves out the one warning that a settled Node is not searched for.
func isAboutOurKeys(w nodemeta.Warning) bool { return w.Code != DamagedRecord }

// syncAs is carryOut for a source document, and by default for us.
func syncAs(t testing.TB, node *corev1.Node, want string, o Options) *Plan {
	t.Helper()
	o.Owner = cmp.Or(o.Owner, us)
	return carryOut(t, node, check.Merged(t, want), o)
}

// syncedNode returns a Node after their sync and then ours. An empty text skips one.
func syncedNode(t testing.TB, start, theirs, ours string) *corev1.Node {
	t.Helper()
	node := newNode(t, start)
	if theirs != "" {
		syncAs(t, node, theirs, Options{Owner: them})
	}
	if ours != "" {
		syncAs(t, node, ours, Options{})
	}
	return node
}

func conflicts(p *Plan) string {
	var texts []string
	for _, c := range p.Conflicts() {
		texts = append(texts, strings.Join(append([]string{c.Key.Name, string(c.Reason)}, c.Holders...), " "))
	}
	return strings.Join(texts, "; ")
}
