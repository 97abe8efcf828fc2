package bench

import (
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// usualConfig has 60 lines.
const usualConfig = `# The kubelet's configuration for the workers.
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration

# Only the API server may call the kubelet.
authentication:
  anonymous:
    enabled: false
  webhook:
    cacheTTL: 2m0s
    enabled: true
  x509:
    clientCAFile: /etc/kubernetes/pki/ca.crt
authorization:
  mode: Webhook
  webhook:
    cacheAuthorizedTTL: 5m0s
    cacheUnauthorizedTTL: 30s
readOnlyPort: 0

# The runtime must use the same driver.
cgroupDriver: systemd
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
containerLogMaxSize: 50Mi
containerLogMaxFiles: 5

clusterDNS:
  - 10.96.0.10
clusterDomain: cluster.local
resolvConf: /run/systemd/resolve/resolv.conf

# Leave room for the system.
kubeReserved:
  cpu: 100m
  memory: 512Mi
  ephemeral-storage: 1Gi
systemReserved:
  cpu: 100m
  memory: 256Mi
evictionHard:
  memory.available: 200Mi
  nodefs.available: 10% # of the root disk
  nodefs.inodesFree: 5%

# Pods wait until the network is ready.
registerWithTaints:
  - key: node.cilium.io/agent-not-ready
    value: "true"
    effect: NoExecute

maxPods: 110
serializeImagePulls: false
rotateCertificates: true
serverTLSBootstrap: true
protectKernelDefaults: true
staticPodPath: /etc/kubernetes/manifests
shutdownGracePeriod: 30s
shutdownGracePeriodCriticalPods: 10s
featureGates:
  RotateKubeletServerCertificate: true
`

var usualFlags = strings.Fields(`--config=/etc/kubernetes/kubelet.yaml --kubeconfig=/etc/kubernetes/kubelet.conf
	--bootstrap-kubeconfig=/etc/kubernetes/bootstrap.conf --cert-dir=/var/lib/kubelet/pki --root-dir=/var/lib/kubelet
	--cloud-provider=external --provider-id=example://zone-a/i-0123 --hostname-override=worker-17 --node-ip=10.0.3.17
	--node-labels=example.com/pool=general,example.com/lifecycle=spot --runtime-cgroups=/system.slice/containerd.service
	--image-credential-provider-config=/etc/kubernetes/credentials.yaml --image-credential-provider-bin-dir=/opt/bin
	--rotate-server-certificates --v=2`)

func someTaints(n int) []corev1.Taint {
	taints := make([]corev1.Taint, n)
	for i := range taints {
		taints[i] = corev1.Taint{Key: fmt.Sprint("example.com/taint-", i), Value: "v", Effect: corev1.TaintEffectNoSchedule}
	}
	return taints
}

func render(b *testing.B, base kubeletargs.Invocation, s nodemeta.Spec) func() bool {
	m, v := check.MergedSpec(b, s), version.MustParse("1.34")
	return func() bool {
		r, err := kubeletargs.Render(base, m, v, kubeletargs.Options{})
		return err == nil && len(r.Labels) >= len(s.Labels) && len(r.Taints) >= len(s.Taints)
	}
}

// BenchmarkRenderOverBase is what a bootstrapper does for each node. Its baseline
// parses the config once, which no editor can avoid.
func BenchmarkRenderOverBase(b *testing.B) {
	config := []byte(usualConfig)
	run(b, 1, func(int) func() bool {
		return func() bool { return yaml.Unmarshal(config, new(yaml.Node)) == nil }
	}, func(n int) func() bool {
		return render(b, kubeletargs.Invocation{Args: usualFlags, Config: config}, nodemeta.Spec{Labels: someLabels(0, 20*n), Taints: someTaints(3 * n)})
	})
}

// BenchmarkRenderGrowth makes one part of the base larger at a time.
func BenchmarkRenderGrowth(b *testing.B) {
	spec := nodemeta.Spec{Labels: someLabels(0, 20), Taints: someTaints(3)}
	repeat := func(format string, n int) string {
		var all strings.Builder
		for i := range n {
			fmt.Fprintf(&all, format, i)
		}
		return all.String()
	}
	const header = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
	for _, part := range []struct {
		name string
		base func(n int) kubeletargs.Invocation
	}{
		{"documents", func(n int) kubeletargs.Invocation {
			return kubeletargs.Invocation{Config: []byte(header + repeat("---\nmaxPods: 1\nnodeLabels: {k%d: v}\n", n))}
		}},
		{"flags", func(n int) kubeletargs.Invocation {
			return kubeletargs.Invocation{Args: strings.Fields(repeat("--node-labels=k%d=v --register-with-taints=k%[1]d:NoSchedule ", n))}
		}},
		{"taints", func(n int) kubeletargs.Invocation {
			return kubeletargs.Invocation{Config: []byte(header + "registerWithTaints:\n" + repeat("- {key: k%d, effect: NoSchedule}\n", n))}
		}},
	} {
		b.Run(part.name, func(b *testing.B) {
			run(b, 15, nil, func(n int) func() bool { return render(b, part.base(n), spec) })
		})
	}
}
