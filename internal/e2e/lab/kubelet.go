package lab

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/rest"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
)

// An Invocation is what a test gives to a kubelet.
type Invocation struct {
	// Args follow the flags that the sandbox needs, so they can override them.
	Args []string
	// Config is the content of the --config file. If nil, there is no such flag.
	Config []byte
	// DropIns are the files under --config-dir, by slash-separated relative
	// path. If empty, there is no such flag.
	DropIns map[string][]byte
	// Env is added to an environment that has only PATH.
	Env map[string]string
}

// What every pinned kubelet logs about registration, at the default verbosity.
const (
	logRegistered = "Successfully registered node"
	logRefused    = "Unable to register node"
	// A kubelet that means to register does so before its first status update.
	logNoNode = "Unable to update node status"
	// A kubelet without a kubeconfig.
	logStandalone = "no node status update will be sent"
)

// startKubelet starts a pinned kubelet with empty state, as a client of server.
func startKubelet(kubelet, nodeName string, server *rest.Config, in Invocation) (*process, error) {
	if !InSandbox() {
		return nil, errOutsideSandbox
	}
	path, err := findProgram(nodePackage, kubelet, "kubelet")
	if err != nil {
		return nil, err
	}
	endpoint, err := runtimeEndpoint()
	if err != nil {
		return nil, err
	}
	kubeconfig, err := marshalKubeconfig(server)
	if err != nil {
		return nil, err
	}
	serving, err := servingPair()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(tempDir, "kubelet-")
	if err != nil {
		return nil, err
	}

	files := map[string][]byte{"kubeconfig": kubeconfig, "kubelet.crt": serving.cert, "kubelet.key": serving.key}
	args := []string{
		"--kubeconfig=" + filepath.Join(dir, "kubeconfig"),
		"--root-dir=" + filepath.Join(dir, "root"),
		"--cert-dir=" + dir,
		"--container-runtime-endpoint=" + endpoint,
		"--hostname-override=" + nodeName,
		"--fail-swap-on=false",
		"--cgroups-per-qos=false",
		"--enforce-node-allocatable=",
		"--make-iptables-util-chains=false",
		"--enable-server=false",
		"--healthz-port=0",
		"--read-only-port=0",
		"--anonymous-auth=true",
		"--authentication-token-webhook=false",
		"--authorization-mode=AlwaysAllow",
	}
	if version.MustParseSemantic(kubelet).LessThan(version.MajorMinor(1, 24)) {
		args = append(args, "--container-runtime=remote") // the default was Docker
	}
	if version.MustParseSemantic(kubelet).AtLeast(version.MajorMinor(1, 35)) {
		args = append(args, "--fail-cgroupv1=false") // the sandbox shows no cgroup v2
	}
	if in.Config != nil {
		files["config.yaml"] = in.Config
		args = append(args, "--config="+filepath.Join(dir, "config.yaml"))
	}
	if len(in.DropIns) > 0 {
		for name, content := range in.DropIns {
			if !filepath.IsLocal(name) {
				return nil, fmt.Errorf("drop-in %q is not a path within the drop-in directory", name)
			}
			files[filepath.Join("config.d", name)] = content
		}
		args = append(args, "--config-dir="+filepath.Join(dir, "config.d"))
	}
	if err := writeFiles(dir, files); err != nil {
		return nil, err
	}
	return startProcess(path, append(args, in.Args...), in.Env)
}

// servingPair returns a certificate for the kubelet's server. The server is off,
// but a kubelet that finds no certificate spends most of its start on RSA keys.
func servingPair() (keyPair, error) {
	ca, err := newAuthority()
	if err != nil {
		return keyPair{}, err
	}
	return ca.issue("kubelet")
}

func marshalKubeconfig(server *rest.Config) ([]byte, error) {
	const name = "lab"
	return json.Marshal(clientcmdv1.Config{
		APIVersion:     "v1",
		Kind:           "Config",
		CurrentContext: name,
		Contexts: []clientcmdv1.NamedContext{
			{Name: name, Context: clientcmdv1.Context{Cluster: name, AuthInfo: name}},
		},
		Clusters: []clientcmdv1.NamedCluster{
			{Name: name, Cluster: clientcmdv1.Cluster{Server: server.Host, CertificateAuthorityData: server.CAData}},
		},
		AuthInfos: []clientcmdv1.NamedAuthInfo{
			{Name: name, AuthInfo: clientcmdv1.AuthInfo{ClientCertificateData: server.CertData, ClientKeyData: server.KeyData}},
		},
	})
}

func writeFiles(dir string, files map[string][]byte) error {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			return err
		}
	}
	return nil
}
