// Capi-render renders the sources in a Cluster API manifest into its kubeadm
// templates, and prints the manifest. It is for those who apply manifests with
// clusterctl or from Git. docs/cluster-api.md shows its use.
//
// Usage:
//
//	capi-render [-owner DOMAIN] [-kubernetes VERSION] [-readiness-gate=false] FILE|-...
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

func main() { os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

// run returns the exit code. On any error it writes nothing to stdout.
func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var r renderer
	flags := flag.NewFlagSet("capi-render", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar((*string)(&r.owner), "owner", r.owner.String(), "the controller's `domain`")
	flags.BoolVar(&r.readinessGate, "readiness-gate", true, "add the ready condition to readinessGates")
	flags.Func("kubernetes", "the `version` for a ClusterClass, and for a group whose own is a placeholder", func(s string) (err error) {
		r.fallback, err = version.Parse(s)
		return err
	})
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return 2
	case flags.NArg() == 0:
		_, _ = fmt.Fprintln(stderr, "capi-render: name the manifest's files, or - for standard input")
		return 2
	}
	output, err := r.renderFiles(flags.Args(), stdin)
	if err == nil {
		for _, warning := range r.warnings {
			_, _ = fmt.Fprintln(stderr, "warning:", warning)
		}
		_, err = io.WriteString(stdout, output)
	}
	if err != nil {
		_, _ = fmt.Fprintln(stderr, err)
		return 1
	}
	return 0
}

func (r *renderer) renderFiles(names []string, stdin io.Reader) (string, error) {
	if err := r.owner.Validate(); err != nil {
		return "", err
	}
	for _, name := range names {
		file, err := readFile(name, stdin)
		if err == nil {
			err = r.add(file)
		}
		if err != nil {
			return "", err
		}
	}
	if err := r.render(); err != nil {
		return "", err
	}
	return r.String(), nil
}

func readFile(name string, stdin io.Reader) (text.Text, error) {
	from := stdin
	if name == "-" {
		name = "stdin"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return text.Text{}, err
		}
		defer file.Close() //nolint:errcheck // It is only read.
		from = file
	}
	data, err := io.ReadAll(io.LimitReader(from, document.MaxSize+1))
	if len(data) > document.MaxSize {
		err = fmt.Errorf("%s: the file has more than %d MiB; split it into several", name, document.MaxSize>>20)
	}
	file, _ := text.Decode(text.File(name, string(data)))
	return file, err
}
