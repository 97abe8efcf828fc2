// Package quote joins argument lists into, and splits them out of, the texts
// that start a kubelet: a POSIX shell command, a systemd ExecStart=,
// Environment= or EnvironmentFile, and a PowerShell command.
//
// # Joining
//
// The program that reads a joined text receives exactly the arguments given,
// and the matching Split function returns them. The bytes that a Join function
// returns for a list never change from one release to the next, so they may be
// hashed.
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
// A placeholder is a part of an argument that a template engine replaces at
// boot, before the text is read: "{{", then anything but braces, then "}}".
// Joining puts it inside quotes and leaves its bytes alone, as in
// {{ ds.meta_data["local_hostname"] }}. If the format leaves no way to do so,
// because the placeholder mixes both kinds of quote for instance, that is an
// error. What replaces a placeholder is not escaped, so it must hold nothing
// that needs to be.
//
// Splitting treats a quoted placeholder as ordinary text, and refuses one that
// the format would cut at its blanks.
package quote
