// Package eksctl describes the node groups of eksctl's ClusterConfig. It holds their labels to the
// kubelet's rules, and the kubelet registers all entries.
package eksctl

import (
	"strings"

	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/internal/pool"
	"github.com/nodemark/nodemark/nodemeta"
)

const apiGroup = "eksctl.io"

// Kind is eksctl's node groups.
var Kind = pool.Kind{
	Name:     "eksctl",
	Terms:    []mention.Term{{Word: "ClusterConfig", Weight: mention.Possible, With: apiGroup + "/v1"}},
	Groups:   []string{apiGroup},
	Decoding: pool.Strict,
	Read:     read,
}

// A group is one node group.
type group struct {
	*pool.Pool
	spec      pool.Value
	isManaged bool
	// family is that of its image, in lower case.
	family  string
	entries []pool.Entry
}

func read(o pool.Object) {
	if o.Kind() != "ClusterConfig" {
		return
	}
	for _, list := range []string{"nodeGroups", "managedNodeGroups"} {
		for _, spec := range o.Get(list).Items() {
			if !spec.IsMapping() {
				continue
			}
			g := &group{Pool: o.Declare(spec), spec: spec, isManaged: list != "nodeGroups", family: strings.ToLower(spec.Get("amiFamily").String())}
			g.Version, g.Omits = o.Get("metadata", "version").Text(), []string{keys.CloudTaint}
			g.readEntries()
			g.readTags(o.Get("metadata", "tags"))
			g.readBootstrap(o.Machine())
		}
	}
}

func (g *group) readEntries() {
	g.entries = g.Labels(g.spec.Get("labels"))
	// Only a group that EKS does not manage has a decoder of its own for its taints.
	if taints := g.spec.Get("taints"); taints.IsMapping() && !g.isManaged {
		g.entries = append(g.entries, g.TaintMap(taints)...)
	} else {
		g.entries = append(g.entries, g.Taints(taints, pool.TaintForm{AnyCase: !g.isManaged})...)
	}
	g.LoseStrays("write labels and taints", g.spec)
	if strings.HasPrefix(g.family, "bottlerocket") {
		g.readBottlerocket()
	}
	g.Register(g.entries...)
}

func (g *group) readBottlerocket() {
	for _, key := range []string{"node-labels", "node-taints"} {
		if setting := g.spec.Get("bottlerocket", "settings", "kubernetes", key); setting.IsSet() {
			g.Use(setting)
			remedy := "list them in the group's " + strings.TrimPrefix(key, "node-")
			g.Add(finding.Fault(setting.Place(), "eksctl refuses "+key+" in Bottlerocket's settings", remedy))
		}
	}
	if g.isManaged {
		return
	}
	last := map[string]int{}
	for i, e := range g.entries {
		if e.Kind == nodemeta.Taint {
			last[e.Name.String()] = i
		}
	}
	var kept []pool.Entry
	for i, e := range g.entries {
		if e.Kind != nodemeta.Taint || last[e.Name.String()] == i {
			kept = append(kept, e)
			continue
		}
		g.Add(finding.Finding{
			Code: finding.Lost, Severity: finding.Error, Place: e.Place(),
			Cause: e.String() + " is lost, because eksctl gives Bottlerocket only the last taint of each key", Remedy: "use another key",
		})
	}
	g.entries = kept
}

// readTags takes the autoscaler's tags. The autoscaler asks EKS itself about a managed group.
func (g *group) readTags(clusterTags pool.Value) {
	propagate := g.spec.Get("propagateASGTags")
	size := g.spec.Get("minSize").Or(g.spec.Get("desiredCapacity"))
	growsFromZero := !g.isManaged && size.String() == "0"
	role := pool.ExtraTags
	if growsFromZero && !propagate.IsTrue() && !clusterTags.IsSet() {
		role = pool.OnlyTags
	}
	g.ReadTags(g.spec.Get("tags").Fields(), role)
	if growsFromZero && propagate.IsTrue() && len(pool.Items(nodemeta.Taint, g.entries)) > 0 {
		const cause = "eksctl writes the tag of a taint without its effect, and the autoscaler passes over such a tag"
		g.Add(finding.Warn(finding.AutoscalerHint, propagate.Place(), cause, "list the tags yourself, each taint's as value:Effect"))
	}
}
