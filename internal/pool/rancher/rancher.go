// Package rancher describes the machinePools of Rancher's Cluster. Rancher writes their entries into
// the config of RKE2 or k3s, so the kubelet registers them all.
package rancher

import (
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/internal/pool"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

const group = "provisioning.cattle.io"

// Kind is Rancher's pools.
var Kind = pool.Kind{
	Name:   "rancher",
	Terms:  []mention.Term{{Word: "machinePools", Weight: mention.Possible, With: group + "/v1"}},
	Groups: []string{group},
	Read:   read,
}

func read(o pool.Object) {
	config, version := o.Get("spec", "rkeConfig"), o.Get("spec", "kubernetesVersion")
	program := "rke2"
	if strings.Contains(version.String(), "k3s") {
		program = "k3s"
	}
	for _, spec := range config.Get("machinePools").Items() {
		if o.Kind() != "Cluster" || !spec.IsMapping() {
			continue
		}
		p := o.Declare(spec)
		p.Version = version.Text()
		entries := slices.Concat(p.Labels(spec.Get("labels")), p.Taints(spec.Get("taints"), pool.CoreTaint))
		entries = append(entries, roleTaints(p, spec, program)...)
		p.Register(entries...)
		p.LoseStrays("write labels and taints", spec)
		file := p.RancherConfig(program, pool.Items(nodemeta.Label, entries), pool.Items(nodemeta.Taint, entries), readCommon(p, config))
		p.Setup.Files = []machine.File{file}
	}
}

// roleTaints returns those that Rancher adds to a pool that is not of workers.
func roleTaints(p *pool.Pool, spec pool.Value, program string) (taints []pool.Entry) {
	worker, etcd, controlPlane := spec.Get("workerRole"), spec.Get("etcdRole"), spec.Get("controlPlaneRole")
	if worker.IsOpen() || !worker.IsTrue() && (etcd.IsOpen() || controlPlane.IsOpen()) {
		p.Add(machine.Unresolved(spec.Place(), "a role of this pool is a placeholder, and Rancher taints a pool that is not of workers", "give its value"))
		return nil
	}
	if worker.IsTrue() {
		return nil
	}
	if etcd.IsTrue() && (program != "k3s" || !controlPlane.IsTrue()) {
		taints = append(taints, p.OwnTaint("node-role.kubernetes.io/etcd", "NoExecute"))
	}
	if controlPlane.IsTrue() {
		taints = append(taints, p.OwnTaint(keys.ControlPlaneLabel, "NoSchedule"))
	}
	return taints
}

// readCommon reads the configs that the cluster gives its machines, and returns the kubelet's arguments.
// A key of a later config replaces that of an earlier one.
func readCommon(p *pool.Pool, config pool.Value) []text.Text {
	global := config.Get("machineGlobalConfig")
	loseLists(p, global)
	args := global.Get("kubelet-arg")
	for _, each := range config.Get("machineSelectorConfig").Items() {
		loseLists(p, each.Get("config"))
		later := each.Get("config", "kubelet-arg")
		switch selector := each.Get("machineLabelSelector"); {
		case !later.IsSet():
		case len(selector.Fields()) == 0:
			p.Use(args)
			args = later
		case p.Mentions(later) || p.Mentions(args):
			p.Use(args, later)
			const cause = "whether this pool gets these arguments of the kubelet depends on a selector"
			p.Add(machine.Unresolved(later.Place(), cause, "list labels and taints in the pools"))
			args = pool.Value{}
		}
	}
	if !args.IsList() && args.String() != "" {
		p.Use(args)
		return []text.Text{args.Text()}
	}
	return p.Strings(args)
}

func loseLists(p *pool.Pool, config pool.Value) {
	for _, key := range []string{"node-label", "node-taint"} {
		list := config.Get(key)
		p.Use(list)
		if len(list.Items())+len(list.String()) > 0 {
			p.Add(finding.Finding{
				Code: finding.Lost, Severity: finding.Error, Place: list.Place(),
				Cause: "all of this " + key + " is lost, because Rancher replaces it with the list of each pool", Remedy: "list the entries in the pools",
			})
		}
	}
}
