package lab

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// KubeadmDiscoveryFile is where a JoinConfiguration finds the cluster. Give it as
// discovery.file.kubeConfigPath.
const KubeadmDiscoveryFile = "/etc/kubernetes/admin.conf"

const kubeadmConfigFile = "/kubeadm.yaml"

// A Machine is a private root directory in which a real kubeadm runs single
// phases. It has no init system, so kubeadm starts nothing by itself.
type Machine struct {
	root, kubeadm string
	// proxy leads from [KubeadmAddress] to the cluster's API server.
	proxy string
}

// KubeletFiles are what kubeadm writes for the kubelet.
type KubeletFiles struct {
	// Flags is kubeadm-flags.env, a systemd environment file.
	Flags string
	// Config is config.yaml.
	Config []byte
}

// NewMachine returns a machine that has the kubeadm of one of [Kubelets], a
// configuration file for it, and an administrator's credentials for the cluster.
func (c *Cluster) NewMachine(t testing.TB, release string, config []byte) *Machine {
	t.Helper()
	admin := c.config("admin", "system:masters")
	kubeconfig, err := marshalKubeconfig(admin)
	if err != nil {
		t.Fatal(err)
	}
	m := &Machine{root: t.TempDir(), kubeadm: Program(t, nodePackage, release, "kubeadm")}
	m.proxy = startTunnel(t, strings.TrimPrefix(admin.Host, "https://"))
	if err := writeFiles(m.root, map[string][]byte{
		kubeadmConfigFile:    config,
		KubeadmDiscoveryFile: kubeconfig,
		// kubeadm looks for a default route, and accepts a table that has none.
		"/proc/net/route": []byte("Iface\tDestination\tGateway\n"),
	}); err != nil {
		t.Fatal(err)
	}
	// Discovery waits for this ConfigMap, and falls back on its file if it is empty.
	// The API server makes its namespace too, but may be ready before it has.
	core := c.Admin().CoreV1()
	_, namespaceErr := core.Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespacePublic}}, metav1.CreateOptions{})
	_, infoErr := core.ConfigMaps(metav1.NamespacePublic).Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "cluster-info"}}, metav1.CreateOptions{})
	for _, err := range []error{namespaceErr, infoErr} {
		if err != nil && !apierrors.IsAlreadyExists(err) {
			t.Fatal(err)
		}
	}
	return m
}

// Phase runs kubeadm with the words and the machine's configuration, as in
// Phase("init", "phase", "mark-control-plane"). The error holds kubeadm's output.
func (m *Machine) Phase(words ...string) error {
	return m.run(words, func(*process) bool { return false })
}

// KubeletStart runs the phase kubelet-start of the command, which is "init" or
// "join", and returns what it wrote. A join needs the ConfigMaps that the phase
// upload-config of an init leaves in the cluster.
func (m *Machine) KubeletStart(command string) (KubeletFiles, error) {
	// Having written both files, a join would wait for a kubelet that nothing starts.
	if err := m.run([]string{command, "phase", "kubelet-start"}, func(p *process) bool { return p.log.containsAny("Starting the kubelet") }); err != nil {
		return KubeletFiles{}, err
	}
	flags, flagsErr := os.ReadFile(filepath.Join(m.root, "var/lib/kubelet/kubeadm-flags.env"))
	config, configErr := os.ReadFile(filepath.Join(m.root, "var/lib/kubelet/config.yaml"))
	return KubeletFiles{string(flags), config}, errors.Join(flagsErr, configErr)
}

// run runs kubeadm until it exits, or has done enough.
func (m *Machine) run(words []string, enough func(*process) bool) error {
	p, err := startProcess(m.kubeadm, append(words, "--rootfs="+m.root, "--config="+kubeadmConfigFile), map[string]string{"HTTPS_PROXY": m.proxy})
	if err != nil {
		return err
	}
	defer p.stop()
	err = p.await(func() bool { return enough(p) })
	if err == nil || errors.Is(err, errExited) && p.cmd.ProcessState.Success() {
		return nil
	}
	return fmt.Errorf("%w:\n%s", err, p.log.tail())
}
