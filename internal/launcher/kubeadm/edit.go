package kubeadm

import (
	"maps"
	"slices"
	"sync"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/nodemeta"
)

// Detect recognizes a file of one of the formats that describes a Node.
func (Launcher) Detect(file launcher.File) launcher.Likelihood {
	doc, err := file.Document(dialect)
	return launcher.Recognized.If(err == nil && len(readFile(doc).Nodes) > 0)
}

// Takes lists kubeadm's settings.
func (Launcher) Takes() []launcher.Setting {
	return []launcher.Setting{launcher.ControlPlane, launcher.ClusterAPI, launcher.UngatedInit}
}

// reading is a file that is being edited.
type reading struct {
	file    *File
	request launcher.Request
	// changes and configs have an item for each Node.
	changes []change
	configs []launcher.Config
}

// change is what becomes of one Node's nodeRegistration.
type change struct {
	before *Registration
	// after is nil until the file is written.
	after *Rendered
}

// Read finds the Nodes of a file, in which placeholders may stand anywhere.
func (Launcher) Read(file launcher.File, request launcher.Request) (launcher.Reading, []finding.Finding) {
	doc, err := file.Document(dialect)
	if err != nil {
		return nil, edge.Findings(err)
	}
	r := &reading{file: readFile(doc), request: request}
	var faults finding.List
	faults.Add(blocking(r.file.Findings.All())...)
	if len(r.file.Nodes) == 0 && !faults.Failed() {
		const cause = "there is no InitConfiguration, JoinConfiguration or nodeRegistration, no kind config, and no Cluster API object with a kubeadm config"
		faults.Add(finding.Fault(doc.Whole(), cause, "add one"))
	}
	for _, n := range r.file.Nodes {
		registration := n.Registration(request.Minor)
		registration.ControlPlane = registration.ControlPlane || request.ControlPlane && n.Format != Kind
		registration.clusterAPI = request.ClusterAPI || n.Format == ClusterAPI && n.takesList(n.parts[0], request.Minor)
		config, failed := registration.launcherConfig(request)
		faults.AddNew(failed...)
		if faults.Full() {
			break
		}
		config.Ungated = n.Init && request.UngatedInit
		r.changes = append(r.changes, change{before: registration})
		r.configs = append(r.configs, config)
	}
	if faults.Failed() {
		return nil, faults.All()
	}
	return r, nil
}

// launcherConfig returns what kubeadm does with r, or else the faults that keep us from telling.
func (r *Registration) launcherConfig(request launcher.Request) (launcher.Config, []finding.Finding) {
	in, faults := r.meantInvocation(request.Minor, request.Overruled())
	config := launcher.Config{Place: r.Place, Invocation: in, Rules: kubelet.Rules{Target: request.Target()}}
	config.Rules.Windows = config.Rules.Windows || r.Windows()
	if r.clusterAPI {
		config.Rules.LabelRoom = maxClusterAPIValue
	}
	for _, e := range r.takenOffByKind(request.Minor) {
		config.Transient = append(config.Transient, e.Key)
	}
	inArguments := sync.OnceValue(r.argumentTaints)
	config.InField = func(key nodemeta.Key) bool {
		_, inArgument := inArguments()[key]
		return key.Kind == nodemeta.Taint && !inArgument
	}
	return config, faults
}

func (r *reading) Configs() []launcher.Config { return r.configs }

func (r *reading) Write(plans []*kubelet.Plan) (launcher.File, []finding.Finding) {
	var findings finding.List
	editor := r.file.doc.Edit()
	var kindChanges []change
	for i := range r.changes {
		c := &r.changes[i]
		rendered, renderFindings := c.before.render(plans[i], r.request)
		findings.Add(renderFindings...)
		if findings.Failed() {
			return launcher.File{}, findings.All()
		}
		c.after = rendered
		n := c.before.node
		if n.Format == Kind {
			kindChanges = append(kindChanges, *c)
			continue
		}
		w := writer{editor, n.parts[0]}
		w.setArgs(c.after.Args, n.takesList(w.part, r.request.Minor))
		if n.Format == Kubeadm {
			w.setSortedTaints(c.after.Taints)
		} else {
			w.setTaints(c.after.Taints)
		}
	}
	if err := editKind(editor, kindChanges, r.request.Minor); err != nil {
		return launcher.File{}, edge.Findings(err)
	}
	written, faults := launcher.WriteDocument(editor)
	findings.Add(faults...)
	findings.Add(r.file.Findings.All()...)
	if !findings.Failed() && slices.ContainsFunc(kindChanges, change.mayStayRefused) {
		findings.Add(r.refusalsIn(written)...)
	}
	return written, findings.All()
}

// mayStayRefused reports whether kind or kubeadm would have refused a node before its change. An edit
// mends only the patch that it writes to.
func (c change) mayStayRefused() bool {
	return c.before.Refusals.Failed() || c.before.isOnlyKindNode()
}

// refusalsIn returns what keeps the nodes of an edited kind config from joining, apart from their kubelets.
func (r *reading) refusalsIn(written launcher.File) []finding.Finding {
	doc, err := written.Document(dialect)
	if err != nil {
		return edge.Findings(err)
	}
	for i, n := range readFile(doc).Nodes {
		if n.Format != Kind || i >= len(r.changes) {
			continue
		}
		after, v := n.Registration(r.request.Minor), r.request.Minor
		// The places are those of the input.
		before := r.changes[i].before
		if after.Refusals.Failed() {
			return before.Refusals.All()
		}
		taints := after.argumentTaints()
		maps.Copy(taints, setOf(entriesOf(after.controlPlaneTaints(v))))
		if faults := before.checkUntainting(slices.Collect(maps.Keys(taints)), v); len(faults) > 0 {
			return faults
		}
	}
	return nil
}

// First returns what an edit of kubeadm's has made of the file's first Node.
func First(edited *launcher.Edited) *Rendered { return edited.Base.(*reading).changes[0].after }
