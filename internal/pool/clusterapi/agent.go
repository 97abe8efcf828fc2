package clusterapi

import (
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/pool"
	"github.com/nodemark/nodemark/internal/text"
)

// readAgent reads a bootstrap config or a control plane of RKE2 or k3s, whose provider writes its
// lists into the program's config as they are.
func readAgent(o pool.Object, program string, spec, config pool.Value) {
	p, agent := o.Declare(o.Value), config.Get("agentConfig")
	p.Version = spec.Get("version").Or(config.Get("version")).Or(agent.Get("version")).Or(versionOfMachines(o)).Text()
	var args []text.Text
	if program == "k3s" {
		args = p.Strings(agent.Get("kubeletArgs"))
	} else {
		args = p.Strings(agent.Get("kubelet", "extraArgs"))
		p.Apply(p.Annotations(agent.Get("nodeAnnotations"))...)
	}
	if cloud := config.Get("serverConfig", "cloudProviderName"); program == "k3s" && cloud.String() != "" {
		args = append(args, text.Join([]text.Text{p.Own("cloud-provider="), cloud.Text()}, ""))
	}
	p.Setup.Files = []machine.File{p.RancherConfig(program, p.Strings(agent.Get("nodeLabels")), p.Strings(agent.Get("nodeTaints")), args)}
	p.Setup.Doc, p.Setup.Config = config.Node()
	p.LoseStrays("put them in agentConfig, as nodeLabels and nodeTaints", config, agent, config.Get("serverConfig"), agent.Get("kubelet"))
	template := spec.Get("machineTemplate")
	applyEntries(p, template.Get("metadata"), template.Get("spec"))
}

// versionOfMachines returns the version of the first machines in an object's file that name it.
func versionOfMachines(o pool.Object) pool.Value {
	for _, other := range o.Siblings() {
		spec := other.Get("spec", "template", "spec").Or(other.Get("spec"))
		isNamed := func(ref pool.Value) bool {
			return ref.Get("kind").String() == o.Kind() && ref.Get("name").String() == o.Get("metadata", "name").String()
		}
		if isNamed(spec.Get("bootstrap", "configRef")) || isNamed(spec.Get("infrastructureRef")) {
			return spec.Get("version")
		}
	}
	return pool.Value{}
}
