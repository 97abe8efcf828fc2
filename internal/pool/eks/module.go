package eks

import (
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/internal/pool"
	"github.com/nodemark/nodemark/internal/text"
)

// A group is the inputs of the usual module for one node group.
type group struct {
	own, defaults pool.Value
	isManaged     bool
}

// get returns an input. The group's own replaces all of the default.
func (g group) get(name string) pool.Value { return g.own.Get(name).Or(g.defaults.Get(name)) }

func readGroups(o pool.Object, groups pool.Value, g group) {
	all := append(groups.Fields(), groups.Items()...)
	if groups.IsOpen() {
		all = []pool.Value{groups}
	}
	for _, g.own = range all {
		if g.get("create").String() != "false" {
			readGroup(o, g)
		}
	}
}

func readGroup(o pool.Object, g group) {
	p, spec := o.Declare(g.own), o.Get("spec")
	p.Omits = []string{keys.CloudTaint}
	p.Version = g.get("kubernetes_version").Or(g.get("cluster_version")).Or(spec.Get("kubernetes_version")).Or(spec.Get("cluster_version")).Text()
	p.NoteOpen(g.own, g.defaults)
	if !g.isManaged {
		p.LoseStrays("a self-managed group has neither; give them to the kubelet in its user data", g.own, g.defaults)
		g.readUserData(p)
		return
	}
	entries := slices.Concat(p.Labels(g.get("labels")), p.NamedTaints(g.get("taints"), pool.CloudTaint))
	p.Use(g.defaults.Get("labels"), g.defaults.Get("taints"))
	p.LoseStrays("write labels and taints", g.own, g.defaults)
	if image := g.get("ami_id"); image.Text().Len() > 0 {
		const cause = "with an image of its own, the Node registers without the group's entries unless its user data has them, and gets them from EKS later"
		p.Suppose(machine.Unresolved(image.Place(), cause, "give them to the kubelet too"), entries...)
	} else {
		p.Register(entries...)
	}
	g.readUserData(p)
}

// readUserData gives the pool what the module's templates make of the group's inputs.
func (g group) readUserData(p *pool.Pool) {
	add := func(t text.Text) {
		if t.Len() > 0 {
			p.Setup.UserData = append(p.Setup.UserData, t)
		}
	}
	for _, name := range []string{"user_data_template_path", "launch_template_id"} {
		if input := g.get(name); input.Text().Len() > 0 {
			p.Add(machine.Unresolved(input.Place(), "this gives the group user data that is not read, and that may change the Node", "check that user data"))
		}
	}
	for _, parts := range []pool.Value{g.get("cloudinit_pre_nodeadm"), g.get("cloudinit_post_nodeadm")} {
		p.NoteOpen(parts)
		for _, part := range parts.Items() {
			p.NoteOpen(part, part.Get("content").IfPlaceholder())
			add(part.Get("content").Text())
		}
	}
	add(g.get("pre_bootstrap_user_data").Text())
	args := g.get("bootstrap_extra_args")
	writesAll := !g.isManaged || g.get("enable_bootstrap_user_data").IsTrue()
	switch image := strings.ToLower(g.get("ami_type").String() + g.get("platform").String()); {
	case strings.Contains(args.String(), "[settings."):
		add(text.Join([]text.Text{tableOf(p, args, writesAll), args.Text()}, ""))
	case !strings.Contains(args.String(), "--kubelet-extra-args"):
		p.NoteOpen(args.IfPlaceholder())
	case writesAll && !strings.Contains(image, "2023"):
		add(text.Join([]text.Text{p.Own("#!/bin/bash\n/etc/eks/bootstrap.sh cluster"), args.Text()}, " "))
	case p.Mentions(args):
		p.Use(args)
		const cause = "these flags are lost, because the module passes them on only to Amazon Linux 2, " +
			"and for a managed group only with enable_bootstrap_user_data"
		p.Add(finding.Warn(finding.Lost, args.Place(), cause, "use labels and taints, or a NodeConfig"))
	}
}

// tableOf returns the header after which the module puts the settings of Bottlerocket, if it writes one.
func tableOf(p *pool.Pool, settings pool.Value, writesAll bool) text.Text {
	const header = "[settings.kubernetes]"
	if !writesAll || strings.Contains(settings.String(), header) {
		return text.Text{}
	}
	return p.Own(header + "\n")
}
