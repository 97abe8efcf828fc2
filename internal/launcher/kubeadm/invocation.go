package kubeadm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	kfield "k8s.io/apimachinery/pkg/util/validation/field"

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

// named returns the extra arguments for one flag of the kubelet.
func (r *Registration) named(flag string) []Arg {
	var args []Arg
	for _, arg := range r.Args {
		if arg.flag() == flag {
			args = append(args, arg)
		}
	}
	return args
}

// listed returns the taints that kubeadm adds to a control plane once it has registered.
func (r *Registration) listed(v version.Minor) []Taint {
	switch {
	case r.unmarked:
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

// passed returns the extra arguments in the order in which kubeadm passes them on.
func (r *Registration) passed(sorted bool) []Arg {
	args := slices.Clone(r.Args)
	if !r.ControlPlane && len(r.Taints) > 0 && len(r.named(syntax.TaintsFlag)) == 0 {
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
	case r.ControlPlane && r.unmarked:
		hide("kubeadm skips the phase mark-control-plane, which applies " + taintsPath)
	case r.ControlPlane:
		in.Later = entriesOf(r.listed(v))
	case len(r.named(syntax.TaintsFlag)) > 0:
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
	for _, arg := range r.passed(sortsArgs.Has(v) && r.node != nil) {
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

// Validate returns the faults that leave no safe way to edit r.
func (r *Registration) Validate(overruled *kubelet.Overruled) []finding.Finding {
	var faults finding.List
	faults.Add(blocking(r.Findings.All())...)
	if faults.Failed() {
		return faults.All()
	}
	faults.Add(validateTaints(r.Taints, overruled)...)
	values := make(map[string]string, len(r.Args))
	for _, arg := range r.Args {
		name, value := arg.Name.String(), arg.Value.String()
		fail := func(bad, detail string) {
			faults.Add(finding.FieldFault(arg.Name.Place(), kfield.Invalid(kfield.NewPath(registrationField, argsField).Key(name), bad, detail)))
		}
		switch earlier, repeated := values[name]; {
		case name == "" || name[0] == '-' || strings.Contains(placeholder.Mask(name), "="):
			fail(name, `write the flag's name alone, with no dashes before it and no "="`)
		case arg.isList():
		case strings.Contains(value, " --"+syntax.LabelsFlag) || strings.Contains(value, " --"+syntax.TaintsFlag):
			fail(name, "its value holds a second flag with labels or taints; make that an extra argument of its own")
		case repeated && earlier != value && !r.repeats:
			fail(value, fmt.Sprintf("the name also has the value %q, and v1beta3 and Cluster API hold one entry for each name; join the two", earlier))
		}
		values[name] = value
	}
	return faults.All()
}

// blocking returns, as errors, the findings after which a file is not edited.
func blocking(findings []finding.Finding) []finding.Finding {
	var faults []finding.Finding
	for _, f := range findings {
		if f.Severity != finding.Warning || f.Code == finding.Invalid {
			f.Severity = finding.Error
			faults = append(faults, f)
		}
	}
	return faults
}

// validateTaints returns the faults of a list, but for what placeholders stand for.
func validateTaints(list []Taint, overruled *kubelet.Overruled) []finding.Finding {
	var faults finding.List
	path := kfield.NewPath(registrationField, taintsField)
	first := make(map[nodemeta.Key]int, len(list))
	for i, t := range list {
		e := t.entry()
		if e.Opaque() || faults.Full() {
			continue
		}
		errs := e.ValidateTaint(path.Index(i))
		if t.TimeAdded != nil {
			errs = append(errs, kfield.Forbidden(path.Index(i).Child("timeAdded"), finding.Detail("only Kubernetes sets it", "leave it out")))
		}
		if earlier, repeated := first[e.Key]; repeated {
			errs = append(errs, e.Duplicate(path.Index(i), fmt.Sprintf("%s has the same key and effect", path.Index(earlier))))
		} else {
			first[e.Key] = i
		}
		if len(errs) > 0 && overruled.Has(e) {
			continue
		}
		for _, err := range errs {
			faults.Add(finding.FieldFault(t.Place, err))
		}
	}
	return faults.All()
}

// Windows reports whether the nodeRegistration is plainly for a Windows machine.
func (r *Registration) Windows() bool {
	return r.windows || slices.ContainsFunc(r.Args, func(a Arg) bool { return strings.HasPrefix(a.Name.String(), "windows-") })
}
