package main

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// job is everything that a format needs besides the merged sources.
type job struct {
	// name is that of the format, or with -edit that of the launcher.
	name   string
	format format
	minor  version.Minor
	// options has the kubeletargs.Options, which every format takes, and kubeadm's own.
	options kubeadm.Options
	base    kubeletargs.Invocation

	// path and file are the name and the content of the file to edit.
	path          string
	file          []byte
	before, after [][]byte
	dropIn        bool
}

// onlyFor lists the flags that only some formats can honour.
var onlyFor = map[string][]string{
	"before": {"nodeadm", "k3s"}, "after": {"nodeadm"}, "drop-in": {"k3s"},
	"control-plane": {"kubeadm"}, "cluster-api": {"kubeadm"}, "ungated-init": {"kubeadm"},
}

func (c *command) job() (*job, error) {
	j := &job{name: c.format, format: formats[c.format], options: c.options, path: c.edit}
	j.options.AllowLabels = strings.Join(c.allows, ",")
	j.options.Templated = c.options.Templated || c.edit != "" && !c.given["templated"]
	j.base = kubeletargs.Invocation{Args: c.args, Templated: j.options.Templated}
	j.dropIn = c.dropIn || len(c.before) > 0 || strings.HasSuffix(filepath.Dir(c.edit), ".yaml.d")

	var errs []error
	check := func(flagName string, err error) { errs = append(errs, blame(flagName, err)) }
	read := func(flagName string, paths ...string) (files [][]byte) {
		for _, path := range paths {
			data, err := readFile(path)
			files = append(files, data)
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
		check("-config", fmt.Errorf("-format %s has no place for a config, so its taints would be lost; use text, json or nodeadm, or leave -config out", c.format))
	}
	for _, name := range slices.Sorted(maps.Keys(onlyFor)) {
		if c.given[name] && !slices.Contains(onlyFor[name], j.name) {
			check("-"+name, fmt.Errorf("it is only for %s; leave it out", strings.Join(onlyFor[name], " and ")))
		}
	}
	if c.config != "" {
		j.base.Config = read("-config", c.config)[0]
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
	if j.file, err = readFile(c.edit); err != nil {
		return err
	}
	if !c.given["format"] {
		if j.name, err = launcherOf(c.edit, j.file); err != nil {
			return err
		}
	}
	if j.format = editors[j.name]; j.format == nil {
		return fmt.Errorf("it prints the edited file, and not -format %s; leave that out", j.name)
	}
	return nil
}
