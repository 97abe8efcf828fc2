package k3s

import (
	"maps"
	"slices"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

// ReadForAnyMinor returns the invocation that the files give a kubelet, and what is wrong
// with them. It is an error if old and new releases of k3s make different Nodes of them.
func ReadForAnyMinor(files []text.Text) (kubelet.Invocation, []finding.Finding) {
	var c Config
	var faults []finding.Finding
	for _, file := range files {
		faults = append(faults, edge.Findings(c.AddFile(file))...)
	}
	if len(faults) > 0 {
		return kubelet.Invocation{}, faults
	}
	known := version.Known()
	oldest, newest := slices.MinFunc(known, version.Minor.Compare), slices.MaxFunc(known, version.Minor.Compare)
	older, newer := c.Launch(oldest), c.Launch(newest)
	a := kubelet.Read(older.Invocation).Outcome(kubelet.Target{Minor: newest})
	b := kubelet.Read(newer.Invocation).Outcome(kubelet.Target{Minor: newest})
	if maps.Equal(a.Spec().Labels, b.Spec().Labels) && slices.Equal(a.Spec().Taints, b.Spec().Taints) {
		return newer.Invocation, newer.Findings
	}
	return kubelet.Invocation{}, []finding.Finding{finding.Fault(c.standing[argKey][0].place,
		"k3s before 1.32 makes another Node of this kubelet-arg than later releases do",
		`give each item a value after a plain "=", and keep the taints in one list`)}
}
