// Package quote joins argument lists into, and splits them out of, the texts
// that start a kubelet: a POSIX shell command, a systemd ExecStart=,
// Environment= or EnvironmentFile, and a PowerShell command.
//
// # Joining
//
// The program that reads a joined text receives exactly the arguments given,
// and the matching Split function returns them. The one exception is a
// placeholder. The bytes that a Join function returns for a word without one
// never change from one release to the next, so they may be hashed.
//
// An argument that a format cannot hold is an error, which gives the index of
// every such argument. No format holds a NUL byte or invalid UTF-8.
//
// # Splitting
//
// A Split function returns the arguments that the real program would pass, or
// nil if there are none. It never guesses: a text whose words depend on the
// machine, such as one with a variable or a glob, or that is more than a list
// of words, is an error with a line and a column. Both count from 1, and
// columns count characters.
//
// # Placeholders
//
// In any argument, {{ … }} is a placeholder that a template engine replaces at
// boot, before the text is read.
// Joining puts it inside quotes and leaves its bytes alone, as in
// {{ ds.meta_data["local_hostname"] }}. If the format leaves no way to do so,
// because the placeholder mixes both kinds of quote for instance, that is an
// error. What replaces a placeholder is not escaped, so it must hold nothing
// that needs to be.
//
// No label or taint can hold a $ or a %. So in the value of --node-labels and
// --register-with-taints, and of k3s's --node-label and --node-taint, every other
// spelling is a placeholder too, and is never escaped. What only a template engine
// knows, such as {% if x %} or ${var.x}, stays as it is. A variable, a $(command)
// or a specifier such as %H is written so that the format fills it in, or is an
// error if the format cannot. In all other flags these are text.
//
// A shell therefore runs a command that stands in a label. Pass labels from people
// whom you do not trust through a source, which refuses every placeholder.
//
// Splitting treats a quoted {{ … }} as ordinary text, and refuses one that
// the format would cut at its blanks.
package quote
