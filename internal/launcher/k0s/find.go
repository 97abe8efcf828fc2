// Package k0s reads the command line of k0s, which starts a kubelet as a worker, and as a
// controller that is told to. Its rules are those of the source of k0s 1.23 to 1.36.
package k0s

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/text"
)

// Launcher is k0s.
type Launcher struct{}

const program = "k0s"

// Name returns "k0s".
func (Launcher) Name() string { return program }

// Traits returns the names of the program, of its flags and of the units that it installs.
func (Launcher) Traits() machine.Traits {
	return machine.Traits{
		Terms: []mention.Term{
			{Word: program, Weight: mention.Hint},
			// Many programs have flags of these names.
			{Word: labelsFlag, Weight: mention.Certain, With: program},
			{Word: taintsFlag, Weight: mention.Certain, With: program},
		},
		Reads:        mayBearOnNode,
		Programs:     []string{program},
		RootServices: []string{"k0sworker.service", "k0scontroller.service"},
	}
}

// mayBearOnNode reports whether a command starts k0s, or may install a release of it.
func mayBearOnNode(c *machine.Command) bool {
	if c.Upstream != nil && slices.ContainsFunc(c.Upstream.Words, namesProgram) {
		return true
	}
	if !slices.ContainsFunc(c.Words, namesProgram) {
		return false
	}
	_, starts := readCommandLine(c)
	isInstaller := namesProgram(c.Words[0]) && strings.HasSuffix(c.Name(), ".sh")
	namesRelease := func(word text.Text) bool { return releaseName.MatchString(word.String()) }
	return starts || isInstaller || slices.ContainsFunc(c.Words, namesRelease)
}

func namesProgram(word text.Text) bool { return strings.Contains(word.String(), program) }

// Find returns a Node for each command that starts k0s with a kubelet, or installs it so.
func (l Launcher) Find(m *machine.View) (nodes []machine.Judged) {
	release := sync.OnceValue(func() text.Text { return statedRelease(m) })
	for _, c := range m.Commands() {
		line, ok := readCommandLine(c)
		if !ok || m.Limits.Refused() {
			continue
		}
		if !line.startsKubelet() {
			accountForController(m, line)
			continue
		}
		n := m.NodeOf(l.Name(), c)
		if line.installs {
			n.Machine = m.AtEnd()
		}
		n.Windows = strings.HasSuffix(c.Name(), ".exe")
		n.StateVersion(release())
		nodes = append(nodes, finishNode(n, line))
	}
	return nodes
}

// accountForController accounts for the mentions of a controller that runs no kubelet.
func accountForController(m *machine.View, line *commandLine) {
	mayGetWorker := len(line.doubts) > 0
	for _, word := range line.words {
		if mayGetWorker {
			m.Mentions.SetUnreadReason(word, "this controller of k0s is not seen to run a kubelet")
		} else {
			m.Lose(word, "a controller of k0s runs no kubelet by itself", "add "+enableWorkerFlag+", or give it to the workers")
		}
	}
}

// releaseName matches a release as in v1.33.4+k0s.0, also in a URL and in the tag of an image.
var releaseName = regexp.MustCompile(`v1\.\d+\.\d+(?:-[a-z]+\.\d+)?(?:[+-]|%2[Bb])k0s\.\d`)

// statedRelease returns the last release that a command names, or has in K0S_VERSION.
func statedRelease(m *machine.View) (release text.Text) {
	for _, c := range m.Commands() {
		variable := m.Getenv(c.Env, "K0S_VERSION").Value
		for _, word := range append([]text.Text{variable}, c.Words...) {
			if at := releaseName.FindStringIndex(word.String()); at != nil {
				release = word.From(at[0])
			}
		}
	}
	return release
}
