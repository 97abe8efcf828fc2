// Package kubeletargs gets labels and taints onto a Node at registration.
//
// [Render] writes them into a kubelet's flags and config, in the way that the
// given Kubernetes minor reads them, and [RenderMap] does so for flags that are held
// as a map. [Predict] goes the other way, and tells what Node an invocation would
// register. [Import] takes the labels and taints out of an existing invocation, and
// a [Kubelet] says which entries it may register, as an admission webhook needs.
//
// A kubelet applies labels and taints only when it creates its Node. For later
// changes, and for what a kubelet may not set, see package nodesync.
package kubeletargs
