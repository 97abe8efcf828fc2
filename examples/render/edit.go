package main

import (
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
)

// edit is the format that prints the job's file with the sources in it. A bootstrapper
// that knows its launcher calls the Edit of that launcher's package instead.
func edit(j *job, m *nodemeta.Merged) (*output, error) {
	text, r, err := boot.Edit(j.file, m, j.minor, boot.EditOptions{
		Options: j.options.Options, Launcher: j.launcher, Before: j.before, After: j.after, DropIn: j.dropIn,
		ControlPlane: j.options.ControlPlane, ClusterAPI: j.options.ClusterAPI, UngatedInit: j.options.UngatedInit,
	})
	if err != nil {
		return nil, err
	}
	out := &output{text: string(text), deferred: r.Deferred, warnings: r.Warnings, registered: map[nodemeta.Key]carried{}}
	out.carry(r.InFlags, "flag")
	out.carry(r.InFields, "config")
	return out, nil
}
