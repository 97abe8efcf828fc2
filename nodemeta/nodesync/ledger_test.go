package nodesync

import (
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

// A kubelet may write any annotation, and so any record.
func TestTamperedRecordRemovesNothingProtected(t *testing.T) {
	const foreign, deleted = "labels: " + role + "\ntaints: quarantine:NoSchedule", "deleted"
	for name, text := range map[string]string{
		"forged":  `{"v":1,"labels":["` + role + `"],"taints":["quarantine:NoSchedule"]}`,
		"damaged": `{"v":1,"taints":["quarantine:NoSch`,
		"empty":   "",
		deleted:   "",
	} {
		for _, had := range []string{"{}", "taints: ours:NoSchedule"} {
			t.Run(name+" "+had, func(t *testing.T) {
				o := Options{Adopt: []nodemeta.Key{labelKey(role), taintKey("quarantine")}}
				node := newNode(t, "")
				syncAs(t, node, had, o)
				admin := newNode(t, foreign)
				node.Labels[role], node.Spec.Taints = "", append(node.Spec.Taints, admin.Spec.Taints...)
				before := content(node)

				if annotate(node, ourRecord, text); name == deleted {
					delete(node.Annotations, ourRecord)
				}
				p := syncAs(t, node, had, o)
				check.Equal(t, content(node), before)
				check.Equal(t, len(p.Warnings()) > 0, name != deleted || had != "{}")
				syncAs(t, node, "{}", o)
				check.Equal(t, content(node), content(admin))
			})
		}
	}
}

// A controller may look up what to adopt only when it finds no record.
func TestAdoptActsOnceThoughLaterSyncsOmitIt(t *testing.T) {
	node, first := newNode(t, "taints: t:NoSchedule"), Options{Adopt: []nodemeta.Key{taintKey("t")}}
	syncAs(t, node, "taints: t:NoSchedule", first)
	check.Equal(t, syncAs(t, node, "taints: t:NoSchedule", Options{}).String(), "no changes")
	syncAs(t, node, "{}", Options{})

	node.Spec.Taints = check.Taints(t, "t=admin:NoSchedule")
	delete(node.Annotations, ourRecord)
	syncAs(t, node, "{}", first)
	check.Equal(t, content(node), "t=admin:NoSchedule")
}

func TestForgedClaimOverwritesNothing(t *testing.T) {
	node := newNode(t, "taints: t=admin:NoSchedule")
	annotate(node, ourRecord, `{"v":1,"taints":["t:NoSchedule"]}`)
	p := syncAs(t, node, "taints: t=ours:NoSchedule", Options{})
	check.Warnings(t, p.Warnings(), BrokenSeal)
	check.Equal(t, conflicts(p), "t Unclaimed")
}

func TestForgedClaimsOfOthersDoNotHoldUsBack(t *testing.T) {
	node := newNode(t, "")
	syncAs(t, node, "taints: t:NoSchedule", Options{})
	annotate(node, them+"/owned-node-metadata", `{"v":1,"taints":["t:NoSchedule"]}`)
	annotate(node, capiTaints, "t:NoSchedule")
	syncAs(t, node, "{}", Options{})
	check.Equal(t, content(node), "")
}

func TestDeletingAnotherOwnersRecordFreesNothing(t *testing.T) {
	const shared = "taints: t:NoSchedule"
	node := newNode(t, "taints: gate:NoSchedule")
	syncAs(t, node, shared, Options{})
	syncAs(t, node, shared, Options{Owner: them})
	delete(node.Annotations, them+"/owned-node-metadata")
	check.Equal(t, conflicts(syncAs(t, node, "{}", Options{Gate: gateTaint})), "gate Unverified "+them+"; t Unverified "+them)

	// Nor does leaving them no room to write it again.
	fill(node, 0)
	syncAs(t, node, shared, Options{Owner: them})
	check.Equal(t, conflicts(syncAs(t, node, "taints: t=2:NoSchedule", Options{})), "t Unverified "+them)

	delete(node.Annotations, "filler")
	syncAs(t, node, shared, Options{Owner: them})
	check.Equal(t, conflicts(syncAs(t, node, "{}", Options{Gate: gateTaint})), "")
	check.Equal(t, content(node), "t:NoSchedule")
}

func TestNoSealWithoutProtectedKeys(t *testing.T) {
	node := newNode(t, "")
	syncAs(t, node, "taints: t:NoSchedule", Options{})
	check.Equal(t, len(node.Labels[ourSeal]), 52)
	syncAs(t, node, "{}", Options{})
	check.Equal(t, node.Labels, nil)
	check.Equal(t, node.Annotations, map[string]string{ourRecord: `{"v":1}`})
}
