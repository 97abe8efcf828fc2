package controller

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func kubeconfig(cluster, user string) []byte {
	return fmt.Appendf(nil, `
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: "https://127.0.0.1:1", %s}}]
users: [{name: u, user: {%s}}]
`, cluster, user)
}

func TestKubeconfigMayNotReachOutside(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent")
	for field, text := range map[string][]byte{
		"certificate-authority": kubeconfig("certificate-authority: "+path, ""),
		"client-certificate":    kubeconfig("", "client-certificate: "+path),
		"client-key":            kubeconfig("", "client-key: "+path),
		"tokenFile":             kubeconfig("", "tokenFile: "+path),
		"exec":                  kubeconfig("", "exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: "+path+"}"),
		"auth-provider":         kubeconfig("", "auth-provider: {name: oidc}"),
	} {
		if _, err := restConfig(text); err == nil || !strings.HasPrefix(err.Error(), field+" is not allowed") {
			t.Errorf("%s: got %v, want a refusal", field, err)
		}
	}
}

func TestKubeconfigWithToken(t *testing.T) {
	config, err := restConfig(kubeconfig("", "token: abc"))
	if err != nil || config.Host != "https://127.0.0.1:1" || config.BearerToken != "abc" {
		t.Errorf("got %v, %v", config, err)
	}
}

// An empty kubeconfig must not fall back on the pod's own cluster.
func TestDamagedKubeconfig(t *testing.T) {
	for _, text := range []string{"", "{}", "hunter2", "users: hunter2", "current-context: c"} {
		if _, err := restConfig([]byte(text)); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want an error that does not quote it", text, err)
		}
	}
}
