package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// job is everything that a format needs besides the merged sources.
type job struct {
	// name is that of the format, or "edit".
	name   string
	format format
	minor  version.Minor
	// options has the kubeletargs.Options, which every format takes, and kubeadm's own.
	options kubeadm.Options
	base    kubeletargs.Invocation

	// file is the content of the file to edit. Its launcher is empty if the content is to tell.
	file          []byte
	launcher      string
	before, after []boot.File
	dropIn        bool
}

// onlyFor lists the flags that only some formats can honour.
var onlyFor = map[string][]string{
	"before": {"nodeadm", "k3s"}, "after": {"nodeadm"}, "drop-in": {"k3s"},
	"control-plane": {"kubeadm"}, "cluster-api": {"kubeadm"}, "ungated-init": {"kubeadm"},
}

func (c *command) job() (*job, error) {
	j := &job{name: c.format, format: formats[c.format], launcher: c.format, options: c.options, dropIn: c.dropIn}
	j.options.AllowLabels, j.options.Name = c.allows, c.edit
	j.options.Templated = c.options.Templated || c.edit != "" && !c.given["templated"]
	j.base = kubeletargs.Invocation{Args: c.args, Templated: j.options.Templated}

	var errs []error
	check := func(flagName string, err error) { errs = append(errs, blame(flagName, err)) }
	read := func(flagName string, paths ...string) (files []boot.File) {
		for _, path := range paths {
			data, err := readFile(path)
			files = append(files, boot.File{Name: path, Data: data})
			check(flagName, err)
		}
		return files
	}
	var err error
	j.minor, err = version.Parse(c.kubernetes)
	check("-kubernetes", err)
	switch {
	case j.format == nil:
		check("-format", fmt.Errorf("%q is not a format; use %s", c.format, formatNames))
	case c.edit != "":
		check("-edit", c.chooseEditor(j))
	case c.config != "" && !slices.Contains([]string{"text", "json", "nodeadm"}, c.format):
		check("-config", fmt.Errorf("-format %s has no place for a config, so its taints would be lost; "+
			"use text, json or nodeadm, or leave -config out", c.format))
	}
	for _, name := range slices.Sorted(maps.Keys(onlyFor)) {
		// Without a launcher's name, the edit itself refuses what it cannot honour.
		if c.given[name] && j.launcher != "" && !slices.Contains(onlyFor[name], j.launcher) {
			check("-"+name, fmt.Errorf("it is only for %s; leave it out", strings.Join(onlyFor[name], " and ")))
		}
	}
	if c.config != "" {
		j.base.Config = read("-config", c.config)[0].Data
	}
	j.before, j.after = read("-before", c.before...), read("-after", c.after...)
	gates, err := nodemeta.ParseTaints(c.gate)
	check("-gate", err)
	if len(gates) > 1 {
		check("-gate", errors.New("give one taint, not a list"))
	} else if len(gates) == 1 {
		j.options.Gate = gates[0]
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return j, nil
}

// chooseEditor reads the file to edit. Its content tells the launcher, unless
// -format names one.
func (c *command) chooseEditor(j *job) (err error) {
	if len(c.args) > 0 || c.config != "" {
		return errors.New("the file is the base, so -arg and -config have no place; leave them out")
	}
	j.name, j.format = "edit", edit
	if !c.given["format"] {
		j.launcher = ""
	} else if !slices.Contains([]string{"kubeadm", "nodeadm", "bottlerocket", "k3s"}, c.format) {
		return fmt.Errorf("it prints the edited file, and not -format %s; leave that out", c.format)
	}
	j.file, err = readFile(c.edit)
	return err
}
