//go:build unix

package nodemeta_test

import (
	"io/fs"
	"net"
	"os"
	"syscall"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

// openOnly hides the Stat of a file system, so that a look at a file has to open it.
type openOnly struct{ fs.FS }

func TestLoadOpensNoSpecialFileOfADirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	check.NoError(t, os.WriteFile("a.yaml", []byte("{}"), 0o600))
	check.NoError(t, os.Mkdir("directory.yaml", 0o700))
	check.NoError(t, os.Symlink(os.DevNull, "masked.yaml"))
	check.NoError(t, syscall.Mkfifo("pipe", 0o600))
	check.Equal(t, loadNames(t, openOnly{os.DirFS(".")}, "."), []string{"a.yaml"})

	check.NoError(t, syscall.Mkfifo("pipe.yaml", 0o600))
	socket, err := net.Listen("unix", "socket.yaml")
	check.NoError(t, err)
	defer socket.Close() //nolint:errcheck // Nothing connects to it.
	_, err = nodemeta.Load(openOnly{os.DirFS(".")}, ".")
	check.Error(t, err, "pipe.yaml: this is a pipe", "socket.yaml: this is a pipe, a socket")

	check.NoError(t, os.Symlink("pipe", "link.yaml"))
	_, err = nodemeta.Load(os.DirFS("."), ".")
	check.Error(t, err, "link.yaml: this is a pipe")
}

func TestLoadReadsANamedPipe(t *testing.T) {
	t.Chdir(t.TempDir())
	check.NoError(t, syscall.Mkfifo("pipe", 0o600))
	written := make(chan error)
	go func() { written <- os.WriteFile("pipe", []byte("labels: {a: b}"), 0o600) }()
	sources, err := nodemeta.Load(openOnly{os.DirFS(".")}, "pipe")
	check.NoError(t, err)
	check.NoError(t, <-written)
	check.Equal(t, sources[0].Spec.Labels, pairs{"a": "b"})
}
