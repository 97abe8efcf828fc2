// Render is a small bootstrapper. It merges files and flags into the labels and
// taints of a node, and prints them in the form that a kubelet needs.
//
//	go run ./examples/render -kubernetes 1.34 cluster.yaml gpu-pool.yaml
//
// With -edit it prints a launcher's own file with those labels and taints in it.
//
//	go run ./examples/render -edit user-data cluster.yaml gpu-pool.yaml
//
// Run it with -h for its flags.
package main

import (
	"errors"
	"flag"
	"io"
	"os"

	"github.com/nodemark/nodemark/nodemeta"
)

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

// run returns the exit code. On any error it writes nothing to stdout.
func run(args []string, stdout, stderr io.Writer) int {
	c, err := parseCommand(args)
	var out, notes string
	if errors.Is(err, flag.ErrHelp) {
		out, err = usage(), nil
	} else if err == nil {
		out, notes, err = render(c)
	}
	if err == nil {
		_, _ = io.WriteString(stderr, notes)
		_, err = io.WriteString(stdout, out)
	}
	if err != nil {
		_, _ = io.WriteString(stderr, errorText(err))
		return 1
	}
	return 0
}

// render returns the output, and the notes that go beside it.
func render(c *command) (out, notes string, err error) {
	// Each step goes on with what it has, so that one run shows every error.
	job, jobErr := c.job()
	sources, sourceErr := c.sources()
	merged, mergeErr := nodemeta.Merge(sources...)
	var result *output
	var renderErr error
	if job != nil && merged != nil {
		result, renderErr = job.format(job, merged)
	}
	if err := errors.Join(jobErr, sourceErr, mergeErr, renderErr); err != nil {
		return "", "", err
	}

	out = result.text
	if job.name != "json" {
		notes = warningText(result.warnings)
	}
	// Only text and json have a place for more than the kubelet's part.
	if job.name != "json" && job.name != "text" {
		notes += deferredText(result.deferred)
	}
	if c.explain {
		table, err := explain(job, merged, result)
		if err != nil {
			return "", "", err
		}
		if job.name == "text" {
			out += "\n" + table
		} else {
			notes += table
		}
	}
	return out, notes, nil
}
