// Package aks describes the node pools of AKS in Terraform. AKS has the kubelet register all entries.
package aks

import (
	"github.com/nodemark/nodemark/internal/pool"
)

const (
	nodePool = "azurerm_kubernetes_cluster_node_pool"
	cluster  = "azurerm_kubernetes_cluster"
	module   = "azure/aks/azurerm"
)

// Kind is the pools of AKS.
var Kind = pool.Kind{Name: "aks", Blocks: []string{nodePool, cluster, module}, Decoding: pool.Lenient, Read: read}

func read(o pool.Object) {
	spec := o.Get("spec")
	version := spec.Get("orchestrator_version").Or(spec.Get("kubernetes_version"))
	switch o.Kind() {
	case nodePool:
		declare(o, spec, version, "node")
	case cluster:
		if first := spec.Get("default_node_pool").First(); first.IsSet() {
			declare(o, first, version, "node")
		}
	default:
		declare(o, spec, version, "agents")
		for _, each := range spec.Get("node_pools").Fields() {
			declare(o, each, spec.Get("kubernetes_version"), "node").LoseStrays("write node_labels and node_taints", each)
		}
		if others := spec.Get("node_pools"); others.IsOpen() {
			declare(o, others, version, "node")
		}
	}
}

// declare reads a pool whose two attributes start with a prefix.
func declare(o pool.Object, spec, version pool.Value, prefix string) *pool.Pool {
	p := o.Declare(spec)
	p.Version = spec.Get("orchestrator_version").Or(version).Text()
	p.NoteOpen(spec)
	p.Register(p.Labels(spec.Get(prefix + "_labels"))...)
	p.Register(p.TaintItems(spec.Get(prefix + "_taints"))...)
	return p
}
