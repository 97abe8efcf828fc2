// Package nodemetatest lets a project test its own kubelet templates, with no
// cluster.
//
// Inside a fuzz test, [Seed] adds inputs that reach the usual mistakes,
// [RegistrableSpec] turns any input into labels and taints, and
// [AssertRegisters] checks that a kubelet of a given minor would register
// exactly those from what the project rendered. [AssertBoots] does the same for a
// whole file of user data. docs/fuzzing.md shows how.
//
// The way bytes become a Spec is frozen, so a saved corpus keeps its meaning in
// every release.
package nodemetatest
