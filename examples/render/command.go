package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

const formatNames = "text, json, shell, env, powershell, kubeadm, nodeadm, bottlerocket or k3s"

// command is the command line.
type command struct {
	paths, labelFiles, labels, taints, args []string
	kubernetes, config, format, gate        string
	explain                                 bool

	edit                  string
	before, after, allows []string
	dropIn                bool
	// options has the settings that a flag sets directly. [command.job] adds the others.
	options kubeadm.Options
	// given has the names of the flags on the command line.
	given map[string]bool
}

func (c *command) flags() *flag.FlagSet {
	set := flag.NewFlagSet("render", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	list := func(to *[]string, name, usage string) {
		set.Func(name, usage+" (repeatable)", func(s string) error { *to = append(*to, s); return nil })
	}
	list(&c.labelFiles, "labels-file", "a flat `file` of labels, below every other source")
	list(&c.labels, "label", "a label `key=value`, above the files")
	list(&c.taints, "taint", "a taint `key=value:Effect`, above the files")
	list(&c.args, "arg", "one `word` of the kubelet's existing arguments")
	set.StringVar(&c.config, "config", "", "the kubelet's existing config `file`; it is read, not written")
	set.StringVar(&c.kubernetes, "kubernetes", slices.MaxFunc(version.Known(), version.Minor.Compare).String(), "the kubelet's `version`")
	set.BoolVar(&c.options.Defer, "defer", false, "list what a kubelet cannot carry, instead of failing")
	set.StringVar(&c.gate, "gate", "", "with -defer, a `taint` to register when anything is deferred")
	set.BoolVar(&c.explain, "explain", false, "add a table of each entry, its source and its route")
	set.StringVar(&c.format, "format", "text", "the output's `form`: "+formatNames)
	set.StringVar(&c.edit, "edit", "", "a launcher's `file` to print with the sources in it; it is read, not written")
	list(&c.before, "before", "for nodeadm and k3s, a `file` that the launcher reads before this one")
	list(&c.after, "after", "for nodeadm, a `file` that it reads after this one")
	set.BoolVar(&c.dropIn, "drop-in", false, "for k3s, write lists that add to those of earlier files")
	list(&c.allows, "allow-label", "a restricted label `key` that this distribution's kubelet accepts")
	set.BoolVar(&c.options.AlwaysGate, "always-gate", false, "register the -gate even when nothing is deferred")
	set.BoolVar(&c.options.KeepRegistered, "keep-registered", false, "keep only what the base registers today, and report what it hides")
	set.BoolVar(&c.options.Templated, "templated", false, "keep the placeholders of the base; -edit does unless this is false")
	set.BoolVar(&c.options.Windows, "windows", false, "the node runs Windows")
	set.BoolVar(&c.options.ControlPlane, "control-plane", false, "for kubeadm, the node is a control plane")
	set.BoolVar(&c.options.ClusterAPI, "cluster-api", false, "for kubeadm, keep to Cluster API's limits")
	set.BoolVar(&c.options.UngatedInit, "ungated-init", false, "for kubeadm, leave the -gate off the cluster's first node")
	return set
}

const introduction = `Usage: render [flags] [FILE|DIR ...]

Merges the sources, lowest first, and renders them for a kubelet, or into a launcher's
file with -edit. For an empty or unusual file, name its launcher with -format.
Only text, json and nodeadm can hold a -config. On an error it prints nothing, and exits with 1.

The routes of -explain are flag, config (or a launcher's field), kubelet (which adds
the taint by itself), deferred, and sync (for a source that is for the sync alone).

`

func usage() string {
	var text strings.Builder
	text.WriteString(introduction)
	set := new(command).flags()
	set.SetOutput(&text)
	set.PrintDefaults()
	return text.String()
}

// parseCommand allows flags before, between and after the paths.
func parseCommand(args []string) (*command, error) {
	c := &command{given: map[string]bool{}}
	set := c.flags()
	for {
		if err := set.Parse(args); err != nil {
			return nil, fmt.Errorf("%w; run with -h for the flags", err)
		}
		if set.NArg() == 0 {
			set.Visit(func(f *flag.Flag) { c.given[f.Name] = true })
			return c, nil
		}
		c.paths, args = append(c.paths, set.Arg(0)), set.Args()[1:]
	}
}

// sources returns the sources that could be read, lowest first.
func (c *command) sources() ([]nodemeta.Source, error) {
	var sources []nodemeta.Source
	var errs []error
	add := func(err error, read ...nodemeta.Source) {
		errs = append(errs, err)
		if err == nil {
			sources = append(sources, read...)
		}
	}
	for _, path := range c.labelFiles {
		data, err := readFile(path)
		source, decodeErr := nodemeta.DecodeLabels(path, data)
		add(errors.Join(err, decodeErr), source)
	}
	for _, path := range c.paths {
		read, err := nodemeta.Load(hostFS{}, path)
		add(err, read...)
	}
	labels, err := nodemeta.ParseLabels(c.labels...)
	add(blame("-label", err), nodemeta.Source{Name: "-label", Spec: nodemeta.Spec{Labels: labels}})
	taints, err := nodemeta.ParseTaints(c.taints...)
	add(blame("-taint", err), nodemeta.Source{Name: "-taint", Spec: nodemeta.Spec{Taints: taints}})
	return sources, errors.Join(errs...)
}

// blame names the flag as the source of each fault in err that has none.
func blame(flagName string, err error) error {
	var errs []error
	for _, fault := range nodemeta.Errors(err) {
		named := *fault
		named.Source = cmp.Or(named.Source, flagName)
		errs = append(errs, &named)
	}
	return errors.Join(errs...)
}

// hostFS opens paths as the user typed them, which os.DirFS would refuse, so
// that messages show those paths.
type hostFS struct{}

func (hostFS) Open(name string) (fs.File, error) { return os.Open(name) }

// Stat tells where a link leads without opening it, which would block on a pipe.
func (hostFS) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

// maxFile is the size of the largest file that any reader of the library takes.
const maxFile = 16 << 20

// readFile returns the whole file or an error, and never a part of it.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	if len(data) > maxFile {
		return nil, &nodemeta.Error{Code: nodemeta.Limit, Source: path, Cause: "larger than the limit of 16 MiB", Remedy: "shorten it"}
	}
	return data, nil
}
