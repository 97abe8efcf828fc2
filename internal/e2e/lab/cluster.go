package lab

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

const loopback = "127.0.0.1"

// portsTaken counts the ports handed out by nextPort.
var portsTaken atomic.Int32

// A Cluster is a real etcd and kube-apiserver, with Node and RBAC authorization
// and the NodeRestriction admission plugin. No controller runs, so a new Node
// keeps the not-ready taint that the API server gives it.
//
// Its clients have no client-side rate limit.
type Cluster struct {
	url string
	ca  *authority
	// start starts the API server and waits until it is ready, and stop kills it.
	start func(*testing.T) (stop func())
	stop  func()
}

// StartCluster starts a cluster that lasts until the end of t, and waits until
// it is ready. The test must be in a [Sandbox].
func StartCluster(t *testing.T) *Cluster {
	t.Helper()
	if !InSandbox() {
		t.Fatal(errOutsideSandbox)
	}
	ca, err := newAuthority()
	if err != nil {
		t.Fatal(err)
	}
	serving, err := ca.issue("kube-apiserver")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	files := map[string][]byte{"ca.crt": ca.certPEM(), "server.crt": serving.cert, "server.key": serving.key}
	if err := writeFiles(dir, files); err != nil {
		t.Fatal(err)
	}

	etcdURL := startEtcd(t)
	port := nextPort()
	c := &Cluster{url: "https://" + net.JoinHostPort(loopback, port), ca: ca}
	admin := c.Admin().Discovery().RESTClient()
	args := []string{
		"--etcd-servers=" + etcdURL,
		"--bind-address=" + loopback,
		"--advertise-address=" + loopback,
		"--secure-port=" + port,
		"--endpoint-reconciler-type=none", // the default refuses a loopback address
		"--service-cluster-ip-range=10.0.0.0/24",
		"--client-ca-file=" + filepath.Join(dir, "ca.crt"),
		"--tls-cert-file=" + filepath.Join(dir, "server.crt"),
		"--tls-private-key-file=" + filepath.Join(dir, "server.key"),
		"--service-account-issuer=" + c.url,
		"--service-account-key-file=" + filepath.Join(dir, "server.key"),
		"--service-account-signing-key-file=" + filepath.Join(dir, "server.key"),
		"--authorization-mode=Node,RBAC",
		"--enable-admission-plugins=NodeRestriction",
	}
	ready := func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		return admin.Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error() == nil
	}
	c.start = func(t *testing.T) func() {
		return startServer(t, Program(t, "kubernetes-server", "", "kube-apiserver"), args, ready)
	}
	c.stop = c.start(t)
	return c
}

// Interrupt kills the API server, and starts it again after a time. It returns once that is ready.
func (c *Cluster) Interrupt(t *testing.T, outage time.Duration) {
	t.Helper()
	c.stop()
	time.Sleep(outage)
	c.stop = c.start(t)
}

// Admin returns a client that may do anything.
func (c *Cluster) Admin() kubernetes.Interface {
	return kubernetes.NewForConfigOrDie(c.config("admin", "system:masters"))
}

// AsNode returns a client with the credentials of the named node's kubelet.
func (c *Cluster) AsNode(name string) kubernetes.Interface {
	return kubernetes.NewForConfigOrDie(c.nodeConfig(name))
}

// AsUser returns a client for a user who has no rights until RBAC grants some.
func (c *Cluster) AsUser(name string) kubernetes.Interface {
	return kubernetes.NewForConfigOrDie(c.config(name))
}

// StartKubelet starts one of [Kubelets] with the credentials of the named node.
// It returns once the kubelet has registered, has been refused, or has shown
// that it will not try; one that exits before then fails the test.
//
// The kubelet runs until stop is called or t ends. To restart it, call stop and
// then StartKubelet with the same node name.
func (c *Cluster) StartKubelet(t testing.TB, kubelet, nodeName string, in Invocation) (stop func()) {
	t.Helper()
	p, err := startKubelet(kubelet, nodeName, c.nodeConfig(nodeName), in)
	if err != nil {
		t.Fatalf("kubelet %s: %v", kubelet, err)
	}
	p.stopWith(t)
	if err := p.await(func() bool {
		return p.log.containsAny(logRegistered, logRefused, logNoNode, logStandalone)
	}); err != nil {
		t.Fatal(err)
	}
	return p.stop
}

func (c *Cluster) nodeConfig(name string) *rest.Config {
	return c.config("system:node:"+name, "system:nodes")
}

func (c *Cluster) config(user string, groups ...string) *rest.Config {
	pair, err := c.ca.issue(user, groups...)
	if err != nil {
		// Only a name that no certificate can hold, such as invalid UTF-8.
		panic(fmt.Sprintf("lab: issuing a certificate to %q: %v", user, err))
	}
	return &rest.Config{
		Host:            c.url,
		TLSClientConfig: rest.TLSClientConfig{CAData: c.ca.certPEM(), CertData: pair.cert, KeyData: pair.key},
		QPS:             -1,
	}
}

// startEtcd returns the client URL of a new etcd.
func startEtcd(t *testing.T) string {
	t.Helper()
	address := net.JoinHostPort(loopback, nextPort())
	clientURL, peerURL := "http://"+address, "http://"+net.JoinHostPort(loopback, nextPort())
	startServer(t, Program(t, "etcd", "", "etcd"), []string{
		"--data-dir=" + t.TempDir(),
		"--listen-client-urls=" + clientURL,
		"--advertise-client-urls=" + clientURL,
		"--listen-peer-urls=" + peerURL,
		"--initial-advertise-peer-urls=" + peerURL,
		"--initial-cluster=default=" + peerURL,
	}, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return clientURL
}

func startServer(t *testing.T, path string, args []string, ready func() bool) (stop func()) {
	t.Helper()
	p, err := startProcess(path, args, nil)
	if err != nil {
		t.Fatal(err)
	}
	p.stopWith(t)
	if err := p.await(ready); err != nil {
		t.Fatal(err)
	}
	return p.stop
}

// nextPort returns an unused port. The sandbox has its network to itself, so
// counting is enough as long as it stays below the ephemeral range.
func nextPort() string {
	return strconv.Itoa(20000 + int(portsTaken.Add(1)))
}
