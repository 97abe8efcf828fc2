// Package laws tests every launcher's Edit against one law: an edit never makes a Node
// worse.
//
// The oracle shares no code with what it tests. It reads each file, before the edit and
// after it, with a plain decoder and a few lines that do what the launcher does.
package laws
