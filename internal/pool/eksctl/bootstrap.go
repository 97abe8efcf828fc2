package eksctl

import (
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/pool"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// readBootstrap gives the pool what eksctl makes of a group's own commands.
func (g *group) readBootstrap(m *machine.View) {
	override, template := g.spec.Get("overrideBootstrapCommand"), g.spec.Get("launchTemplate")
	if template.IsSet() {
		const cause = "the user data of this launch template is not in the input, and with an image of its own EKS passes nothing to the kubelet"
		g.Unstarted = unseen(template, cause)
		return
	}
	if strings.HasPrefix(g.family, "bottlerocket") || strings.HasPrefix(g.family, "windows") {
		return
	}
	for _, command := range g.spec.Get("preBootstrapCommands").Items() {
		g.Setup.UserData = append(g.Setup.UserData, command.Text())
	}
	// The default family has changed from Amazon Linux 2 to 2023, so without one the command must tell.
	isNodeConfig := strings.Contains(override.String(), "node.eks.aws/")
	isStated := g.family != "" && !placeholder.In(g.family)
	switch {
	case g.family == "amazonlinux2023" || !isStated && isNodeConfig:
		g.setUpNodeadm(m, override, isNodeConfig)
	case override.IsSet():
		g.setUpScript(override)
	}
}

func unseen(at pool.Value, cause string) *finding.Finding {
	note := machine.Unresolved(at.Place(), cause, "check the user data that the machine really gets")
	return &note
}

// setUpNodeadm is for Amazon Linux 2023, where the command is a NodeConfig that comes after eksctl's own.
func (g *group) setUpNodeadm(m *machine.View, override pool.Value, isNodeConfig bool) {
	var flags []text.Text
	// For an image of its own choosing, EKS writes the NodeConfig that has the entries.
	if !g.isManaged || strings.HasPrefix(g.spec.Get("ami").String(), "ami-") {
		flags, g.Lacking = g.Flags(g.entries), g.lacking
	}
	config := g.spec.Get("kubeletExtraConfig")
	if len(g.Setup.UserData) > 0 || override.IsSet() || config.IsSet() {
		g.Setup.UserData = append(g.Setup.UserData, g.NodeConfig(flags, config))
	}
	switch {
	case isNodeConfig:
		g.Setup.UserData = append(g.Setup.UserData, override.Text())
	case override.IsOpen() && !m.Mentions.In(override.Text()):
		g.Add(machine.Hole(override.Text(), "of the NodeConfig"))
	case m.Mentions.In(override.Text()):
		g.Use(override)
		const cause = "on Amazon Linux 2023 this must be a NodeConfig: eksctl refuses a script, and in its older releases bootstrap.sh only failed"
		g.Add(finding.Warn(finding.Lost, override.Place(), cause, "put the flags in spec.kubelet.flags of a NodeConfig"))
	}
}

// setUpScript is for the images whose command must start the kubelet. Except on a managed group of
// Amazon Linux 2, the command can take the group's entries from two files.
func (g *group) setUpScript(override pool.Value) {
	g.Setup.UserData = append(g.Setup.UserData, override.Text())
	g.Unstarted, g.Lacking = unseen(override, "this command is not seen to start a kubelet"), g.lacking
	if g.isManaged && !strings.HasPrefix(g.family, "ubuntu") {
		return
	}
	labels := append(pool.Items(nodemeta.Label, g.entries), g.Own(nameLabel+"=group"))
	taints := pool.Items(nodemeta.Taint, g.entries)
	variables := text.Join([]text.Text{
		g.Own("CLUSTER_NAME=cluster\nAPI_SERVER_URL=url\nB64_CLUSTER_CA=ca\nCLUSTER_DNS=address\nCONTAINER_RUNTIME=containerd\nNODE_LABELS='"),
		text.Join(labels, ","),
		g.Own("'\nNODE_TAINTS='"), text.Join(taints, ","), g.Own("'\n"),
	}, "")
	helper := ". " + variablesFile + "\nKUBELET_EXTRA_ARGS=--node-labels=$NODE_LABELS"
	if len(taints) > 0 {
		helper += `" --register-with-taints=$NODE_TAINTS"`
	}
	g.Setup.Files = []machine.File{{Path: variablesFile, Content: variables}, {Path: helperFile, Content: g.Own(helper + "\n")}}
	g.Omits = append(g.Omits, nameLabel)
}

const (
	variablesFile = "/etc/eksctl/kubelet.env"
	helperFile    = "/var/lib/cloud/scripts/eksctl/bootstrap.helper.sh"
	// nameLabel stands for the labels that eksctl gives every group, so that their list is never empty.
	nameLabel = "alpha.eksctl.io/nodegroup-name"
)

// lacking returns the finding for an entry of the group that its own command does not pass on.
func (g *group) lacking(e pool.Entry) finding.Finding {
	const remedy = "pass it to the kubelet in overrideBootstrapCommand"
	if g.isManaged {
		cause := "the kubelet does not get " + e.String() + ", so the Node registers without it, and has it only once EKS applies it"
		return machine.Unresolved(e.Place(), cause, remedy)
	}
	return finding.Finding{
		Code: finding.Lost, Severity: finding.Error, Place: e.Place(),
		Cause:  e.String() + " is lost, because overrideBootstrapCommand does not pass it on",
		Remedy: remedy + `, as "$KUBELET_EXTRA_ARGS" of eksctl's helper does`,
	}
}
