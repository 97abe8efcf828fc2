// Package karpenter describes Karpenter's NodePool, and the Provisioner of its releases before 0.32.
//
// Karpenter has the kubelet register what it may, and then puts all labels and taints on the Node
// itself. So they may be any that its API accepts.
package karpenter

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/internal/launcher/karpenter"
	"github.com/nodemark/nodemark/internal/pool"
	"github.com/nodemark/nodemark/nodemeta"
)

const group = "karpenter.sh"

// Kind is Karpenter's pools.
var Kind = pool.Kind{
	Name:     "karpenter",
	Terms:    []mention.Term{{Word: group, Weight: mention.Possible, With: group + "/v1"}},
	Groups:   []string{group},
	Referred: []string{karpenter.ClassGroup + "/"},
	Read:     read,
}

func read(o pool.Object) {
	spec := o.Get("spec")
	template := spec.Get("template")
	metadata, machines, remedy := template.Get("metadata"), template.Get("spec"), "put labels in spec.template.metadata, and taints in spec.template.spec"
	if o.Kind() == "Provisioner" {
		metadata, machines, remedy = spec, spec, "put labels and taints in spec"
	} else if o.Kind() != "NodePool" {
		return
	}
	p := o.Declare(o.Value)
	labels := p.Labels(metadata.Get("labels"))
	taints := slices.Concat(p.Taints(machines.Get("taints"), pool.CoreTaint), p.Taints(machines.Get("startupTaints"), pool.CoreTaint))
	readRequirements(p, machines.Get("requirements"))
	p.Apply(slices.Concat(labels, p.Annotations(metadata.Get("annotations")), taints)...)
	p.LoseStrays(remedy, spec, spec.Get("metadata"), template, metadata, machines, machines.Get("metadata"))
	p.RefuseRepeats(taints)
	if o.Kind() == "NodePool" {
		checkLabels(p, labels, o.APIVersion())
		checkValues(p, slices.Concat(machines.Get("taints").Items(), machines.Get("startupTaints").Items()))
	}
	p.Omits = []string{nodemeta.TaintKarpenterUnregistered, keys.CloudTaint}
	readClass(o, p, machines, taints)
}

// readRequirements gives the Node a label for each requirement on a key of the user's own.
func readRequirements(p *pool.Pool, requirements pool.Value) {
	for _, requirement := range requirements.Items() {
		key, values := requirement.Get("key"), requirement.Get("values").Items()
		if requirement.Get("operator").String() != "In" || len(values) == 0 || key.IsOpen() || isSetByProvider(key.String()) {
			continue
		}
		label := p.Label(key, values[0])
		if len(values) == 1 {
			p.Apply(label...)
		} else {
			const cause = "each Node gets one of these values as a label"
			p.Suppose(machine.Unresolved(key.Place(), cause, "put a label that all must have in the template"), label...)
		}
	}
}

// isSetByProvider reports whether a label is one that Karpenter or a cloud finds out by itself.
func isSetByProvider(key string) bool {
	return hasDomain(key, "kubernetes.io", "k8s.io", group, "k8s.aws", "amazonaws.com", "aws.com", "azure.com") || strings.HasPrefix(key, "karpenter.")
}

// hasDomain reports whether a key's prefix ends in any of the domains, as Karpenter's API tests that.
func hasDomain(key string, domains ...string) bool {
	prefix, _, _ := strings.Cut(key, "/")
	return slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix(prefix, domain) })
}

// readClass gives the pool the userData of its EC2NodeClass.
func readClass(o pool.Object, p *pool.Pool, machines pool.Value, taints []pool.Entry) {
	ref := machines.Get("nodeClassRef").Or(machines.Get("providerRef"))
	kind := ref.Get("kind").String()
	if kind == "NodeClass" || kind == "AKSNodeClass" {
		return // Those of EKS Auto Mode and of AKS have no user data.
	}
	if kind == "" && o.Kind() == "NodePool" {
		kind = karpenter.ClassKind
	}
	found, problem := o.Find(karpenter.ClassKind, ref.Get("name").String())
	if kind != karpenter.ClassKind {
		problem = "is of a kind that is not read"
	}
	if problem != "" {
		cause := fmt.Sprintf("the class of this %s %s, and its user data may change the Node", o.Kind(), problem)
		p.Add(machine.Unresolved(ref.Or(o.Value).Place(), cause, "check the two together, apart from other classes of that name"))
		return
	}
	p.NoteHoles(found)
	class := karpenter.ReadClass(found.Node())
	if class.IsCustom() {
		note := machine.Unresolved(found.Place(), "the family is Custom, and its userData is not seen to start a kubelet", "check the machine's root")
		p.Unstarted, p.Review = &note, class.AwaitTaint
	}
	if class.UserData.TrimSpace().Len() == 0 {
		return
	}
	listed := map[string]bool{}
	for _, taint := range taints {
		listed[taint.Name.String()] = true
	}
	setup, fault := class.Setup(o.Machine(), listed)
	if fault != nil {
		p.Add(*fault)
		p.UseText(class.UserData)
		o.Machine().GiveToChild(class.UserData)
	}
	p.Setup = setup
	if class.Family == machine.AL2023 && !setup.IsEmpty() {
		p.Setup.UserData = append(p.Setup.UserData, p.NodeConfig(nil, pool.Value{}))
	}
}
