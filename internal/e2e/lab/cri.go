package lab

import (
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"path"
	"path/filepath"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
)

// runtimeEndpoint returns the address of the sandbox's stand-in container
// runtime, which starts on first use and lives as long as the sandbox.
var runtimeEndpoint = sync.OnceValues(func() (string, error) {
	socket := filepath.Join(tempDir, "cri.sock")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: http.HandlerFunc(serveCRI), Protocols: new(http.Protocols)}
	server.Protocols.SetUnencryptedHTTP2(true)
	go server.Serve(listener) //nolint:errcheck // never shut down
	return "unix://" + socket, nil
})

// serveCRI answers Version, and every other gRPC call with an empty message.
// Such a runtime never becomes ready, which registration does not need. The
// runtime.v1 and runtime.v1alpha2 services have the same wire format.
func serveCRI(w http.ResponseWriter, r *http.Request) {
	// Replying before the request has ended would reset the stream.
	if _, err := io.Copy(io.Discard, r.Body); err != nil {
		return
	}
	var message []byte
	if path.Base(r.URL.Path) == "Version" {
		message = versionResponse()
	}
	const uncompressed = 0
	frame := binary.BigEndian.AppendUint32([]byte{uncompressed}, uint32(len(message)))

	w.Header().Set("Content-Type", "application/grpc")
	w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
	_, _ = w.Write(append(frame, message...)) // the kubelet may be gone
}

func versionResponse() []byte {
	// Fields 1 to 4: version, runtime_name, runtime_version, runtime_api_version.
	var message []byte
	for i, value := range []string{"0.1.0", "stand-in", "0.1.0", "v1"} {
		message = protowire.AppendTag(message, protowire.Number(i+1), protowire.BytesType)
		message = protowire.AppendString(message, value)
	}
	return message
}
