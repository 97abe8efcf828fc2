package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/kubeletargs/quote"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// The parts of an Ignition config that the generator writes.
type (
	ignitionResource struct {
		Source      string `json:"source,omitempty"`
		Compression string `json:"compression"`
	}
	ignitionFile struct {
		Path     string             `json:"path"`
		Contents *ignitionResource  `json:"contents,omitempty"`
		Append   []ignitionResource `json:"append,omitempty"`
	}
	ignitionUnit struct {
		Name     string         `json:"name"`
		Contents string         `json:"contents,omitempty"`
		Mask     *bool          `json:"mask,omitempty"`
		DropIns  []ignitionUnit `json:"dropins,omitempty"`
	}
	ignitionConfig struct {
		Ignition struct {
			Version string `json:"version"`
			Config  struct {
				Merge []ignitionResource `json:"merge,omitempty"`
			} `json:"config"`
		} `json:"ignition"`
		Storage struct {
			Files []ignitionFile `json:"files,omitempty"`
		} `json:"storage"`
		Systemd struct {
			Units []ignitionUnit `json:"units,omitempty"`
		} `json:"systemd"`
	}
)

// ignitionGenerator gives every piece a key of its own, so the Node shows which pieces count.
type ignitionGenerator struct {
	*rand.Rand
	keys int
}

func (g *ignitionGenerator) key() string {
	g.keys++
	return fmt.Sprint("k", g.keys)
}

func (g *ignitionGenerator) resource(content string) *ignitionResource {
	r := &ignitionResource{}
	if g.IntN(3) == 0 {
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		_, _ = w.Write([]byte(content))
		_ = w.Close()
		content, r.Compression = zipped.String(), "gzip"
	}
	r.Source = []string{"data:," + url.PathEscape(content), "data:text/plain;charset=utf-8;base64," + base64.StdEncoding.EncodeToString([]byte(content))}[g.IntN(2)]
	return r
}

// config returns a config that merges others down to the given depth. The outermost is complete.
func (g *ignitionGenerator) config(depth int, outermost bool) []byte {
	var c ignitionConfig
	c.Ignition.Version = []string{"3.1.0", "3.3.0"}[g.IntN(2)]
	sometimes := func() bool { return outermost || g.IntN(2) == 0 }
	args := ignitionFile{Path: "/etc/args"}
	if sometimes() {
		args.Contents = g.resource("ARGS=--node-labels=" + g.key())
	}
	for range g.IntN(3) {
		args.Append = append(args.Append, *g.resource("," + g.key() + "=1"))
	}
	c.Storage.Files = append(c.Storage.Files, args)
	if sometimes() {
		c.Storage.Files = append(c.Storage.Files, ignitionFile{Path: "/etc/kubelet.yaml", Contents: g.resource(
			"apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nregisterWithTaints: [{key: " + g.key() + ", effect: NoSchedule}]\n")})
	}
	unit := ignitionUnit{Name: "kubelet.service"}
	if sometimes() {
		unit.Contents = "[Service]\nEnvironment=A= B=\nEnvironmentFile=/etc/args\nExecStart=/usr/bin/kubelet --config=/etc/kubelet.yaml --node-labels=" + g.key() + " $ARGS $A $B\n"
	}
	for _, name := range []string{"A", "B"} {
		if g.IntN(2) == 0 {
			unit.DropIns = append(unit.DropIns, ignitionUnit{Name: name + ".conf", Contents: "[Service]\nEnvironment=" + name + "=--node-labels=" + g.key() + "\n"})
		}
	}
	if masks := g.IntN(3) == 0; g.IntN(6) == 0 {
		unit.Mask = &masks
	}
	c.Systemd.Units = append(c.Systemd.Units, unit)
	for range min(depth, 1) * g.IntN(3) {
		c.Ignition.Config.Merge = append(c.Ignition.Config.Merge, *g.resource(string(g.config(depth-1, false))))
	}
	data, _ := json.MarshalIndent(c, "", "  ")
	return data
}

