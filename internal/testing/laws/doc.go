// Package laws tests every launcher's Edit against one law: an edit never makes a Node
// worse, and refuses only what the manual says that it does.
//
// The oracle shares no code with what it tests. It fills in the placeholders of each file,
// before the edit and after it, and reads the result with a plain decoder and a few lines
// that do what the launcher does.
package laws
