package karpenter

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/launcher/karpenter"
	"github.com/nodemark/nodemark/internal/pool"
)

// This file has the rules of the NodePool's CRD that go beyond those of a Node.

const mostLabels = 100

// wellKnown are the labels under kubernetes.io that every release has let a NodePool set.
var wellKnown = []string{
	corev1.LabelArchStable, corev1.LabelOSStable, corev1.LabelTopologyZone, corev1.LabelTopologyRegion, corev1.LabelInstanceType,
	corev1.LabelFailureDomainBetaZone, corev1.LabelFailureDomainBetaRegion, "beta.kubernetes.io/arch", "beta.kubernetes.io/os",
}

func checkLabels(p *pool.Pool, labels []pool.Entry, apiVersion string) {
	const remedy = "use a prefix of your own"
	if len(labels) > mostLabels {
		p.Refuse(labels[mostLabels], fmt.Sprintf("a NodePool may have only %d labels", mostLabels), "use fewer")
	}
	for _, e := range labels {
		name := e.Name.String()
		isKubernetes := hasDomain(name, "kubernetes.io", "k8s.io") && !slices.Contains(wellKnown, name) &&
			!hasDomain(name, corev1.LabelNamespaceSuffixNode, corev1.LabelNamespaceNodeRestriction, "kops.k8s.io")
		switch {
		case name == corev1.LabelHostname, hasDomain(name, group) && name != group+"/capacity-type":
			p.Refuse(e, "it keeps that key for itself", remedy)
		case hasDomain(name, karpenter.ClassGroup):
			p.MayRefuse(e, "for AWS", "it keeps that prefix for itself, unless its release knows the key", "make it a requirement, or "+remedy)
		case isKubernetes && apiVersion == "v1beta1":
			p.Refuse(e, "the prefix is that of Kubernetes", remedy)
		case isKubernetes:
			p.MayRefuse(e, "before 1.9", "the prefix is that of Kubernetes", remedy)
		}
	}
}

// checkValues gives the fault of each taint whose value is there and is empty.
func checkValues(p *pool.Pool, taints []pool.Value) {
	for _, taint := range taints {
		if value := taint.Get("value"); value.IsSet() && value.Text().Len() == 0 && !value.IsMapping() && !value.IsList() {
			p.Add(finding.Fault(value.Place(), "karpenter refuses a taint whose value is the empty string", "leave the value out"))
		}
	}
}
