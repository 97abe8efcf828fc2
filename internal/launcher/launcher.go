// Package launcher says what a launcher is: a program that starts a kubelet, with labels and
// taints that it takes from files and commands of its own. Each package below this one holds
// all that we know of one launcher.
package launcher

import "github.com/nodemark/nodemark/internal/boot/machine"

// A Launcher finds the Nodes that one such program makes of a machine.
type Launcher interface {
	// Name is what a report calls it, such as "kubeadm".
	Name() string
	// Traits are what the readers of formats, scripts and units must know of it: the words
	// that count as mentions, and the names of its programs, files and units.
	Traits() machine.Traits
	// Find returns a Node for each time that the machine's files and commands set the launcher
	// up. It accounts for the mentions that it uses, and changes no file and no command.
	Find(m *machine.View) []machine.Judged
}
