package boot

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher/nodeadm"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

const unregisteredTaint = "karpenter.sh/unregistered"

// A karpenter is what Karpenter adds to the userData of an EC2NodeClass.
type karpenter struct {
	at text.Place
	// pooled has the keys of the taints that the NodePools of the same file list.
	pooled map[string]bool
	// after is the number of NodeConfigs that come before Karpenter's own.
	after int
}

// launchKarpenter makes a machine of the userData of each EC2NodeClass.
func launchKarpenter(m *machine) {
	for f := range m.holding("karpenter.k8s.aws/") {
		if f.ran || !f.has("userData") {
			continue
		}
		doc := m.yaml(f, document.Kubernetes)
		objects, pooled := slices.Clone(doc.Roots), map[string]bool{}
		for _, root := range doc.Roots {
			objects = append(objects, document.Items(document.Get(root, "items"))...)
		}
		for _, object := range objects {
			for _, key := range []string{"taints", "startupTaints"} {
				for _, taint := range document.Items(document.Get(object, "spec", "template", "spec", key)) {
					pooled[document.Text(document.Get(taint, "key"))] = true
				}
			}
		}
		for _, object := range objects {
			userData := doc.Text(document.Get(object, "spec", "userData"))
			if document.Text(document.Get(object, "kind")) != "EC2NodeClass" || !m.hinted.Overlaps(userData) {
				continue
			}
			c := m.child()
			// With the family Custom, the userData is all that the machine gets.
			if family := amiFamily(document.Get(object, "spec")); family == "" || placeholder.In(family) {
				c.doubts = append(c.doubts, unresolved(userData.Place(), "unless the family is Custom, Karpenter adds the labels and taints of a NodePool to this userData", "give amiFamily or an alias"))
			} else if family != "custom" {
				c.karpenter = &karpenter{at: userData.Place(), pooled: pooled}
				c.doubts = append(c.doubts, unresolved(userData.Place(), "Karpenter adds the labels and taints of a NodePool to this userData", "check the user data of a launch template that it has made"))
			}
			m.handed.Add(userData)
			c.unpackUserData(userData)
		}
	}
}

func amiFamily(spec *yaml.Node) string {
	family := document.Text(document.Get(spec, "amiFamily"))
	for _, term := range document.Items(document.Get(spec, "amiSelectorTerms")) {
		if family == "" {
			family, _, _ = strings.Cut(document.Text(document.Get(term, "alias")), "@")
		}
	}
	return strings.ToLower(family)
}

// nodeConfig returns what is certain of the NodeConfig that Karpenter appends.
func (k *karpenter) nodeConfig() *nodeadm.Config {
	doc, _ := document.Read(text.At(k.at, syntax.TaintsField+": [{key: "+unregisteredTaint+", effect: NoExecute}]"), document.Kubernetes)
	return &nodeadm.Config{File: doc, Kubelet: doc.Roots[0]}
}

// judge is [node.kubelet] for NodeConfigs among which is Karpenter's. Its list of taints and
// the user's cannot both reach the Node.
func (k *karpenter) judge(n *node, in kubelet.Invocation) func(version.Minor) outcome {
	n.feedArgs(in.Args)
	for _, hidden := range in.Hidden {
		n.feed(hidden.Word)
	}
	reading := kubelet.Read(in)
	flag, hides := kubelet.ScanFlags(in.Args, true).Last(syntax.TaintsFlag)
	const fix = "list taints in the NodePool, and none in userData"
	if hides {
		n.add(finding.Warn(finding.Lost, flag.Place(), "--"+syntax.TaintsFlag+" hides Karpenter's list, so the Node registers without the taints of its NodePool", fix))
	}
	return func(v version.Minor) outcome {
		o := reading.Outcome(n.target(v))
		replaced := !hides && len(o.Taints) == 1 && o.Taints[0].Place == k.at
		o.Lost = slices.DeleteFunc(o.Lost, func(l kubelet.Loss) bool { return replaced && k.pooled[l.Key.Name] })
		for i, l := range o.Lost {
			if hides && l.Key.Name == unregisteredTaint {
				o.Lost[i].Place, o.Lost[i].Reason = flag.Place(), "this flag hides the list of the NodeConfig that Karpenter appends; "+fix
			} else if replaced && strings.Contains(l.Reason, k.at.String()) {
				o.Lost[i].Reason = "Karpenter appends a NodeConfig whose " + syntax.TaintsField + " replaces this one; " + fix
			}
		}
		return n.outcome(o)
	}
}
