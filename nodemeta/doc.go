// Package nodemeta validates node labels, annotations and taints, reads them
// from files and flags, and merges them from several sources.
//
// A [Spec] is what one party wants on a Node, and a [Source] is a Spec with a
// name, removals and a lock. [Merge] turns sources, lowest first, into a
// [Merged]: a valid, immutable result that remembers where each entry came
// from. The other packages of nodemark take any of the three, as a [Wanted], and
// write it out. [FormatLabels] and [FormatTaints] give the values of the kubelet's
// two flags, and [ParseLabels] and [ParseTaints] read them.
//
// Functions that can find several faults return them all, as [*Error] values
// joined by [errors.Join]. [Errors] takes them apart again. A report stops
// after 1,000 faults, and then says so.
package nodemeta
