package e2e

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/quote"
	"github.com/nodemark/nodemark/nodemeta"
)

// kubeadmReleases returns the chosen releases, or else the usual ones.
func kubeadmReleases(usual ...string) []string {
	if chosen := lab.ChosenKubelets(); chosen != nil {
		return chosen
	}
	return usual
}

// kubeadmNode is what a test puts into an InitConfiguration or a JoinConfiguration.
type kubeadmNode struct {
	args   []string // names and values in turn
	taints string   // a YAML list, or empty to leave the field unset
}

// kubeadmFile describes one file for the first control plane and for a node that joins it.
type kubeadmFile struct {
	init, join        kubeadmNode
	joinsControlPlane bool
	configTaints      string // a YAML list, or empty for no KubeletConfiguration
}

// text returns the file for a release. The name of each Node is NAME.
func (f kubeadmFile) text(release string) []byte {
	api, entry := "v1beta3", "    %s: %q\n"
	if readsV1beta4(release) {
		api, entry = "v1beta4", "  - name: %s\n    value: %q\n"
	}
	var out strings.Builder
	document := func(kind, rest string) {
		fmt.Fprintf(&out, "---\napiVersion: kubeadm.k8s.io/%s\nkind: %s\n%s", api, kind, rest)
	}
	registration := func(n kubeadmNode) {
		out.WriteString("nodeRegistration:\n  name: NAME\n  criSocket: unix:///run/unused.sock\n")
		if len(n.args) > 0 {
			out.WriteString("  kubeletExtraArgs:\n")
		}
		for i := 0; i < len(n.args); i += 2 {
			fmt.Fprintf(&out, entry, n.args[i], n.args[i+1])
		}
		if n.taints != "" {
			out.WriteString("  taints: " + n.taints + "\n")
		}
	}
	document("ClusterConfiguration", "kubernetesVersion: v"+release+"\ncontrolPlaneEndpoint: 127.0.0.1:6443\n")
	document("InitConfiguration", "localAPIEndpoint: "+advertised+"\n")
	registration(f.init)
	document("JoinConfiguration", "discovery: {file: {kubeConfigPath: "+lab.KubeadmDiscoveryFile+"}}\n")
	if f.joinsControlPlane {
		out.WriteString(controlPlane)
	}
	registration(f.join)
	if f.configTaints != "" {
		out.WriteString("---\napiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nregisterWithTaints: " + f.configTaints + "\n")
	}
	return []byte(out.String())
}

// kubeadmCluster runs real kubeadms, and the kubelets that they configure, against one
// API server. That has one set of ConfigMaps, so the files that are in use at one time
// must have the same release and the same KubeletConfiguration.
type kubeadmCluster struct {
	*lab.Cluster
	uploading     sync.Mutex
	names, booted atomic.Int32
}

// kubeadmMachine is a machine for which kubeadm has written the kubelet's files.
type kubeadmMachine struct {
	*lab.Machine
	release, name string
	kubelet       lab.Invocation
	// mark is the phase that follows registration, or nil on a worker.
	mark []string
}

// configure runs kubeadm init with the file on one machine, and then kubeadm join on another.
func (c *kubeadmCluster) configure(t *testing.T, release string, file []byte, joinsControlPlane bool) (first, second *kubeadmMachine) {
	t.Helper()
	start := func(command string) *kubeadmMachine {
		m := &kubeadmMachine{release: release, name: fmt.Sprintf("%s-%d", command, c.names.Add(1))}
		m.Machine = c.NewMachine(t, release, []byte(strings.ReplaceAll(string(file), "NAME", m.name)))
		written, err := m.KubeletStart(command)
		check.NoError(t, err)
		m.kubelet.Config = written.Config
		m.kubelet.Args, err = quote.SplitEnvironmentFile("KUBELET_KUBEADM_ARGS", written.Flags)
		check.NoError(t, err)
		return m
	}
	first = start("init")
	first.mark = []string{"init", "phase", "mark-control-plane"}

	// The upload also annotates the first Node, so one stands in for it meanwhile.
	standIn := c.standIn(t, first.name)
	c.uploading.Lock()
	err := first.Phase("init", "phase", "upload-config", "all")
	c.uploading.Unlock()
	check.NoError(t, err)
	check.NoError(t, standIn.Delete(t.Context(), first.name, metav1.DeleteOptions{}))

	second = start("join")
	if joinsControlPlane {
		second.mark = []string{"join", "phase", "control-plane-join", "mark-control-plane"}
	}
	return first, second
}

// standIn creates a Node for a phase that needs one and no kubelet.
func (c *kubeadmCluster) standIn(t *testing.T, name string) *liveNode {
	t.Helper()
	node := &liveNode{NodeInterface: c.Admin().CoreV1().Nodes(), t: t, name: name}
	meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}, Annotations: map[string]string{"filler": ""}}
	_, err := node.Create(t.Context(), &corev1.Node{ObjectMeta: meta}, metav1.CreateOptions{})
	check.NoError(t, err)
	return node
}

// boot starts the machine's kubelet. It returns the Node's labels and taints as it
// is registered, and once kubeadm has finished.
func (c *kubeadmCluster) boot(t *testing.T, m *kubeadmMachine) (registered, finished nodemeta.Spec) {
	t.Helper()
	in := m.kubelet
	// These name a runtime, a certificate and a cgroup manager that the sandbox lacks.
	in.Args = []string{"--client-ca-file=", "--rotate-certificates=false", "--cgroup-driver=cgroupfs", "--resolv-conf="}
	for _, word := range m.kubelet.Args {
		if !strings.HasPrefix(word, "--container-runtime-endpoint=") {
			in.Args = append(in.Args, word)
		}
	}
	c.StartKubelet(t, m.release, m.name, in)()
	c.booted.Add(1)
	node := &liveNode{NodeInterface: c.Admin().CoreV1().Nodes(), t: t, name: m.name}
	registered = specOf(node.read())
	if m.mark != nil {
		check.NoError(t, m.Phase(m.mark...))
	}
	finished = specOf(node.read())
	registered.Annotations, finished.Annotations = nil, nil
	return registered, finished
}
