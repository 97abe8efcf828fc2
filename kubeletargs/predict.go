package kubeletargs

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/fault"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

const dropInVariable = "KUBELET_CONFIG_DROPIN_DIR_ALPHA"

// Registration is the Node that an invocation would create.
type Registration struct {
	// Spec has the Node's labels, less the kubelet's own defaults, and in Taints
	// all of its taints, in order. It lacks the not-ready taint that the API
	// server gives every new Node.
	Spec nodemeta.Spec
	// Lost is what the invocation names but the Node does not get, though no
	// program reports an error.
	Lost []Loss
	// Unresolved is what only the node can tell: labels with placeholders, and a
	// --config or --config-dir flag whose files were not supplied.
	Unresolved []string
}

// Loss is a label or taint that an invocation loses silently.
type Loss struct {
	// Entry is what was written. Its Source is the flag or the file.
	Entry nodemeta.Entry
	// Reason says in plain words what happens to it.
	Reason string
}

// String returns the entry, its place and the reason.
func (l Loss) String() string {
	return fmt.Sprintf("%s in %s is lost: %s", l.Entry, l.Entry.Origin(), l.Reason)
}

// Predict models a kubelet of minor v and the API server. It returns the Node
// that would join, or an error that says why none would.
//
// It judges what bears on labels, taints and registration. It does not know
// whether other flags and config fields are valid.
func Predict(in Invocation, v version.Minor) (*Registration, error) {
	if err := v.Err(); err != nil {
		return nil, err
	}
	fs, flagErr := scanFlags(in)
	layers, layerErr := readLayers(in)
	p := &prediction{minor: v, flags: fs, layers: layers}
	p.faults.Add(flagErr, layerErr, checkWordLengths(in.Args))
	if layerErr == nil {
		p.checkHeaders()
	}
	p.checkDropInSupport(in)
	p.checkRegisters()
	fields := findFields(layers)
	labels := p.labels(fields, in.Templated)
	taints := p.taints(fields)
	if err := p.faults.Err(); err != nil {
		return nil, err
	}
	return &Registration{
		Spec:       nodemeta.Spec{Labels: labels, Taints: taints},
		Lost:       p.lost(labels, taints),
		Unresolved: append(p.unresolved, unseenFiles(in, fs)...),
	}, nil
}

// prediction is the state of one call of Predict.
type prediction struct {
	minor  version.Minor
	flags  flags
	layers []*layer

	faults     fault.List
	unresolved []string
	// dropped is all that a place loses. Another place may still supply it.
	dropped []Loss
}

func (p *prediction) fail(where, format string, args ...any) {
	p.faults.Add(fmt.Errorf("%s: %s", where, fmt.Sprintf(format, args...)))
}

func (p *prediction) checkHeaders() {
	for _, l := range p.layers {
		apiVersion, kind := document.Text(document.Get(l.root(), "apiVersion")), document.Text(document.Get(l.root(), "kind"))
		switch {
		case l.skipped(), apiVersion == configAPIVersion && kind == configKind:
		case l.dropIn && p.minor.Supports(version.OverlaidDropIns) && kind != "":
		default:
			p.fail(l.String(), "a kubelet will not start with a file of another kind, or of none; begin it with %q and %q", "apiVersion: "+configAPIVersion, "kind: "+configKind)
		}
	}
}

func (p *prediction) checkDropInSupport(in Invocation) {
	dir, hasFlag := p.flags.last(configDirFlag)
	_, hasVariable := in.Env[dropInVariable]
	switch {
	case len(in.DropIns) == 0 && !hasFlag, p.minor.Supports(version.DropIns):
	case !p.minor.Supports(version.AlphaDropIns):
		p.fail("--"+configDirFlag, "a %s kubelet has no drop-ins, and will not start with this flag; use the config file", p.minor)
	case !hasVariable && (len(in.DropIns) > 0 || dir != ""):
		p.fail("--"+configDirFlag, "a %s kubelet will not start with drop-ins unless %s is set; set it in Env, or use the config file", p.minor, dropInVariable)
	}
}

func (p *prediction) checkRegisters() {
	registers, where := true, ""
	for _, l := range p.layers {
		if n := document.Get(l.root(), "registerNode"); n != nil && !l.skipped() && p.minor.Supports(version.ConfigTaints) {
			value, ok := document.Bool(n.Value)
			registers, where = value || !ok, l.at(n.Line)
		}
	}
	if _, given := p.flags.last(registerNodeFlag); given {
		registers, where = !p.flags.isOff(registerNodeFlag), "--"+registerNodeFlag
	}
	if !registers {
		p.fail(where, "the kubelet is told not to register, so it sets no label or taint; turn registration on, or apply them with nodesync")
	}
}

// lost keeps those of the dropped entries that the Node really lacks.
func (p *prediction) lost(labels map[string]string, taints []corev1.Taint) []Loss {
	has := map[nodemeta.Key]string{}
	for name, value := range labels {
		has[nodemeta.Key{Kind: nodemeta.Label, Name: name}] = value
	}
	for _, t := range taints {
		has[nodemeta.TaintKey(t)] = t.Value
	}
	lost := slices.DeleteFunc(p.dropped, func(l Loss) bool {
		value, ok := has[l.Entry.Key]
		return ok && value == l.Entry.Value
	})
	if len(lost) == 0 {
		return nil
	}
	return lost
}

// unseenFiles returns the flags that name config files which in does not hold.
func unseenFiles(in Invocation, fs flags) []string {
	var unseen []string
	if path, _ := fs.last(configFlag); path != "" && in.Config == nil {
		unseen = append(unseen, "--"+configFlag+"="+path)
	}
	if path, _ := fs.last(configDirFlag); path != "" && in.DropIns == nil {
		unseen = append(unseen, "--"+configDirFlag+"="+path)
	}
	return unseen
}
