// Package edittest runs the cases of editing that a launcher keeps in testdata/edit: each
// file has its expected output, warnings or errors beside it.
package edittest

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// The usual sources.
const (
	Label      = "labels: pool=gpu"
	Taint      = "taints: gpu:NoSchedule"
	Both       = Label + "\n" + Taint
	CloudTaint = "startupTaints: node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule"
)

// Case is one edit of a templated file.
type Case struct {
	File, Source string
	// Minor is 1.34 if it is empty. Variant tells the expected outputs of one file apart.
	Minor, Variant string
	Options        boot.EditOptions
}

// Run checks that [boot.Edit] takes each file for the launcher's, that it gives what is in
// the file of the same name with ".out" after it, and that a second edit changes nothing.
func Run(t *testing.T, launcher string, cases []Case) {
	t.Helper()
	for _, c := range cases {
		name := strings.TrimSuffix(c.File+"."+c.Variant, ".")
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile(path.Join("testdata/edit", c.File))
			check.NoError(t, err)
			m, v := check.Merged(t, c.Source), version.MustParse(cmp.Or(c.Minor, "1.34"))
			c.Options.Name, c.Options.Templated = c.File, true

			out, result, err := boot.Edit(data, m, v, c.Options)
			var said strings.Builder
			for _, e := range nodemeta.Errors(err) {
				fmt.Fprintf(&said, "error %s: %s\n", e.Code, e)
			}
			if err == nil {
				check.Equal(t, result.Launcher, launcher)
				for _, w := range result.Warnings {
					fmt.Fprintf(&said, "warning %s: %s\n", w.Code, w)
				}
				again, _, err := boot.Edit(out, m, v, c.Options)
				check.NoError(t, err)
				check.Equal(t, string(again), string(out))
			}
			check.Golden(t, path.Join("testdata/edit", name+".out"), said.String()+string(out))
		})
	}
}

// Refused checks that an edit of data fails with one error, which has the code and the words.
func Refused(t *testing.T, data string, code nodemeta.ErrorCode, says ...string) {
	t.Helper()
	options := boot.EditOptions{Options: kubeletargs.Options{Templated: true}}
	out, _, err := boot.Edit([]byte(data), check.Merged(t, Both), version.MustParse("1.34"), options)
	check.Error(t, err, says...)
	check.Equal(t, out, nil)
	for _, e := range nodemeta.Errors(err) {
		check.Equal(t, e.Code, code)
	}
}
