package karpenter

import (
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// checkWrapping returns a fault, with the code Invalid or Lost, if Karpenter takes userData for
// something else than was meant.
//
// For Amazon Linux 2023, Karpenter takes userData for a MIME message only if it starts with one of two headers,
// in their usual spelling. Anything else becomes one part: a NodeConfig if it is a mapping in YAML, and else a script.
func checkWrapping(m *machine.View, family string, userData text.Text) *finding.Finding {
	const inMessage = "put it in a MIME message, as a part with its own Content-Type"
	content, start := userData.String(), userData.TrimSpace()
	fault := func(code finding.Code, cause, remedy string) *finding.Finding {
		return &finding.Finding{Code: code, Severity: finding.Error, Place: start.Place(), Cause: cause, Remedy: remedy}
	}
	switch {
	case family != machine.AL2023, isMessage(content):
		return nil
	case isMessage(start.String()):
		return fault(finding.Invalid, "Karpenter cannot read a MIME message that starts with white space, and launches no machine",
			"start it with its first header")
	case placeholder.In(content) && !strings.HasPrefix(content, "#cloud-config"):
		return nil
	}
	doc := m.YAML(m.NewFile(userData), document.Kubernetes)
	switch isMapping := len(doc.Roots) > 0 && document.IsMapping(doc.Roots[0]); {
	case len(doc.Holes) > 0, isMapping && document.Text(document.Get(doc.Roots[0], "kind")) == "NodeConfig":
		return nil
	case isMapping:
		return fault(finding.Invalid, "Karpenter takes all userData that is a mapping in YAML for a NodeConfig, and nodeadm refuses this one", inMessage)
	case strings.HasPrefix(content, "#!") || placeholder.In(content):
		return nil
	}
	return fault(finding.Lost, `Karpenter takes this userData for a script, since it is no YAML and does not start with "MIME-Version:"`,
		"write a NodeConfig as plain YAML, and a MIME message with that header first")
}

func isMessage(s string) bool {
	return strings.HasPrefix(s, "MIME-Version:") || strings.HasPrefix(s, "Content-Type:")
}
