// Package machine holds what an input comes to: the files and commands of machines, and
// the Nodes that are made from them. It knows no format and no launcher.
//
//   - A [Reading] is the state that all machines of one input share.
//   - A [Machine] is one of them. Formats, scripts and services write to it, and what they
//     write may depend on conditions.
//   - A [View] is a machine as a launcher sees it: on one outcome of those conditions, at one
//     moment, and with no way to change its files.
//   - A [Node] is what a launcher puts together from a view. [Machine.Boot] joins the Nodes of
//     all outcomes, and only what they share is certain.
//
// What it must know of formats and launchers, it is told in a [Catalog].
package machine
