package talos

import (
	"fmt"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
)

// Talos reads its config, and the kubelet's within it, strictly. Its fields change with each release,
// so the only unknown ones that count here are those that seem meant for labels or taints.

var meantForEntries = regexp.MustCompile(`(?i)^((node[-_]?)?(label|taint|annotation)s?|register[-_]?with[-_]?taints|(kubelet[-_]?)?extra[-_]?(args|config))$`)

// refuse notes what keeps Talos from starting a kubelet.
func (c *config) refuse(at *yaml.Node, cause, remedy string) {
	c.accounted = append(c.accounted, c.doc.Text(at))
	if len(c.findings) <= finding.MaxFaults {
		c.findings = append(c.findings, finding.Fault(c.doc.Place(at), "Talos refuses this config, since "+cause, remedy))
	}
}

// checkKey refuses a key of the machine or its kubelet that is not in its place.
func (c *config) checkKey(section string, key *yaml.Node) {
	pointer := section + "/" + key.Value
	isKnown := entryMaps[pointer] != 0 || pointer == "/machine/kubelet/extraArgs" || pointer == "/machine/kubelet/extraConfig"
	if (section == "/machine" || section == "/machine/kubelet") && !isKnown && meantForEntries.MatchString(key.Value) {
		c.refuse(key, fmt.Sprintf("it has no field %s there", key.Value), "use machine.nodeLabels and nodeTaints, or machine.kubelet.extraArgs and extraConfig")
	}
}

// checkKubeletConfig refuses what a kubelet would only pass over in its own file.
func (c *config) checkKubeletConfig(fields *yaml.Node) {
	for _, p := range document.Pairs(fields) {
		if p.Key.Value != syntax.TaintsField && meantForEntries.MatchString(p.Key.Value) {
			c.refuse(p.Key, "a kubelet's config has no field "+p.Key.Value, "write "+syntax.TaintsField+" for taints, and put labels in nodeLabels")
		}
	}
	for _, taint := range document.Items(document.Get(fields, syntax.TaintsField)) {
		for _, p := range document.Pairs(taint) {
			if !slices.Contains([]string{"key", "value", "effect", "timeAdded"}, p.Key.Value) && !placeholder.In(p.Key.Value) {
				c.refuse(p.Key, fmt.Sprintf("a taint has no field %.80q", p.Key.Value), "use key, value and effect")
			}
		}
	}
}

// replacedBy has, for each field of the older config, the documents that may not stand beside it.
var replacedBy = map[string]string{
	"/machine/nodeLabels": nodeKind, "/machine/nodeAnnotations": nodeKind, "/machine/nodeTaints": nodeKind,
	"/cluster/allowSchedulingOnControlPlanes": nodeKind, "/cluster/allowSchedulingOnMasters": nodeKind,
	"/machine/kubelet/skipNodeRegistration": nodeKind, "/machine/kubelet/registerWithFQDN": nodeKind, "/machine/kubelet/nodeIP": nodeKind,
	"/machine/kubelet": kubeletKind,
}

// An olderField is one that a kind of document has replaced.
type olderField struct {
	key  *yaml.Node
	kind string
}

// checkConflicts refuses each field that stands beside the document that has replaced it.
func (c *config) checkConflicts() {
	for _, f := range c.older {
		if c.kinds[f.kind] {
			c.refuse(f.key, fmt.Sprintf("%s stands beside a %s", f.key.Value, f.kind), "move it into that document")
		}
	}
}
