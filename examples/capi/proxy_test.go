package main

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
)

// testLabel says which test a Node belongs to.
const testLabel = "test"

// proxy stands between the controller and the workload API server. It shows one
// test's Nodes as a cluster of their own, counts requests, and can hold them up.
// The credentials are the controller's.
type proxy struct {
	kubeconfig []byte

	// patches were begun; writes succeeded and conflicts got a 409.
	patches, writes, conflicts atomic.Int64
	// watches are open now.
	watches atomic.Int64
	// holdWatches and holdPatches do so while they are locked.
	holdWatches, holdPatches sync.RWMutex
	down                     atomic.Bool
}

func newProxy(tb testing.TB, test string) *proxy {
	tb.Helper()
	p := &proxy{}
	target, err := url.Parse(workload.env.Config.Host)
	must(tb, err)
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(workload.env.Config))
	must(tb, err)
	quiet := log.New(io.Discard, "", 0)
	forward := &httputil.ReverseProxy{
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      quiet,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			if r.In.Method == http.MethodGet {
				query := r.In.URL.Query()
				query.Set("labelSelector", testLabel+"="+test)
				r.Out.URL.RawQuery = query.Encode()
			}
		},
		ModifyResponse: func(r *http.Response) error {
			switch {
			case r.Request.Method == http.MethodGet:
			case r.StatusCode == http.StatusOK:
				p.writes.Add(1)
			case r.StatusCode == http.StatusConflict:
				p.conflicts.Add(1)
			}
			return nil
		},
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case p.down.Load():
			http.Error(w, "down", http.StatusBadGateway)
			return
		case r.URL.Query().Has("watch"):
			p.watches.Add(1)
			defer p.watches.Add(-1)
			w = heldWriter{w, &p.holdWatches}
		case r.Method == http.MethodPatch:
			p.patches.Add(1)
			pass(&p.holdPatches)
		}
		forward.ServeHTTP(w, r)
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, quiet
	server.StartTLS()
	tb.Cleanup(func() { _ = server.Config.Close() })

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	p.kubeconfig, err = workload.kubeconfig("nodemark-nodes", server.URL, authority)
	must(tb, err)
	return p
}

// hold locks one of the proxy's holds until release, or the end of the test.
func hold(tb testing.TB, lock *sync.RWMutex) (release func()) {
	tb.Helper()
	lock.Lock()
	release = sync.OnceFunc(lock.Unlock)
	tb.Cleanup(release)
	return release
}

func pass(lock *sync.RWMutex) {
	lock.RLock()
	defer lock.RUnlock()
}

type heldWriter struct {
	http.ResponseWriter
	lock *sync.RWMutex
}

func (w heldWriter) Write(data []byte) (int, error) {
	pass(w.lock)
	return w.ResponseWriter.Write(data)
}

// Unwrap lets the reverse proxy flush.
func (w heldWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
