// Package nodemark is the root of a library that gets labels, annotations and
// taints onto Kubernetes Nodes, and loses none of them silently. It has no API
// of its own.
//
//	sources ──Merge──▶ Merged ──Render, Edit──▶ the files that a machine boots from
//	                      └─────Apply─────────▶ one conflict-safe patch of the live Node
//
// Where there is only one source, pass its Spec and leave out the Merge. Start with
// these packages:
//
//   - [github.com/nodemark/nodemark/nodemeta] validates, reads and merges.
//   - [github.com/nodemark/nodemark/kubeletargs] renders for a kubelet, and
//     predicts what one would register. The packages below it do so for a typed
//     KubeletConfiguration, and for the files and Go values of kubeadm, EKS,
//     Bottlerocket and k3s. Package quote writes arguments for systemd and shells.
//   - [github.com/nodemark/nodemark/kubeletargs/boot] tells what Node a machine's
//     user data would give.
//   - [github.com/nodemark/nodemark/nodemeta/nodesync] keeps the live Node in step.
//   - [github.com/nodemark/nodemark/nodemeta/autoscaler] gives scale-from-zero hints.
//   - [github.com/nodemark/nodemark/nodemeta/nodemetatest] tests your own renderer.
//   - [github.com/nodemark/nodemark/version] says which minor can do what.
//
// The library does not log and has no mutable global state. Its only I/O goes
// through a file system or a client that the caller passes in.
package nodemark
