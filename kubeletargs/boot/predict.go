package boot

import (
	"io/fs"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/version"
)

// Options are what the files do not say.
type Options struct {
	// Kubernetes is the kubelet's minor. If it is zero, each Node gets the minor that
	// its file states, or else the newest that its formats allow.
	Kubernetes version.Minor
	// Vars has values for placeholders by name: "X" for ${X}, $X and {{ .X }}, and
	// "H" for %H. A value here wins over a script's own assignment and a default.
	Vars map[string]string
	// AllowLabels are restricted keys that this distribution's kubelet accepts.
	AllowLabels []string
	// Role is that of a machine whose file does not show one, as a patch for Talos does not.
	// If it is empty, what only a worker would lose is a warning.
	Role Role
}

// A Role is what a machine is in its cluster.
type Role string

// The roles.
const (
	ControlPlane = Role(machine.ControlPlane)
	Worker       = Role(machine.Worker)
)

func (o Options) internal() machine.Options {
	return machine.Options{Kubernetes: o.Kubernetes, Vars: o.Vars, AllowLabels: o.AllowLabels, Role: machine.Role(o.Role)}
}

func publicOptions(o machine.Options) Options {
	return Options{Kubernetes: o.Kubernetes, Vars: o.Vars, AllowLabels: o.AllowLabels, Role: Role(o.Role)}
}

// MaxSize is the size in bytes of the largest file that is read.
const MaxSize = limit.MaxSize

// Predict returns the Nodes that a machine would become if it booted from data. It
// tells the kind of file from the content. Only a script with no "#!" needs a name that
// says what it is, such as "join.sh" or "user-data".
//
// What is wrong with the file is in the report. The error is for a file past one of
// the limits, which it names.
func Predict(name string, data []byte, o Options) (*Report, error) {
	report, err := machine.ReadFile(catalog(), o.internal(), name, data, bootFromFile)
	if err != nil {
		return nil, err
	}
	return publicReport(report), nil
}

// PredictFS returns the Node of a machine whose root directory is root. Files are named
// in the report by their paths in root, such as "etc/default/kubelet".
//
// It differs from [Predict] in that a file which a unit names and root lacks is absent,
// and a variable that nothing sets is empty. If root has the method
//
//	ReadLink(name string) (string, error)
//
// symbolic links resolve inside it, and a link to /dev/null masks a unit. Otherwise it
// is root that follows them. The error is for a limit, or a file that cannot be read.
func PredictFS(root fs.FS, o Options) (*Report, error) {
	report, err := machine.ReadRoot(catalog(), o.internal(), root, bootFromRoot)
	if err != nil {
		return nil, err
	}
	return publicReport(report), nil
}

// MayMention reports whether data may mention node labels or taints, in its own
// text or under any layers of UTF-16, base64 and gzip. It parses nothing, so it
// suits a search through many files. For a file of which it says no, [Predict]
// finds no label or taint that the file writes.
func MayMention(data []byte) bool {
	return catalog().Vocabulary.Holds(string(data), mention.Possible)
}
