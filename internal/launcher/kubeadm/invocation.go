package kubeadm

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

const (
	controlPlaneRole = "node-role.kubernetes.io/control-plane"
	masterRole       = "node-role.kubernetes.io/master"
)

func (a Arg) word() text.Text {
	var b text.Builder
	b.WriteAt(a.Name, "--")
	b.Write(a.Name)
	b.WriteAt(a.Name, "=")
	b.Write(a.Value)
	return b.Text()
}

// unquoted returns a list without the quotes that systemd takes out of it. Those in
// a placeholder are gone before systemd reads it, and one that is never closed stays.
func (a Arg) unquoted() Arg {
	if !a.isList() || !strings.ContainsAny(a.Value.String(), `"'`) {
		return a
	}
	var b text.Builder
	masked, done := placeholder.Mask(a.Value.String()), 0
	for {
		open := strings.IndexAny(masked[done:], `"'`)
		if open < 0 {
			break
		}
		open += done
		length := strings.IndexByte(masked[open+1:], masked[open])
		if length < 0 {
			break
		}
		b.Write(a.Value.Slice(done, open))
		b.Write(a.Value.Slice(open+1, open+1+length))
		done = open + length + 2
	}
	b.Write(a.Value.From(done))
	a.Value = b.Text()
	return a
}

// entries returns the items of a list, as people write them.
func (a Arg) entries(kind nodemeta.Kind) []kubelet.Entry {
	var entries []kubelet.Entry
	for item := range syntax.Items(a.unquoted().Value, true) {
		entries = append(entries, kubelet.NewEntry(kind, item, true))
	}
	return entries
}

func (t Taint) entry() kubelet.Entry {
	return kubelet.Entry{Key: nodemeta.TaintKey(t.Taint), Value: t.Value, Place: t.Place, Unresolved: t.isTemplate()}
}

// argsFor returns the extra arguments for one flag of the kubelet.
func (r *Registration) argsFor(flag string) []Arg {
	var args []Arg
	for _, arg := range r.Args {
		if arg.flag() == flag {
			args = append(args, arg)
		}
	}
	return args
}

// controlPlaneTaints returns the taints that kubeadm adds to a control plane once it has registered.
func (r *Registration) controlPlaneTaints(v version.Minor) []Taint {
	switch {
	case r.skipsMarking:
		return nil
	case r.Taints != nil:
		return r.Taints
	}
	return defaultTaints(v, r.Place)
}

// defaultTaints returns what kubeadm gives a control plane, sorted.
func defaultTaints(v version.Minor, place text.Place) []Taint {
	var taints []Taint
	add := func(minors launcher.Minors, key string) {
		if minors.Has(v) {
			taints = append(taints, Taint{Taint: corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule}, Place: place})
		}
	}
	add(taintsControlPlane, controlPlaneRole)
	add(taintsMaster, masterRole)
	return taints
}

// passedArgs returns the extra arguments in the order in which kubeadm passes them on.
func (r *Registration) passedArgs(sorted bool) []Arg {
	args := slices.Clone(r.Args)
	if !r.ControlPlane && len(r.Taints) > 0 && len(r.argsFor(syntax.TaintsFlag)) == 0 {
		args = slices.Insert(args, 0, taintsArg(r.Taints))
	}
	if sorted {
		slices.SortStableFunc(args, func(a, b Arg) int {
			return cmp.Or(strings.Compare(a.Name.String(), b.Name.String()), strings.Compare(a.Value.String(), b.Value.String()))
		})
	}
	return args
}

// invocation returns all that kubeadm does for the kubelet, given its arguments. A
// worker's list of taints is one of those, unless an extra argument hides it. That of
// a control plane never reaches the kubelet: kubeadm adds it to the Node afterwards.
func (r *Registration) invocation(words []text.Text, v version.Minor) kubelet.Invocation {
	in := kubelet.Invocation{Name: kubelet.BaseName, Args: words, Layers: r.config(), Templated: true}
	in.Hidden = slices.Concat(r.replaced[syntax.LabelsFlag], r.replaced[taintsField], r.replaced[syntax.TaintsFlag])
	hide := func(reason string) {
		if len(r.Taints) > 0 {
			in.Hidden = append(in.Hidden, kubelet.Hidden{Word: taintsArg(r.Taints).word(), Reason: reason})
		}
	}
	switch {
	case r.ControlPlane && r.skipsMarking:
		hide("kubeadm skips the phase mark-control-plane, which applies " + taintsPath)
	case r.ControlPlane:
		in.Later = entriesOf(r.controlPlaneTaints(v))
	case len(r.argsFor(syntax.TaintsFlag)) > 0:
		hide("on a worker, the extra argument " + syntax.TaintsFlag + " hides " + taintsPath)
	}
	return in
}

// config returns the layer of the cluster's KubeletConfiguration, if the file has it.
func (r *Registration) config() []*kubelet.Layer {
	if len(r.Config) == 0 {
		return nil
	}
	return []*kubelet.Layer{kubelet.Embedded(r.Config...)}
}

// meantInvocation returns the invocation as its author meant it, with each extra argument
// as one word, or else the faults that keep us from telling.
func (r *Registration) meantInvocation(v version.Minor, overruled *kubelet.Overruled) (kubelet.Invocation, []finding.Finding) {
	if faults := r.Validate(overruled); len(faults) > 0 {
		return kubelet.Invocation{}, faults
	}
	var words []text.Text
	for _, arg := range r.passedArgs(sortsArgs.Has(v) && r.node != nil) {
		words = append(words, arg.unquoted().word())
	}
	return r.invocation(words, v), nil
}

// Meant is [kubelet.Reading.Meant] for a nodeRegistration. A control plane's default
// taints are among the entries.
func (r *Registration) Meant(v version.Minor) ([]kubelet.Entry, []finding.Finding) {
	in, faults := r.meantInvocation(v, nil)
	if len(faults) > 0 {
		return nil, faults
	}
	return kubelet.Read(in).Meant()
}

// Windows reports whether the nodeRegistration is plainly for a Windows machine.
func (r *Registration) Windows() bool {
	return r.windows || slices.ContainsFunc(r.Args, func(a Arg) bool { return strings.HasPrefix(a.Name.String(), "windows-") })
}
