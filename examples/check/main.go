// Check tells which labels and taints each Node gets, from the boot files, the pools and
// the Terraform of a repository. It runs nothing and fetches nothing.
//
//	go run ./examples/check -kubernetes 1.34 user-data deploy/
//
// Run it with -help for its flags.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/nodemark/nodemark/nodemeta"
)

const (
	exitClean = iota
	exitFindings
	exitCannotRun
)

func main() {
	if os.Getenv("GOGC") == "" {
		spareSmallHeap(struct{}{})
	}
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run returns the exit code. If the check cannot run, it writes nothing to stdout.
func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	line, err := parseCommandLine(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		printUsage(stdout)
		return exitClean
	case err != nil:
		printError(stderr, err)
		return exitCannotRun
	case line.showsVersion:
		_, _ = fmt.Fprintln(stdout, "nodemark check", ownVersion())
		return exitClean
	}

	c := newChecker(line, stdin)
	stopProgress := startProgress(stderr, c.sources.searched.Load)
	result, err := c.check()
	stopProgress()
	if err == nil {
		out := bufio.NewWriter(stdout)
		err = errors.Join(line.format(out, result, screenOf(stdout)), out.Flush())
	}
	switch {
	case err != nil:
		printError(stderr, err)
		return exitCannotRun
	case result.fails(line.isStrict):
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

// ownVersion returns the version of the module that the go command has built this from.
func ownVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
