package lab

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

// KubeadmAddress is the address to give kubeadm as the API server's own. It refuses one of
// loopback, and from 1.35 it calls this one, whatever its kubeconfig says.
const KubeadmAddress = "192.0.2.1"

// startTunnel returns the URL of a proxy that joins every connection to one address of loopback.
func startTunnel(t testing.TB, address string) string {
	t.Helper()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		server, err := net.Dial("tcp", address)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer func() { _ = server.Close() }()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer func() { _ = client.Close() }()
		// A failure of either side ends the copying, and shows in kubeadm's own error.
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}
