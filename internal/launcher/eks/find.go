package eks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

// passesExternalCloud has the minors on which bootstrap.sh passes --cloud-provider=external.
var passesExternalCloud = launcher.Since("1.26")

// Launcher is the scripts of EKS. Its Nodes have the launchers "eks-bootstrap" and "eks-windows".
type Launcher struct{}

// Name returns "eks".
func (Launcher) Name() string { return "eks" }

// Traits returns the names of the scripts, and of their files.
func (Launcher) Traits() machine.Traits {
	return machine.Traits{Terms: mention.Terms(mention.Hint, "bootstrap.sh", WindowsName), Reads: isBootstrap, Files: scriptFiles}
}

var scriptFiles = regexp.MustCompile(`^/(etc|var/lib|run|usr/lib|lib)/eks/.*\.(sh|json|ya?ml)$`)

// Find returns a Node for each call of bootstrap.sh, and of the script for Windows.
func (Launcher) Find(m *machine.View) []machine.Judged {
	return append(findBootstrapCalls(m), findWindowsCalls(m)...)
}

const bootstrapConfig = "/etc/kubernetes/kubelet/kubelet-config.json"

// isBootstrap reports whether a command is a bootstrap.sh that shows itself to be that of EKS.
func isBootstrap(c *machine.Command) bool {
	if c.Name() != "bootstrap.sh" {
		return false
	}
	_, hasOption := c.Flag(ExtraArgsOption)
	return hasOption || c.Path(c.Words[0]) == BootstrapPath
}

// findBootstrapCalls returns a Node for each call of bootstrap.sh.
func findBootstrapCalls(m *machine.View) (nodes []machine.Judged) {
	for _, c := range m.Commands() {
		if !isBootstrap(c) {
			continue
		}
		if isAL2023(m) {
			loseCall(m, c)
			continue
		}
		n := m.NodeOf("eks-bootstrap", c)
		in := Invocation(scriptWords(n, splitBootstrap, bootstrapArgument(n, c)), true)
		if f := n.Machine.File(bootstrapConfig); f != nil {
			in.Layers = n.Config(f)
		}
		external := n.Kubelet(in)
		nodes = append(nodes, n.Finish(func(v version.Minor) machine.Prediction {
			if passesExternalCloud.Has(v) {
				return external(v)
			}
			inTree := in
			inTree.Args = in.Args[1:]
			return n.Kubelet(inTree)(v)
		}))
	}
	return nodes
}

// isAL2023 reports whether Karpenter's family shows the machine to run Amazon Linux 2023, or a
// NodeConfig in its user data. Of the launchers that start a kubelet, only nodeadm is asked before
// this one, so a Node that the machine has already is nodeadm's.
func isAL2023(m *machine.View) bool {
	return m.Rewrite() != nil && m.Rewrite().Family == machine.AL2023 || len(m.Messages()) > 0 && m.HasNodes()
}

// loseCall reports all that a call of bootstrap.sh is given as lost, on a machine of nodeadm's.
func loseCall(m *machine.View, c *machine.Command) {
	for _, lost := range append(slices.Clip(c.Words), m.GetArgs(c, ExtraArgsVariable)) {
		m.Lose(lost, "the machine is set up by nodeadm, and on Amazon Linux 2023 bootstrap.sh only fails",
			"put the flags in spec.kubelet.flags of a NodeConfig")
	}
}

// bootstrapArgument returns the text that the script takes for the kubelet's flags. Each of
// its options has the next word as its value, and it passes over any word that it does not know.
func bootstrapArgument(n *machine.Node, c *machine.Command) text.Text {
	argument := n.Machine.GetArgs(c, ExtraArgsVariable)
	named := false
	for i := 1; i < len(c.Words); i++ {
		switch word := c.Words[i].String(); {
		case word == ExtraArgsOption && i+1 < len(c.Words):
			n.Machine.Lose(argument, "bootstrap.sh takes only the last "+ExtraArgsOption+", and "+ExtraArgsVariable+" only without one", "join them")
			i++
			argument = c.Words[i]
		case TakesValue(word) && i+2 < len(c.Words) && c.Words[i+1].String() == ExtraArgsOption:
			n.Machine.Lose(c.Words[i+2], word+" has no value, so bootstrap.sh takes "+ExtraArgsOption+" for one",
				"give it a value, and put a variable that may be empty in quotes")
			i += 2
		case strings.HasPrefix(word, ExtraArgsOption+"="):
			n.Machine.Lose(c.Words[i], "bootstrap.sh knows "+ExtraArgsOption+" only as a word of its own", `write a space in place of the "="`)
		case strings.HasPrefix(word, "-"):
			// A lone flag of the kubelet is no option of the script, and takes no value.
			end := i + 1
			if !strings.Contains(word, "=") && end < len(c.Words) && c.Words[end].String() != ExtraArgsOption {
				end++
			}
			for _, stray := range c.Words[i:end] {
				n.Machine.Lose(stray, "it is not in the value of "+ExtraArgsOption+", and bootstrap.sh passes over it",
					"put all of the kubelet's flags between one pair of quotes")
			}
			i = end - 1
		case named && placeholder.In(word):
			n.Add(machine.Unresolved(c.Words[i].Place(), "an argument of bootstrap.sh is a placeholder, which may stand for "+ExtraArgsOption,
				"give its value"))
		default:
			named = true // It is the cluster's name.
		}
	}
	return argument
}

// scriptWords returns the words that a script makes of its argument.
func scriptWords(n *machine.Node, split splitter, argument text.Text) []text.Text {
	if !n.Machine.Limits.Charge(limit.Step, argument.Len()/2, argument) {
		return nil
	}
	words, faults := split(argument, true)
	for _, f := range faults {
		n.Machine.Lose(argument, f.Cause, f.Remedy)
	}
	return machine.ConcealEach(words)
}
