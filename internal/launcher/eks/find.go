package eks

import (
	"regexp"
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
	return machine.Traits{Terms: mention.Terms(mention.Hint, "bootstrap.sh", "EKSBootstrap"), Reads: isBootstrap, Files: scriptFiles}
}

var scriptFiles = regexp.MustCompile(`^/(etc|var/lib|run|usr/lib|lib)/eks/.*\.(sh|json|ya?ml)$`)

// Find returns a Node for each call of bootstrap.sh, and of the script for Windows.
func (Launcher) Find(m *machine.View) []machine.Judged {
	return append(findBootstrapCalls(m), findWindowsCalls(m)...)
}

const (
	extraArgsVariable = "KUBELET_EXTRA_ARGS"
	extraArgsOption   = "--kubelet-extra-args"
	bootstrapConfig   = "/etc/kubernetes/kubelet/kubelet-config.json"
)

// isBootstrap reports whether a command is a bootstrap.sh that shows itself to be that of EKS.
func isBootstrap(c *machine.Command) bool {
	if c.Name() != "bootstrap.sh" {
		return false
	}
	_, hasOption := c.Flag(extraArgsOption)
	return hasOption || c.Path(c.Words[0]) == "/etc/eks/bootstrap.sh"
}

// findBootstrapCalls returns a Node for each call of bootstrap.sh.
func findBootstrapCalls(m *machine.View) (nodes []machine.Judged) {
	for _, c := range m.Commands() {
		if !isBootstrap(c) {
			continue
		}
		n := m.NodeOf("eks-bootstrap", c)
		in := Invocation(scriptWords(n, Bootstrap, bootstrapArgument(n, c)), true)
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

// bootstrapArgument returns the text that the script takes for the kubelet's flags. Each of
// its options has the next word as its value, and it passes over any word that it does not know.
func bootstrapArgument(n *machine.Node, c *machine.Command) text.Text {
	argument := n.Machine.GetArgs(c.Env, extraArgsVariable)
	named := false
	for i := 1; i < len(c.Words); i++ {
		switch word := c.Words[i].String(); {
		case word == extraArgsOption && i+1 < len(c.Words):
			n.Machine.Lose(argument, "bootstrap.sh takes only the last "+extraArgsOption+", and "+extraArgsVariable+" only without one", "join them")
			i++
			argument = c.Words[i]
		case strings.HasPrefix(word, extraArgsOption+"="):
			n.Machine.Lose(c.Words[i], "bootstrap.sh knows "+extraArgsOption+" only as a word of its own", `write a space in place of the "="`)
		case strings.HasPrefix(word, "-"):
			// A lone flag of the kubelet is no option of the script, and takes no value.
			end := i + 1
			if !strings.Contains(word, "=") && end < len(c.Words) && c.Words[end].String() != extraArgsOption {
				end++
			}
			for _, stray := range c.Words[i:end] {
				n.Machine.Lose(stray, "it is not in the value of "+extraArgsOption+", and bootstrap.sh passes over it",
					"put all of the kubelet's flags between one pair of quotes")
			}
			i = end - 1
		case named && placeholder.In(word):
			n.Add(machine.Unresolved(c.Words[i].Place(), "an argument of bootstrap.sh is a placeholder, which may stand for "+extraArgsOption,
				"give its value"))
		default:
			named = true // It is the cluster's name.
		}
	}
	return argument
}

// scriptWords returns the words that a script makes of its argument.
func scriptWords(n *machine.Node, script Script, argument text.Text) []text.Text {
	if !n.Machine.Limits.Charge(limit.Step, argument.Len()/2, argument) {
		return nil
	}
	words, faults := script(argument, true)
	for _, f := range faults {
		n.Machine.Lose(argument, f.Cause, f.Remedy)
	}
	return machine.ConcealEach(words)
}
