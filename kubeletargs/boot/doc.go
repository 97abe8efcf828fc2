// Package boot tells, from the files that a machine boots from, which Node it becomes.
//
// [Predict] takes one file of any kind: user data, a script, a unit, or the config of
// a launcher such as kubeadm. [PredictFS] takes a machine's root directory, and
// [PredictTree] a directory of such files and of the pools that provisioners read. Each unpacks
// its input until only files and commands are left, and then lets every launcher that
// finds its pieces there give a Node. Nothing is run, and nothing is fetched.
//
// [Edit] goes the other way: it puts labels and taints into the file of any launcher.
//
// Four rules hold for every report.
//
//   - An [Error] is certain. What depends on a placeholder, on a condition or on a file
//     that the input lacks makes the verdict [Unknown], and a finding says on what.
//   - A Node's Spec has only what it has on every path through scripts and templates.
//     What it has on some is in its Maybe.
//   - Every mention of node labels or taints outside comments feeds a Node or gives a
//     finding, so an empty report means that the file sets none.
//   - A finding quotes a label or a taint, and never the text around it, because user
//     data holds tokens and keys.
package boot
