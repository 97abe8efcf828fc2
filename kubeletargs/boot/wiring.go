package boot

import (
	"sync"

	"github.com/nodemark/nodemark/internal/boot/format"
	"github.com/nodemark/nodemark/internal/boot/literal"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/service"
	"github.com/nodemark/nodemark/internal/boot/shell"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/launcher/bottlerocket"
	"github.com/nodemark/nodemark/internal/launcher/eksscript"
	"github.com/nodemark/nodemark/internal/launcher/k0s"
	"github.com/nodemark/nodemark/internal/launcher/k3s"
	classes "github.com/nodemark/nodemark/internal/launcher/karpenter"
	"github.com/nodemark/nodemark/internal/launcher/kubeadm"
	"github.com/nodemark/nodemark/internal/launcher/nodeadm"
	"github.com/nodemark/nodemark/internal/launcher/plain"
	"github.com/nodemark/nodemark/internal/launcher/talos"
	"github.com/nodemark/nodemark/internal/pool"
	"github.com/nodemark/nodemark/internal/pool/aks"
	"github.com/nodemark/nodemark/internal/pool/clusterapi"
	"github.com/nodemark/nodemark/internal/pool/eks"
	"github.com/nodemark/nodemark/internal/pool/eksctl"
	"github.com/nodemark/nodemark/internal/pool/gardener"
	"github.com/nodemark/nodemark/internal/pool/gke"
	"github.com/nodemark/nodemark/internal/pool/k0sctl"
	"github.com/nodemark/nodemark/internal/pool/karpenter"
	"github.com/nodemark/nodemark/internal/pool/kops"
	"github.com/nodemark/nodemark/internal/pool/openshift"
	"github.com/nodemark/nodemark/internal/pool/rancher"
	"github.com/nodemark/nodemark/internal/pool/talhelper"
)

// pools is the one list of their kinds.
var pools = pool.Kinds{
	karpenter.Kind,
	eksctl.Kind,
	kops.Kind,
	gardener.Kind,
	clusterapi.Kind,
	rancher.Kind,
	openshift.Kind,
	talhelper.Kind,
	k0sctl.Kind,
	eks.Kind,
	gke.Kind,
	aks.Kind,
}

// launchers is the one list of them, in the order in which they are asked.
var launchers = []launcher.Launcher{
	// Pools come first, because they give parts of their files to machines of their own.
	pools,
	classes.Launcher{},
	nodeadm.Launcher{},
	eksscript.Launcher{},
	kubeadm.Launcher{},
	bottlerocket.Launcher{},
	k3s.Launcher{},
	k0s.Launcher{},
	talos.Launcher{},
	// The plain kubelet comes last, because it takes what no other launcher has used.
	plain.Launcher{},
}

// catalog returns what the layers below are told of the formats and the launchers.
var catalog = sync.OnceValue(func() *machine.Catalog {
	traits := []machine.Traits{format.Traits(), service.Traits(), literal.Traits()}
	for _, l := range launchers {
		traits = append(traits, l.Traits())
	}
	hooks := machine.Hooks{UnpackUserData: format.UnpackUserData, Provision: format.Provision, Boot: bootMachine, Review: literal.Review}
	return machine.NewCatalog(hooks, traits...)
})

func bootFromFile(m *machine.Machine, in machine.Input) machine.Report {
	format.Unpack(m, in.Text, in.IsScript)
	return bootMachine(m, nil)
}

// bootFromRoot starts only the units that launchers name. The others are too many to read,
// and start no kubelet.
func bootFromRoot(m *machine.Machine) machine.Report {
	for _, traits := range m.Catalog.Traits {
		for _, name := range traits.RootServices {
			service.Load(m, name)
		}
		for _, name := range traits.RootFiles {
			m.File(name)
		}
	}
	return bootMachine(m, nil)
}

// bootMachine brings a machine that has its files to its Nodes. On each outcome it starts the
// services, and asks first, which may be nil, and then each launcher. It does the same for the
// machines that this one describes.
func bootMachine(joined *machine.Machine, first func(*machine.View) []machine.Judged) machine.Report {
	return joined.Boot(func(m *machine.Machine) {
		service.StartAll(m, shell.NewRunner(m))
		if first != nil {
			m.AddNodes(first(m.AtLaunch()))
		}
		for _, l := range launchers {
			if !m.Limits.Refused() {
				m.AddNodes(l.Find(&m.View))
			}
		}
		m.ReportLosses()
		format.UnpackLeftovers(m)
		for _, child := range m.Children() {
			if !m.Limits.Refused() {
				m.AddReport(bootMachine(child, nil))
			}
		}
	})
}
