package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/version"
)

const (
	joinConfiguration = `apiVersion: kubeadm.k8s.io/%s
kind: JoinConfiguration
discovery:
  bootstrapToken: {token: abcdef.0123456789abcdef, apiServerEndpoint: "127.0.0.1:6443", unsafeSkipCAVerification: true}
`
	// kubeadm refuses to advertise loopback. It only parses this address, which is
	// reserved for documentation.
	advertised   = "{advertiseAddress: " + lab.KubeadmAddress + "}"
	controlPlane = "controlPlane: {localAPIEndpoint: " + advertised + "}\n"
)

// migrate returns the nodeRegistration as a real kubeadm reads and defaults it.
func migrate(t *testing.T, release string, config []byte) kubeadm.NodeRegistration {
	t.Helper()
	path := filepath.Join(t.TempDir(), "join.yaml")
	check.NoError(t, os.WriteFile(path, config, 0o600))
	var stderr bytes.Buffer
	cmd := exec.Command(lab.Program(t, "kubernetes-node", release, "kubeadm"), "config", "migrate", "--old-config", path)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	// Older releases only warn of a field that they do not know.
	if err != nil || strings.Contains(stderr.String(), "unmarshal") {
		t.Fatalf("kubeadm: %v\n%s\n%s", err, &stderr, config)
	}

	var doc struct {
		NodeRegistration struct {
			KubeletExtraArgs json.RawMessage
			Taints           []corev1.Taint
		}
	}
	check.NoError(t, yaml.Unmarshal(out, &doc))
	got := kubeadm.NodeRegistration{Taints: doc.NodeRegistration.Taints}
	if args := doc.NodeRegistration.KubeletExtraArgs; bytes.HasPrefix(args, []byte("[")) {
		check.NoError(t, json.Unmarshal(args, &got.KubeletExtraArgs))
	} else if args != nil {
		var byName map[string]string
		check.NoError(t, json.Unmarshal(args, &byName))
		for name, value := range byName {
			got.KubeletExtraArgs = append(got.KubeletExtraArgs, kubeadm.Arg{Name: name, Value: value})
		}
	}
	return got
}

func TestKubeadmReadsWhatIsRendered(t *testing.T) {
	lab.Sandbox(t, func(t *testing.T) {
		for _, release := range lab.Kubelets() {
			if v := version.MustParse(release); v.Compare(version.MustParse("1.22")) >= 0 {
				t.Run(release, func(t *testing.T) { checkKubeadm(t, release, v) })
			}
		}
	})
}

func readsV1beta4(release string) bool {
	return version.MustParse(release).Compare(version.MustParse("1.31")) >= 0
}

func checkKubeadm(t *testing.T, release string, v version.Minor) {
	join := fmt.Sprintf(joinConfiguration, "v1beta3")
	if readsV1beta4(release) {
		join = fmt.Sprintf(joinConfiguration, "v1beta4")
	}
	spec := check.Merged(t, pool).Spec()
	poolTaints := sortedTaints(spec.Taints, spec.StartupTaints)

	base := kubeadm.NodeRegistration{KubeletExtraArgs: []kubeadm.Arg{
		{Name: "v", Value: "2"}, {Name: "node-labels", Value: "id={{ ds.meta_data['id'] }}"}}}
	r, err := kubeadm.Render(base, check.Merged(t, pool), v, kubeadm.Options{})
	check.NoError(t, err)
	text, err := kubeadm.Marshal(r.NodeRegistration, v)
	check.NoError(t, err)
	got := migrate(t, release, append([]byte(join), text...))
	check.Equal(t, got.Taints, poolTaints)
	check.Equal(t, got.ArgMap(), map[string]string{
		"v": "2", "node-labels": "cuda=12.10,example.com/pool=gpu,id={{ ds.meta_data['id'] }},node.kubernetes.io/node=,spot=true"})

	// kubeadm itself says what a control plane's default taints are.
	defaults := migrate(t, release, []byte(join+controlPlane)).Taints
	if len(defaults) == 0 {
		t.Fatal("kubeadm gave a control plane no default taint")
	}
	for _, tc := range []struct {
		registration, source string
		want                 []corev1.Taint
	}{
		{"", pool, sortedTaints(defaults, spec.Taints)},
		{"", "labels: a=b", sortedTaints(defaults)},
		{"nodeRegistration: {taints: []}", "labels: a=b", nil},
		{"nodeRegistration: {taints: []}", pool, spec.Taints},
	} {
		edited, _, err := kubeadm.Edit([]byte(join+controlPlane+tc.registration), check.Merged(t, tc.source), v, kubeadm.Options{})
		check.NoError(t, err)
		got := migrate(t, release, edited)
		check.Equal(t, sortedTaints(got.Taints), tc.want)
		check.Equal(t, check.Taints(t, got.ArgMap()["register-with-taints"]), check.Merged(t, tc.source).Spec().StartupTaints)
	}
}
