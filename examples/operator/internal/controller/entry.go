package controller

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodemark/nodemark/examples/operator/api/v1alpha1"
	"github.com/nodemark/nodemark/examples/operator/internal/policy"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

// entry is one NodeProfile, and what has been made of it.
type entry struct {
	// object is the cache's own, and must not be modified.
	object *v1alpha1.NodeProfile
	// written is the spec as it is now. It is nil if that has a fault.
	written *policy.Profile
	fault   error
	member  *policy.Member
	// approvalFault says why the annotation that approves changes cannot be read.
	approvalFault error
	// retired has the entries that the profile has ceased to govern since member was made.
	retired sets.Set[string]
}

// newEntry reads a profile. before is its last entry, or nil. The stored status may lag behind
// what this process has applied, so it is read only if before is nil.
func newEntry(object *v1alpha1.NodeProfile, before *entry, sync nodesync.Options) *entry {
	e := &entry{object: object, member: &policy.Member{Name: object.Name, Deleted: !object.DeletionTimestamp.IsZero()}}
	if before != nil {
		e.member.Applied, e.member.Governs = before.member.Applied, before.member.Governs.Difference(before.retired)
	} else {
		e.member.Governs = sets.New(object.Status.Governs...)
	}

	if before != nil && before.object.Generation == object.Generation {
		e.written, e.fault = before.written, before.fault
	} else {
		e.written, e.fault = policy.Compile(object.Name, object.Spec.DeepCopy(), sync)
	}
	switch stored := object.Status.AppliedSpec; {
	case e.fault == nil && !object.Spec.DryRun:
		e.member.Applied = e.written
	case before == nil && stored != nil:
		// Other flags can make it invalid too. Then nothing applies, as the status will say.
		e.member.Applied, _ = policy.Compile(object.Name, stored.DeepCopy(), sync)
	}
	if e.member.Applied == nil {
		e.member.Awaited = policy.Await(object.Spec.DeepCopy(), sync)
	}

	if text, found := object.Annotations[v1alpha1.ApproveUntil]; found {
		var err error
		e.member.ApprovedUntil, err = time.Parse(time.RFC3339, text)
		if err != nil {
			e.approvalFault = fmt.Errorf("the annotation %s is %.40q, which is no time; write it as 2030-01-31T12:00:00Z", v1alpha1.ApproveUntil, text)
		}
	}
	return e
}

// read returns an entry for each profile.
func (o *operator) read(objects []v1alpha1.NodeProfile) []*entry {
	entries, known := make([]*entry, len(objects)), make(map[types.UID]*entry, len(objects))
	for i := range objects {
		entries[i] = newEntry(&objects[i], o.known[objects[i].UID], o.sync)
		known[objects[i].UID] = entries[i]
	}
	o.known = known
	return entries
}

func newPolicy(entries []*entry, nodes []*corev1.Node, sync nodesync.Options) *policy.Policy {
	members := make([]*policy.Member, len(entries))
	for i, e := range entries {
		members[i] = e.member
	}
	govern(members, nodes, sync)
	return policy.New(members, sync)
}

// govern adds the entries of each member's spec to its Governs. It leaves out an entry that is
// on some Node where no profile accounts for it. A missing profile may have set it there, and
// a member that governed it would have it removed.
func govern(members []*policy.Member, nodes []*corev1.Node, sync nodesync.Options) {
	added := map[*policy.Member]sets.Set[string]{}
	for _, m := range members {
		if entries := m.Applied.Entries().Difference(m.Governs); len(entries) > 0 {
			added[m] = entries
		}
	}
	if len(added) == 0 {
		return
	}
	draft, orphans := policy.New(members, sync), sets.New[string]()
	for _, node := range nodes {
		for _, e := range draft.Decide(node).Orphans {
			orphans.Insert(policy.Governed(e))
		}
	}
	for m, entries := range added {
		m.Governs = m.Governs.Union(entries.Difference(orphans))
	}
}
