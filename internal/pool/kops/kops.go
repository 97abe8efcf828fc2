// Package kops describes the InstanceGroup of kOps. The kubelet registers its taints, and
// kops-controller applies its labels. kOps itself checks the syntax of neither.
package kops

import (
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/internal/pool"
)

const group = "kops.k8s.io"

// Kind is kOps's instance groups.
var Kind = pool.Kind{
	Name:     "kops",
	Terms:    []mention.Term{{Word: "InstanceGroup", Weight: mention.Possible, With: "kops"}},
	Groups:   []string{group, "kops"},
	Referred: []string{group + "/v1"},
	Decoding: pool.Lenient,
	Read:     read,
}

func read(o pool.Object) {
	spec := o.Get("spec")
	role := strings.ToLower(spec.Get("role").String())
	if o.Kind() != "InstanceGroup" || role == "bastion" {
		return
	}
	p := o.Declare(o.Value)
	cluster, _ := o.Find("Cluster", o.Get("metadata", "labels", group+"/cluster").String())
	if !strings.HasPrefix(cluster.Get("apiVersion").String(), "kops") {
		cluster = pool.Value{}
	}
	p.Version, p.Omits = cluster.Get("spec", "kubernetesVersion").Text(), []string{keys.CloudTaint}
	common, own := cluster.Get("spec", "kubelet"), spec.Get("kubelet")
	ofRole := common
	if isControlPlane(role) {
		ofRole = cluster.Get("spec", "masterKubelet").Or(cluster.Get("spec", "controlPlaneKubelet"))
	}
	roleLabels, roleTaints := roleEntries(p, role)

	taints := p.TaintItems(spec.Get("taints"))
	p.RefuseRepeats(taints)
	for _, kubelet := range []pool.Value{own, common, ofRole} {
		taints = append(taints, p.TaintItems(kubelet.Get("taints"))...)
	}
	p.Register(distinct(append(taints, roleTaints...))...)
	p.AppliesUnchecked = true
	p.Apply(slices.Concat(p.Labels(ofRole.Get("nodeLabels")), p.Labels(own.Get("nodeLabels")), roleLabels, p.Labels(spec.Get("nodeLabels")))...)
	p.LoseStrays("write spec.nodeLabels and spec.taints", spec, own)
	p.ReadTags(foreignTags(spec.Get("cloudLabels"), spec.Get("nodeLabels"), taints), pool.ExtraTags)
	for _, part := range spec.Get("additionalUserData").Items() {
		p.Setup.UserData = append(p.Setup.UserData, part.Get("content").Text())
	}
}

func isControlPlane(role string) bool { return role == "master" || role == "controlplane" }

// roleEntries returns what kOps gives a group for its role.
func roleEntries(p *pool.Pool, role string) (labels, taints []pool.Entry) {
	const prefix = "node-role.kubernetes.io/"
	switch {
	case role == "node":
		return []pool.Entry{p.OwnLabel(prefix+"node", "")}, nil
	case role == "apiserver":
		return []pool.Entry{p.OwnLabel(prefix+"api-server", "")}, []pool.Entry{p.OwnTaint(prefix+"api-server", "NoSchedule")}
	case isControlPlane(role):
		labels = []pool.Entry{p.OwnLabel(keys.ControlPlaneLabel, ""), p.OwnLabel("node.kubernetes.io/exclude-from-external-load-balancers", "")}
		return labels, []pool.Entry{p.OwnTaint(keys.ControlPlaneLabel, "NoSchedule")}
	}
	return nil, nil
}

// distinct returns each taint once, as kOps does when it joins its lists.
func distinct(taints []pool.Entry) []pool.Entry {
	seen := map[string]bool{}
	return slices.DeleteFunc(taints, func(e pool.Entry) bool {
		item := e.Item().String()
		isRepeat := seen[item]
		seen[item] = true
		return isRepeat
	})
}

// foreignTags returns the tags that kOps does not replace with its own for a label or a taint.
func foreignTags(tags, labels pool.Value, taints []pool.Entry) []pool.Value {
	own := map[string]bool{}
	for _, label := range labels.Fields() {
		own["label/"+label.Name()] = true
	}
	for _, taint := range taints {
		own["taint/"+taint.Name.String()] = true
	}
	return slices.DeleteFunc(tags.Fields(), func(tag pool.Value) bool { return own[strings.TrimPrefix(tag.Name(), pool.TagPrefix)] })
}
