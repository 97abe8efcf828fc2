package kubeletargs

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/version"
)

const (
	deferFix         = "set Defer and apply it with nodesync"
	annotationDetail = "a kubelet cannot set annotations"
)

// mayLabel reports whether a kubelet of minor v starts with the label.
func mayLabel(key string, v version.Minor) bool {
	switch key {
	case corev1.LabelTopologyZone, corev1.LabelTopologyRegion:
		return v.Supports(version.StableLabelAllowList)
	case "failure-domain.kubernetes.io/zone", "failure-domain.kubernetes.io/region", "kubernetes.io/instance-type":
		return !v.Supports(version.StableLabelAllowList)
	}
	return !keys.RestrictedLabel(key)
}

func restrictedDetail(v version.Minor) string {
	return fmt.Sprintf("a %s kubelet will not start with this label", v)
}
