// Package talhelper describes the nodes of talhelper's talconfig.yaml. It puts together the parts of
// each machine config that bear on the Node, and the launcher of Talos does the rest.
package talhelper

import (
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/pool"
	"github.com/nodemark/nodemark/internal/text"
)

// Kind is talhelper's nodes.
var Kind = pool.Kind{
	Name: "talhelper",
	Terms: []mention.Term{
		{Word: "installDisk", Weight: mention.Possible, With: "clusterName"},
		{Word: "talosVersion", Weight: mention.Possible, With: "clusterName"},
	},
	Keys:     []string{"clusterName", "endpoint", "nodes"},
	Decoding: pool.Lenient,
	Read:     read,
}

func read(o pool.Object) {
	patches := &patches{object: o, parsed: map[pool.Value]patch{}}
	for _, node := range o.Get("nodes").Items() {
		if node.Get("hostname").IsSet() {
			readNode(o, node, patches)
		}
	}
}

var talosRelease = regexp.MustCompile(`^v?1\.(\d{1,3})\b`)

func readNode(o pool.Object, node pool.Value, patches *patches) {
	p := o.Declare(node)
	p.Version = o.Get("kubernetesVersion").Text()
	role, common := "worker", o.Get("worker")
	if node.Get("controlPlane").IsTrue() {
		role, common = "controlplane", o.Get("controlPlane")
	}
	if node.Get("controlPlane").IsOpen() {
		role, common = "", pool.Value{}
		const cause = "the role of this node is a placeholder, and decides what Talos may apply"
		p.Add(machine.Unresolved(node.Get("controlPlane").Place(), cause, "give its value"))
	}
	p.NoteHoles(common)
	p.NoteHoles(o.Get("patches"))

	c := baseConfig(p, o, node, common, role)
	p.LoseStrays("write nodeLabels and nodeTaints, in a node or under worker or controlPlane", node, common, o.Value)

	lists := []pool.Value{common.Get("patches"), node.Get("patches"), o.Get("patches")}
	if node.Get("overridePatches").IsTrue() {
		p.Use(lists[0])
		lists = lists[1:]
	}
	for _, list := range lists {
		if list.IsOpen() {
			p.Add(machine.Hole(list.Text(), "patches"))
		}
		for _, item := range list.Items() {
			patches.apply(c, item)
		}
	}
	p.Setup.UserData = []text.Text{c.text()}
}

// baseConfig returns the config of a node before its patches. Common is what all nodes of its role get.
func baseConfig(p *pool.Pool, o pool.Object, node, common pool.Value, role string) *config {
	c := newConfig(p)
	c.setOwn(role, "machine", "type")
	release := talosRelease.FindStringSubmatch(o.Get("talosVersion").String())
	if release != nil {
		c.setOwn("installer:v1."+release[1]+".0", "machine", "install", "image")
	}
	c.at([]string{"machine", "nodeLabels"})
	// From Talos 1.8 the config of a control plane starts with one label, which any map of the user's replaces.
	isFrom18 := release == nil || len(release[1]) > 1 || release[1] >= "8"
	if role == "controlplane" && isFrom18 && !node.Get("nodeLabels").Or(common.Get("nodeLabels")).IsSet() {
		c.setOwn("", "machine", "nodeLabels", corev1.LabelNodeExcludeBalancers)
	}
	schedules := o.Get(schedulesKey)
	if !schedules.IsTrue() {
		schedules = o.Get("allowSchedulingOnMasters").Or(schedules)
	}
	c.setOwn("false", "cluster", schedulesKey)
	c.merge(schedules, "cluster", schedulesKey)
	// A map of the node's replaces all of that of its role.
	for _, key := range []string{"nodeLabels", "nodeAnnotations", "nodeTaints"} {
		p.Use(node.Get(key), o.Get("worker", key), o.Get("controlPlane", key))
		c.merge(node.Get(key).Or(common.Get(key)), "machine", key)
		warnOfReplaced(p, node.Get(key), common.Get(key))
	}
	return c
}

// warnOfReplaced warns of the first key of a role's map that the node's own map lacks.
func warnOfReplaced(p *pool.Pool, own, common pool.Value) {
	has := map[string]bool{}
	for _, field := range own.Fields() {
		has[field.Name()] = true
	}
	i := slices.IndexFunc(common.Fields(), func(field pool.Value) bool { return !has[field.Name()] })
	if own.IsMapping() && i >= 0 {
		cause := fmt.Sprintf("%.80q is lost for this node, because its own %s replaces all of that of its role", common.Fields()[i].Name(), own.Name())
		p.Add(finding.Warn(finding.Lost, own.Place(), cause, "repeat it here, or add to the map in a patch"))
	}
}
