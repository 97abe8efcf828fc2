// Check tells what Node a machine would become, from the files that it boots from. It
// runs nothing and fetches nothing.
//
//	go run ./examples/check -kubernetes 1.34 user-data deploy/
//
// Run it with -h for its flags.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

const (
	exitClean = iota
	exitFindings
	exitCannotRun
)

const usage = `Usage: check [flags] FILE|DIR|-...

Tells what labels and taints each Node gets from user data, units, the files of
launchers such as kubeadm, pools such as Karpenter's, and Terraform.
A directory is searched for such files.
The exit code is 0 with no error, 1 with one, and 2 if the check could not run.

`

func main() { os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

// run returns the exit code. If the check cannot run, it writes nothing to stdout.
func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := &command{stdin: stdin, write: writeText, options: boot.Options{Vars: map[string]string{}}}
	flags := c.flags()
	err := c.parse(flags, args)
	if errors.Is(err, flag.ErrHelp) {
		_, _ = io.WriteString(stdout, usage)
		flags.SetOutput(stdout)
		flags.PrintDefaults()
		return exitClean
	}
	var report *boot.Report
	if err == nil {
		report, err = c.check()
	}
	if err == nil {
		out := bufio.NewWriter(stdout)
		err = errors.Join(c.write(out, report), out.Flush())
	}
	if err != nil {
		printError(stderr, err)
		return exitCannotRun
	}
	if slices.ContainsFunc(allFindings(report), func(f boot.Finding) bool { return c.strict || f.Severity == boot.Error }) {
		return exitFindings
	}
	return exitClean
}

// printError prints each of the joined errors on one line, whatever a file's name holds.
func printError(w io.Writer, err error) {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		_, _ = fmt.Fprintln(w, nodemeta.Printable(err.Error()))
		return
	}
	for _, each := range joined.Unwrap() {
		printError(w, each)
	}
}

// command is the command line.
type command struct {
	options                boot.Options
	paths, roots, excluded []string
	strict                 bool
	write                  func(io.Writer, *boot.Report) error
	stdin                  io.Reader
}

func (c *command) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("check", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Func("kubernetes", "the kubelet's `version`; by default what each file states, or else the newest that it allows", func(s string) (err error) {
		c.options.Kubernetes, err = version.Parse(s)
		return err
	})
	flags.Func("var", "the value of a placeholder or of a variable of Terraform, as `NAME=VALUE`; repeatable", func(s string) error {
		name, value, ok := strings.Cut(s, "=")
		if !ok || name == "" {
			return errors.New("write NAME=VALUE")
		}
		c.options.Vars[name] = value
		return nil
	})
	flags.Func("allow-label", "a restricted label `key` that this distribution's kubelet accepts; repeatable", func(s string) error {
		c.options.AllowLabels = append(c.options.AllowLabels, s)
		return nil
	})
	flags.Func("exclude", "leave out of a search the files and directories whose name or path matches this `glob`; repeatable", func(s string) error {
		c.excluded = append(c.excluded, path.Clean(s))
		_, err := path.Match(s, "")
		return err
	})
	flags.Func("root", "read this `directory` as a machine's root", func(s string) error {
		c.roots = append(c.roots, s)
		return nil
	})
	flags.BoolVar(&c.strict, "strict", false, "exit with 1 for warnings and notes too")
	flags.Func("format", "`text`, json, or github for workflow annotations", func(s string) error {
		if c.write = formats[s]; c.write == nil {
			return errors.New("use text, json or github")
		}
		return nil
	})
	return flags
}

// parse also takes flags that follow a path.
func (c *command) parse(flags *flag.FlagSet, args []string) error {
	for len(args) > 0 {
		if err := flags.Parse(args); err != nil {
			return fmt.Errorf("%w (run with -h for the flags)", err)
		}
		rest, paths := flags.Args(), min(1, flags.NArg())
		if last := len(args) - len(rest) - 1; last >= 0 && args[last] == "--" {
			paths = len(rest)
		}
		c.paths, args = append(c.paths, rest[:paths]...), rest[paths:]
	}
	if len(c.paths)+len(c.roots) == 0 {
		return errors.New("there is nothing to check; name a file, a directory, or - for standard input (run with -h for the flags)")
	}
	return nil
}
