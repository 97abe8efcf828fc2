// Package gke describes the node pools of GKE in Terraform. GKE has the kubelet register all entries.
package gke

import (
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/pool"
)

const (
	nodePool = "google_container_node_pool"
	cluster  = "google_container_cluster"
	module   = "terraform-google-modules/kubernetes-engine/google"
)

// Kind is the pools of GKE.
var Kind = pool.Kind{Name: "gke", Blocks: []string{nodePool, cluster, module}, Decoding: pool.Lenient, Read: read}

func read(o pool.Object) {
	spec := o.Get("spec")
	switch {
	case o.Kind() == nodePool:
		readPool(o, spec)
	case o.Kind() == cluster || spec.Get("node_config").IsSet() || spec.Get("node_pool").IsSet():
		if spec.Get("node_config").IsSet() {
			readPool(o, spec.Get("node_config"))
		}
		for _, each := range spec.Get("node_pool").Items() {
			readPool(o, each)
		}
	case spec.Get("node_pools").IsSet() || spec.Get("node_pools_labels").IsSet() || spec.Get("node_pools_taints").IsSet():
		readModule(o, spec)
	}
}

// readPool reads a block that has a node_config, or that block alone.
func readPool(o pool.Object, at pool.Value) {
	p, config := o.Declare(at), at.Get("node_config").First()
	if at.Name() == "node_config" {
		config = at.First()
	}
	p.Version = at.Get("version").Text()
	p.NoteOpen(at, config)
	p.Register(p.Labels(config.Get("labels"))...)
	p.Register(p.Taints(config.Get("taint"), pool.CloudTaint)...)
}

// defaultPool is the one that the module makes if it is given none.
const defaultPool = "default-node-pool"

// readModule reads the inputs of the usual module, which gives each pool the entries under "all" and those under its name.
func readModule(o pool.Object, spec pool.Value) {
	labels, taints := spec.Get("node_pools_labels"), spec.Get("node_pools_taints")
	names, areAllKnown := map[string]bool{"all": true, "default_values": true, defaultPool: true}, true
	var last *pool.Pool
	declare := func(at pool.Value, name string) {
		p := o.Declare(at)
		p.Version = at.Get("version").Or(spec.Get("kubernetes_version")).Text()
		p.NoteOpen(at, labels, taints)
		p.UseKeys(labels, taints)
		for _, key := range []string{"all", name} {
			p.Register(p.Labels(labels.Get(key))...)
			p.Register(p.Taints(taints.Get(key), pool.CloudTaint)...)
		}
		names[name] = true
		last = p
	}
	if !spec.Get("node_pools").IsSet() {
		declare(labels.Or(taints), defaultPool)
	}
	for _, list := range []pool.Value{spec.Get("node_pools"), spec.Get("windows_node_pools")} {
		pools := list.Items()
		if list.IsOpen() {
			pools = []pool.Value{list}
		}
		for _, each := range pools {
			name := each.Get("name")
			declare(each, name.String())
			last.NoteOpen(name)
			areAllKnown = areAllKnown && name.IsSet() && !name.IsOpen()
		}
	}
	for _, field := range append(labels.Fields(), taints.Fields()...) {
		if last != nil && areAllKnown && !names[field.Name()] && !field.KeyValue().IsOpen() && len(field.Fields())+len(field.Items()) > 0 {
			// A map that several calls share may well have the pools of the others.
			last.Use(field)
			const cause = "these entries are lost, because no pool has this name"
			last.Add(finding.Warn(finding.Lost, field.Place(), cause, "write the name of one of node_pools, or all"))
		}
	}
}
