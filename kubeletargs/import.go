package kubeletargs

import (
	"github.com/nodemark/nodemark/nodemeta"
)

// Import returns the labels and taints that the author of an invocation meant,
// as a source with the given name.
//
// That is more than a kubelet would register: it includes the entries that a
// later flag or layer hides, and those in fields and files that a kubelet
// ignores. Where two places give one key, the one that a kubelet prefers wins.
// Lists are read as forgivingly as by [nodemeta.ParseLabels]. Taints that
// Kubernetes manages go into StartupTaints, and the rest into Taints.
//
// In a Templated invocation, a label with a placeholder has no value yet, so it
// stays out of the source. [Predict] lists it, and [Render] keeps it in place.
func Import(name string, in Invocation) (nodemeta.Source, error) {
	m, err := readMeaning(name, in)
	if err != nil {
		return nodemeta.Source{}, err
	}
	source := m.source()
	for key := range m.templates {
		delete(source.Spec.Labels, key)
	}
	return source, nil
}
