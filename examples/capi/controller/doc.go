// Package controller keeps the Nodes of Cluster API's workload clusters as their
// Machines, and the objects above those, want them.
//
// It has three reconcilers. The one for Machines watches every source, reports
// what is wrong with them and passes the Node's name on. The one for Clusters
// keeps a connection to each workload cluster. Each connection runs a reconciler
// for Nodes with a queue and workers of its own, so that a cluster that does not
// answer holds up only itself. Only that last one writes to Nodes.
package controller