// linkedRoot shows PredictFS the links of a directory.
type linkedRoot struct{ dir string }

func (r linkedRoot) Open(name string) (fs.File, error) { return os.DirFS(r.dir).Open(name) }
func (r linkedRoot) ReadLink(name string) (string, error) {
	return os.Readlink(filepath.Join(r.dir, name))
}

// TestBootAgainstIgnition compares the report on a config with the report on the files
// that the real Ignition makes of it.
func TestBootAgainstIgnition(t *testing.T) {
	t.Parallel()
	o := boot.Options{Kubernetes: version.MustParse("1.34")}
	specs := func(report *boot.Report, err error) (specs []nodemeta.Spec) {
		check.NoError(t, err)
		for _, n := range report.Nodes {
			// With the unit masked, a config that nothing uses is still reported.
			if n.Launcher == "systemd" {
				check.Equal(t, n.Verdict, boot.Joins)
				specs = append(specs, n.Spec)
			}
		}
		return specs
	}
	lab.Sandbox(t, func(t *testing.T) {
		joined := 0
		for seed := range uint64(100) {
			config := (&ignitionGenerator{Rand: rand.New(rand.NewPCG(seed, 0))}).config(2, true)
			root, err := lab.Ignite(t, config)
			check.NoError(t, err)
			want := specs(boot.PredictFS(linkedRoot{root}, o))
			if check.Equal(t, specs(boot.Predict("config.ign", config, o)), want); t.Failed() {
				t.Fatalf("seed %d:\n%s", seed, config)
			}
			joined += len(want)
		}
		if joined < 50 || joined == 100 {
			t.Errorf("%d of 100 configs give a Node; the generator should mask only a few", joined)
		}

		config := (&ignitionGenerator{Rand: rand.New(rand.NewPCG(0, 0))}).config(0, true)
		_, err := lab.Ignite(t, append([]byte("\ufeff"), config...))
		check.Error(t, err, "invalid character")
	})
}

func TestIgnitionToARealKubelet(t *testing.T) {
	t.Parallel()
	lab.Sandbox(t, func(t *testing.T) {
		g := &ignitionGenerator{Rand: rand.New(rand.NewPCG(1, 0))}
		var c ignitionConfig
		check.NoError(t, json.Unmarshal(g.config(0, true), &c))
		c.Systemd.Units = []ignitionUnit{{Name: "kubelet.service", Contents: "[Service]\nEnvironmentFile=/etc/args\nExecStart=/usr/bin/kubelet --config=/etc/kubelet.yaml $ARGS\n"}}
		config, err := json.Marshal(c)
		check.NoError(t, err)
		report, err := boot.Predict("config.ign", config, boot.Options{Kubernetes: version.MustParse("1.34")})
		check.NoError(t, err)
		check.Equal(t, len(report.Nodes), 1)

		root, err := lab.Ignite(t, config)
		check.NoError(t, err)
		environment, err := os.ReadFile(filepath.Join(root, "etc/args"))
		check.NoError(t, err)
		var in lab.Invocation
		in.Args, err = quote.SplitEnvironmentFile("ARGS", string(environment))
		check.NoError(t, err)
		in.Config, err = os.ReadFile(filepath.Join(root, "etc/kubelet.yaml"))
		check.NoError(t, err)

		cluster := lab.StartCluster(t)
		cluster.StartKubelet(t, "1.34.3", "ignited", in)
		node, err := cluster.Admin().CoreV1().Nodes().Get(t.Context(), "ignited", metav1.GetOptions{})
		check.NoError(t, err)
		maps.DeleteFunc(node.Labels, func(key, _ string) bool { return keys.ManagedLabel(key) })
		taints := slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeNotReady })
		check.Equal(t, report.Nodes[0].Spec, nodemeta.Spec{Labels: node.Labels, Taints: taints})
		check.Equal(t, len(taints), 1)
	})
}
