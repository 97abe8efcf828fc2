// Package k0sctl describes the hosts of k0sctl's Cluster. It gives each the command that installs k0s
// with the host's flags, and the launcher of k0s does the rest.
package k0sctl

import (
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/pool"
	"github.com/nodemark/nodemark/internal/text"
)

const group = "k0sctl.k0sproject.io"

// Kind is k0sctl's hosts.
var Kind = pool.Kind{
	Name:     "k0sctl",
	Terms:    []mention.Term{{Word: group, Weight: mention.Possible}},
	Groups:   []string{group},
	Decoding: pool.Strict,
	Read:     read,
}

func read(o pool.Object) {
	for _, host := range o.Get("spec", "hosts").Items() {
		if host.IsMapping() && !host.Get("reset").IsTrue() {
			readHost(o, host)
		}
	}
}

// roles has, for each role, the words that k0sctl puts after "k0s install".
var roles = map[string]string{
	"worker":            "worker",
	"controller":        "controller",
	"controller+worker": "controller --enable-worker",
	"single":            "controller --single",
}

func readHost(o pool.Object, host pool.Value) {
	flags, role := host.Get("installFlags"), host.Get("role").String()
	switch {
	case isOn(flags, "--enable-worker"):
		role = "controller+worker"
	case isOn(flags, "--single"):
		role = "single"
	case role == "controller" && !flags.IsOpen() && len(host.Holes()) == 0:
		for _, flag := range flags.Items() {
			o.Machine().Lose(flag.Text(), "a host with the role controller runs no kubelet", "make it controller+worker, or give the flag to the workers")
		}
		return
	}
	p := o.Declare(host)
	p.Version = o.Get("spec", "k0s", "version").Text()
	note := machine.Unresolved(host.Get("role").Or(host).Place(), "this host is not seen to run a kubelet", "give its role")
	p.Unstarted = &note
	command := []text.Text{p.Own("#!/bin/sh\nk0s install " + roles[role])}
	if host.Get("noTaints").IsTrue() && role == "controller+worker" {
		command = append(command, p.Own("--no-taints"))
	}
	for _, flag := range p.Strings(flags) {
		if flag.Len() > 0 {
			command = append(command, shellWord(flag))
		}
	}
	p.LoseStrays("put --labels and --taints in installFlags", host)
	if roles[role] != "" {
		p.Setup.UserData = []text.Text{text.Join(command, " ")}
	}
}

func isOn(flags pool.Value, name string) bool {
	return slices.ContainsFunc(flags.Items(), func(flag pool.Value) bool { return flag.String() == name || flag.String() == name+"=true" })
}

// shellWord returns a flag as k0sctl passes it on. It takes the name to end at the first "=" or
// blank, and takes a pair of quotes off the value.
func shellWord(flag text.Text) text.Text {
	flag = placeholder.ConcealSpaced(flag)
	if i := strings.IndexAny(flag.String(), "= "); i >= 0 {
		value := flag.From(i + 1)
		if s := value.String(); len(s) >= 2 && (s[0] == '"' || s[0] == '\'') && s[len(s)-1] == s[0] {
			value = value.Slice(1, len(s)-1)
		}
		flag = text.Join([]text.Text{flag.Slice(0, i), value}, "=")
	}
	var b text.Builder
	for rest, more := flag, true; more; {
		var part text.Text
		part, rest, more = rest.Cut("'")
		b.WriteAt(flag, "'")
		b.Write(part)
		b.WriteAt(flag, "'")
		if more {
			b.WriteAt(flag, `\'`)
		}
	}
	return b.Text()
}
