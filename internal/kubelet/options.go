package kubelet

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/version"
)

// Options is kubeletargs.Options, which explains the fields. The two have the same
// fields so that one converts to the other, and the compiler sees that none is left out.
type Options struct {
	Defer          bool
	Gate           corev1.Taint
	AlwaysGate     bool
	KeepRegistered bool
	ReplaceTaints  bool
	Templated      bool
	AllowLabels    []string
	Windows        bool
	Name           string
}

// NameOfBase returns what findings call a base that is no file.
func (o Options) NameOfBase() string { return cmp.Or(o.Name, BaseName) }

// Target returns the kubelet of a minor that the options describe.
func (o Options) Target(v version.Minor) Target {
	return Target{Minor: v, AllowLabels: o.AllowLabels, Windows: o.Windows}
}

// Rules say what a kubelet and its launcher can carry.
type Rules struct {
	Target
	// Refuses says why the launcher cannot carry a label, or returns "". Such a label
	// is treated as a restricted one. It may be nil.
	Refuses func(key string) string
	// LabelRoom, if it is not 0, is how long the list of labels may be. With Defer,
	// those that do not fit are deferred, but never one that the base has. If the
	// list is still too long, that is for the launcher to report.
	LabelRoom int
}
