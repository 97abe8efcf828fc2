// Package machine holds what an input comes to: the files and commands of machines, and
// the Nodes that are made from them. It knows no format and no launcher.
//
//   - A [Reading] is the state that all machines of one input share.
//   - A [Machine] is one of them. Formats, scripts and services write to it.
//   - A [View] is a machine as a launcher sees it, with no way to change its files.
//   - A [Node] is what a launcher puts together from a view.
//
// What it must know of formats and launchers, it is told in a [Catalog].
package machine
