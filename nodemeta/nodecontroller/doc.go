// Package nodecontroller keeps all the Nodes of one cluster in step with what a
// program wants on them.
//
// The program supplies one function, [Options.Want], which says what a Node
// should have. The [Controller] does the rest: it watches the Nodes through a
// slim cache, plans each write with package nodesync, holds a mass eviction or
// removal until it is approved, retries, backs off from a key that another writer
// keeps changing, records Events and serves metrics. It needs permission to list,
// watch and patch Nodes, and nothing else.
//
// The package is a module of its own, so that programs that import only the rest
// of nodemark do not depend on controller-runtime. docs/controller.md has
// a whole program and lists the metrics.
package nodecontroller
