package bench

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
	shell "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

const usualJoin = `apiVersion: kubeadm.k8s.io/v1beta4
kind: JoinConfiguration
discovery:
  bootstrapToken:
    apiServerEndpoint: api.example.com:6443
    token: abcdef.0123456789abcdef
    unsafeSkipCAVerification: true
nodeRegistration:
  name: '{{ ds.meta_data.local_hostname }}'
  criSocket: unix:///run/containerd/containerd.sock
  kubeletExtraArgs:
    - name: cloud-provider
      value: external
    - name: node-labels
      value: example.com/pool=general,example.com/lifecycle=spot
  # Pods wait until the network is ready.
  taints:
    - key: node.cilium.io/agent-not-ready
      value: "true"
      effect: NoExecute
---
`

const usualNodeConfig = `apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  cluster:
    name: production
    apiServerEndpoint: https://api.example.com
    certificateAuthority: Y2VydGlmaWNhdGU=
    cidr: 10.100.0.0/16
  kubelet:
    flags:
      - --node-labels=example.com/pool=general,example.com/lifecycle=spot
      - --v=2
    config:
`

const usualK3s = `# The agents of the general pool.
server: https://api.example.com:6443
token-file: /etc/rancher/k3s/token
node-name: worker-17
node-ip: 10.0.3.17
node-external-ip: 203.0.113.17
flannel-iface: eth1
data-dir: /var/lib/rancher/k3s
private-registry: /etc/rancher/k3s/registries.yaml
protect-kernel-defaults: true
selinux: true

node-label:
  - example.com/pool=general
  - example.com/lifecycle=spot
# Pods wait until the network is ready.
node-taint:
  - node.cilium.io/agent-not-ready=true:NoExecute

# Leave room for the system.
kubelet-arg:
  - kube-reserved=cpu=100m,memory=512Mi,ephemeral-storage=1Gi
  - system-reserved=cpu=100m,memory=256Mi
  - eviction-hard=memory.available<200Mi,nodefs.available<10%
  - max-pods=110
  - container-log-max-size=50Mi
  - container-log-max-files=5
  - serialize-image-pulls=false
kube-proxy-arg:
  - proxy-mode=ipvs
  - metrics-bind-address=0.0.0.0
`

const usualSettings = `# The workers of the general pool.
[settings.kubernetes]
api-server = "https://api.example.com"
cluster-certificate = "Y2VydGlmaWNhdGU="
cluster-name = "production"
cluster-dns-ip = "10.100.0.10"
max-pods = 110
container-log-max-size = "50Mi"
container-log-max-files = 5

[settings.kubernetes.node-labels]
"example.com/pool" = "general"
"example.com/lifecycle" = "spot"

# Pods wait until the network is ready.
[settings.kubernetes.node-taints]
"node.cilium.io/agent-not-ready" = ["true:NoExecute"]

# Leave room for the system.
[settings.kubernetes.kube-reserved]
cpu = "100m"
memory = "512Mi"
ephemeral-storage = "1Gi"

[settings.kubernetes.eviction-hard]
"memory.available" = "200Mi"
"nodefs.available" = "10%"

[settings.host-containers.admin]
enabled = false

[settings.kernel.sysctl]
"vm.max_map_count" = "262144"
`

const usualCall = `/etc/eks/bootstrap.sh production --b64-cluster-ca "$CA" --apiserver-endpoint "$ENDPOINT" \
  --kubelet-extra-args '--node-labels=example.com/pool=general,example.com/lifecycle=spot --max-pods=110'
`

func parseYAML(file []byte) error {
	decoder := yaml.NewDecoder(bytes.NewReader(file))
	for {
		err := decoder.Decode(new(yaml.Node))
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func parseTOML(file []byte) error {
	var settings map[string]any
	return toml.Unmarshal(file, &settings)
}

func parseScript(file []byte) error {
	_, err := shell.NewParser().Parse(bytes.NewReader(file), "")
	return err
}

// usualFiles has a file of each launcher. Its filler is a line that makes it longer.
var usualFiles = []struct {
	launcher, file, filler string
	parse                  func([]byte) error
}{
	{"kubeadm", usualJoin + usualConfig, "  ExampleFeatureGate%d: true\n", parseYAML},
	{"nodeadm", usualNodeConfig + indented(usualConfig, 6), "        ExampleFeatureGate%d: true\n", parseYAML},
	{"k3s", usualK3s, "  - example-argument-%d=true\n", parseYAML},
	{"bottlerocket", usualSettings, "\"net.example.setting%d\" = \"1\"\n", parseTOML},
	{"eks", installScript(2<<10) + usualCall, "mkdir -p /opt/example/directory-%d\n", parseScript},
}

func indented(s string, spaces int) string {
	indent := strings.Repeat(" ", spaces)
	return indent + strings.ReplaceAll(strings.TrimSpace(s), "\n", "\n"+indent) + "\n"
}

// BenchmarkEdit puts the entries of BenchmarkRenderOverBase into a usual file of each launcher,
// and reads the result back. Its baseline parses the file once. The larger sizes have
// that many times the file's length and the labels.
func BenchmarkEdit(b *testing.B) {
	v := version.MustParse("1.34")
	for _, usual := range usualFiles {
		prepare := func(n int) func() ([]byte, error) {
			file := []byte(usual.file)
			for i := 0; len(file) < n*len(usual.file); i++ {
				file = fmt.Appendf(file, usual.filler, i)
			}
			m := check.MergedSpec(b, nodemeta.Spec{Labels: someLabels(0, 20*n), Taints: someTaints(3)})
			return func() ([]byte, error) {
				edited, _, err := boot.Edit(file, m, v, boot.EditOptions{Launcher: usual.launcher})
				return edited, err
			}
		}
		b.Run(usual.launcher, func(b *testing.B) {
			run(b, 1, func(int) func() bool {
				file := []byte(usual.file)
				return func() bool { return usual.parse(file) == nil }
			}, func(n int) func() bool {
				edit := prepare(n)
				return func() bool {
					edited, err := edit()
					return err == nil && bytes.Contains(edited, []byte("example.com/taint-2"))
				}
			})
		})
	}
}
