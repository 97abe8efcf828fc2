package plain

import (
	"regexp"
	"slices"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/service"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/systemd"
	"github.com/nodemark/nodemark/internal/text"
)

// This file stands in for the unit that the kubelet's package installs. It is in the
// machine's image, so user data seldom has it.

const (
	// FlagsFile is where the packaged unit finds the flags that kubeadm has written.
	FlagsFile      = "/var/lib/kubelet/kubeadm-flags.env"
	packagedConfig = "/var/lib/kubelet/config.yaml"
	extraArgs      = "KUBELET_EXTRA_ARGS"
)

// packagedFiles are those from which the packaged unit takes variables, in order.
var packagedFiles = []string{FlagsFile, "/etc/default/kubelet", "/etc/sysconfig/kubelet"}

// packagedVariables returns the variables that the input gives kubelet.service. Unless
// the input has the unit's command too, it is taken to read the usual files.
func packagedVariables(m *machine.View) *service.Variables {
	var env *machine.Environment
	unit := m.Service(service.Kubelet)
	if unit != nil {
		env = service.Environment(m, unit)
	}
	vars := service.NewVariables(m, env)
	if unit != nil && hasArguments(unit) {
		return vars
	}
	for _, name := range packagedFiles {
		if f := m.File(name); f != nil {
			vars.ReadFile(f)
		}
	}
	return vars
}

// hasArguments reports whether the input has the service's command. The packaged unit has
// only the program, and leaves the arguments to a drop-in.
func hasArguments(s *machine.Service) bool {
	return slices.ContainsFunc(s.Settings["ExecStart"], func(line text.Text) bool { return line.String() != "/usr/bin/kubelet" })
}

// packagedWords are those of the packaged drop-in that add nothing to what kubeadm has set up.
var packagedWords = []string{"$KUBELET_KUBECONFIG_ARGS", "$KUBELET_CONFIG_ARGS", "$" + extraArgs, "--config=" + packagedConfig}

// UnitArgs returns all arguments of the Node's kubelet, given those that [FlagsFile] will
// have. They take their place in the input's unit, if it has one for them. Otherwise the
// packaged unit passes KUBELET_EXTRA_ARGS after them.
func UnitArgs(n *machine.Node, written []text.Text) []text.Text {
	for _, c := range n.Machine.Commands() {
		if !isInKubeletUnit(c) {
			continue
		}
		k, ok := findKubelet(n.Machine, c)
		at := slices.IndexFunc(k.args, func(word text.Text) bool { return word.String() == "$KUBELET_KUBEADM_ARGS" })
		if !ok || at < 0 {
			continue
		}
		n.DependOnPaths(c.Service.Reads...)
		// The notes are for files that the input lacks. kubeadm writes those, or else they are optional.
		n.Add(slices.DeleteFunc(slices.Clone(c.Service.Findings), func(f finding.Finding) bool { return f.Severity == finding.Note })...)
		args := slices.Concat(k.args[:at], written, k.args[at+1:])
		return slices.DeleteFunc(args, func(word text.Text) bool { return slices.Contains(packagedWords, word.String()) })
	}
	extra := n.Machine.Getenv(packagedVariables(n.Machine).Environment(), extraArgs).Value
	return slices.Concat(written, machine.SplitWords(extra))
}

// findPackaged returns a Node for variables of a kubelet whose unit is in the machine's image:
// those of a drop-in without ExecStart=, or of an environment file. A loose file counts only
// if the machine has no Node yet.
func findPackaged(m *machine.View, hasNodes bool) []machine.Judged {
	unit := m.Service(service.Kubelet)
	if m.IsRoot() || m.IsMasked(service.Kubelet) || unit != nil && len(unit.Settings["ExecStart"]) > 0 {
		return nil
	}
	if hasNodes {
		m = m.AtLaunch()
	} else {
		m = m.AtStartOf(service.Kubelet)
	}
	vars := packagedVariables(m)
	for _, f := range m.Loose() {
		if !hasNodes && isLooseEnvironmentFile(m, f) {
			vars.ReadFile(f)
		}
	}
	// The extra arguments come last in every packaged unit.
	names := slices.DeleteFunc(vars.Environment().Names(), func(name string) bool { return name == extraArgs })
	var args []text.Text
	var first text.Text
	for _, name := range append(names, extraArgs) {
		value := m.Getenv(vars.Environment(), name).Value
		if !machine.IsFlag(value.TrimSpace()) || !m.Mentions.HasOpen(value) {
			continue
		}
		args = append(args, machine.SplitWords(value)...)
		if first.Len() == 0 {
			first = value
		}
	}
	if args == nil || !m.Limits.Charge(limit.Step, len(args), first) {
		return nil
	}
	n := m.NewNode("systemd", first)
	if unit != nil {
		n.Add(unit.Findings...)
		n.DependOnPaths(unit.Reads...)
	}
	const cause = "the input lacks the kubelet's unit, which is taken to pass these arguments and may pass others"
	n.Add(machine.Unresolved(first.Place(), cause, "check the machine's root"))
	return []machine.Judged{n.Finish(n.Kubelet(n.WithFiles(args, text.Text.String)))}
}

var kubeletVariable = regexp.MustCompile(`(?m)^\s*(?:export )?\w*KUBELET\w*=`)

// isLooseEnvironmentFile reports whether f is a loose file that starts with a variable of the
// kubelet, has an open mention, and has only what systemd takes for assignments.
func isLooseEnvironmentFile(m *machine.View, f *machine.File) bool {
	if f.Piped || !kubeletVariable.MatchString(f.FirstLine()) || !m.Mentions.HasOpen(f.Content) {
		return false
	}
	return !slices.ContainsFunc(systemd.EnvironmentFile(f.Content, nil), func(a systemd.Assignment) bool { return !systemd.IsName(a.Name) })
}
