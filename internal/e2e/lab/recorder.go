package lab

import (
	"fmt"
	"io"
	"net/http"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
)

// A recorder stands in for an API server that has no Nodes. It keeps the first
// one that it is asked to create, valid or not.
type recorder struct {
	first atomic.Pointer[registration]
}

type registration struct {
	node *corev1.Node
	err  error
}

func (rec *recorder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path != "/api/v1/nodes":
		http.NotFound(w, r)
	case r.Method == http.MethodPost:
		node, err := decodeNode(r.Body)
		rec.first.CompareAndSwap(nil, &registration{node, err})
		// With no answer, the kubelet has no reason to do anything more.
		<-r.Context().Done()
	case r.URL.Query().Has("watch"):
		http.NotFound(w, r)
	default:
		// Some kubelets wait seconds for this list before they register.
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"apiVersion":"v1","kind":"NodeList"}`) // the kubelet may be gone
	}
}

// decodeNode reads a Node in JSON or protobuf.
func decodeNode(r io.Reader) (*corev1.Node, error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, fmt.Errorf("reading the kubelet's Node: %w", err)
	}
	object, _, err := scheme.Codecs.UniversalDeserializer().Decode(data, nil, nil)
	if err != nil {
		return nil, fmt.Errorf("decoding the kubelet's Node: %w", err)
	}
	node, ok := object.(*corev1.Node)
	if !ok {
		return nil, fmt.Errorf("the kubelet sent a %T, not a Node", object)
	}
	return node, nil
}
