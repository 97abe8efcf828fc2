package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/nodemark/nodemark/version"
)

const usage = `Usage: check [flags] FILE|DIR|-...

Tells which labels and taints each Node gets from user data, units, the files of
launchers such as kubeadm, pools such as Karpenter's, and Terraform.
A directory is searched for such files, and - is standard input.

To silence a finding, write "# nodemark:ignore CODE" on its line or above it.
` + configName + ` has settings for each path, and a flag wins over them:
` + manual + `check.md

The exit code is 0 with no error, 1 with one, and 2 if the check could not run.

`

// A format writes a result.
type format func(io.Writer, *result, screen) error

var formats = map[string]format{"text": writeText, "json": writeJSON, "github": writeGitHub, "sarif": writeSARIF}

type commandLine struct {
	paths, roots []string
	// given has the settings of the flags, which hold for every file.
	given settings
	// excluded has the globs of -exclude.
	excluded []string
	format   format

	isStrict, isVerbose, searchesIgnored, showsVersion bool
}

// parseCommandLine also takes flags that follow a path.
func parseCommandLine(args []string) (*commandLine, error) {
	line := &commandLine{format: writeText, given: settings{vars: map[string]string{}}}
	flags := line.flags()
	for len(args) > 0 {
		if err := flags.Parse(args); err != nil {
			return nil, fmt.Errorf("%w (run with -help for the flags)", err)
		}
		rest, paths := flags.Args(), min(1, flags.NArg())
		if last := len(args) - len(rest) - 1; last >= 0 && args[last] == "--" {
			paths = len(rest)
		}
		line.paths, args = append(line.paths, rest[:paths]...), rest[paths:]
	}
	if len(line.paths)+len(line.roots) == 0 && !line.showsVersion {
		return nil, errors.New("there is nothing to check; name a file, a directory, or - for standard input (run with -help for the flags)")
	}
	return line, nil
}

func printUsage(w io.Writer) {
	_, _ = io.WriteString(w, usage)
	flags := new(commandLine).flags()
	flags.SetOutput(w)
	flags.PrintDefaults()
}

func (line *commandLine) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("check", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Func("kubernetes", "the kubelet's `version`; by default what each file states, or else a guess", func(s string) (err error) {
		line.given.kubernetes, err = version.Parse(s)
		return err
	})
	flags.Func("var", "the value of a placeholder or of a variable of Terraform, as `NAME=VALUE`; repeatable", func(s string) error {
		name, value, ok := strings.Cut(s, "=")
		if !ok || name == "" {
			return errors.New("write NAME=VALUE")
		}
		line.given.vars[name] = value
		return nil
	})
	flags.Func("allow-label", "a restricted label `key` that this distribution's kubelet accepts; repeatable", func(s string) error {
		line.given.allowLabels = append(line.given.allowLabels, s)
		return nil
	})
	flags.Func("role", "the `role` of a machine whose file does not show one: control-plane or worker", func(s string) (err error) {
		line.given.role, err = parseRole(s)
		return err
	})
	flags.Func("exclude", "leave out of a search what this `glob` matches: its name, or the last few names of its path; repeatable", func(s string) error {
		line.excluded = append(line.excluded, path.Clean(s))
		_, err := path.Match(s, "")
		return err
	})
	flags.BoolVar(&line.searchesIgnored, "no-gitignore", false, "also search what a .gitignore lists")
	flags.Func("root", "read this `directory` as a machine's root, such as a mounted image; repeatable", func(s string) error {
		line.roots = append(line.roots, s)
		return nil
	})
	flags.BoolVar(&line.isStrict, "strict", false, "exit with 1 for warnings and notes too, and print the notes")
	flags.BoolVar(&line.isVerbose, "v", false, "print the Nodes and notes of a directory, which are otherwise counted")
	flags.Func("format", "the output's `format`: text, json, sarif, or github for workflow annotations (default text)", func(s string) error {
		line.format = formats[s]
		if line.format == nil {
			return errors.New("use text, json, sarif or github")
		}
		return nil
	})
	flags.BoolVar(&line.showsVersion, "version", false, "print the checker's version")
	return flags
}

// excludes matches each glob of -exclude against every run of names at the end of a path.
func (line *commandLine) excludes(file string) bool {
	for _, glob := range line.excluded {
		glob = strings.TrimSuffix(strings.TrimPrefix(glob, "**/"), "/**")
		for rest, more := file, true; more; _, rest, more = strings.Cut(rest, "/") {
			if matches, _ := path.Match(glob, rest); matches {
				return true
			}
		}
	}
	return false
}
