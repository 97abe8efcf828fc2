package kubeadm

import (
	"maps"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// secondTaintsFlag is the kubelet's other spelling of its flag. It sorts after the
// first, and lets even a map have the flag twice.
const secondTaintsFlag = "register_with_taints"

// router decides by which way each of a plan's taints reaches the Node.
type router struct {
	*Registration
	minor version.Minor
	// arguments are the base's uses of register-with-taints, and inArguments has their taints.
	arguments   []Arg
	inArguments taintSet
	// inherited has the taints that the config gives a kubelet with no such argument.
	inherited taintSet
	// configured has the taints that the config names, even if the minor ignores them.
	configured taintSet
}

// taintSet has the value of each taint.
type taintSet map[nodemeta.Key]string

func setOf(entries []kubelet.Entry) taintSet {
	s := make(taintSet, len(entries))
	for _, e := range entries {
		if e.Key.Kind == nodemeta.Taint {
			s[e.Key] = e.Value
		}
	}
	return s
}

func (s taintSet) has(e kubelet.Entry) bool {
	_, found := s[e.Key]
	return found
}

func entriesOf(taints []Taint) []kubelet.Entry {
	entries := make([]kubelet.Entry, len(taints))
	for i, t := range taints {
		entries[i] = t.entry()
	}
	return entries
}

// argumentTaints returns the taints of all uses of register-with-taints.
func (r *Registration) argumentTaints() taintSet {
	taints := taintSet{}
	for _, arg := range r.argsFor(syntax.TaintsFlag) {
		maps.Copy(taints, setOf(arg.entries(nodemeta.Taint)))
	}
	return taints
}

// takenOffByKind returns the taints that kind takes off the only node of a cluster. It
// fails if they are not there.
func (r *Registration) takenOffByKind(v version.Minor) []kubelet.Entry {
	if !r.isOnlyKindNode() {
		return nil
	}
	return entriesOf(defaultTaints(v, r.Place))
}

func (r *Registration) router(t kubelet.Target) *router {
	route := &router{Registration: r, minor: t.Minor, arguments: r.argsFor(syntax.TaintsFlag), inArguments: r.argumentTaints()}
	if layers := r.config(); layers != nil {
		config := kubelet.Read(kubelet.Invocation{Layers: layers, Templated: true})
		named, _ := config.Meant() // The plan has reported any fault.
		route.inherited, route.configured = setOf(config.Outcome(t).Taints), setOf(named)
	}
	return route
}

// worker routes a worker's taints. The kubelet gets only one of the extra argument,
// the list and the config's list, so that one must have them all.
func (r *router) worker(taints []kubelet.Entry) (args []Arg, list []Taint) {
	inList := setOf(entriesOf(r.Taints))
	// A placeholder in the argument may stand for several taints, which no object can.
	templated := slices.ContainsFunc(taints, func(e kubelet.Entry) bool { return e.Unresolved && r.inArguments.has(e) && !inList.has(e) })
	if r.Taints != nil {
		list = []Taint{}
	}
	switch {
	case len(r.arguments) == 0 && len(r.Taints) == 0 && maps.Equal(setOf(taints), r.inherited):
		return nil, list
	case len(taints) == 0, templated, r.clearsOthers(), r.keepsItsArgument():
		return r.argument(taints), list
	}
	return nil, r.list(taints)
}

// controlPlane routes a control plane's taints. Only those in the extra argument or
// the config are on the Node from its first moment, so what was there stays there.
func (r *router) controlPlane(taints []kubelet.Entry, startup taintSet) (args []Arg, list []Taint) {
	before := entriesOf(r.controlPlaneTaints(r.minor))
	inList := setOf(before)
	var early, late []kubelet.Entry
	for _, e := range taints {
		isEarly := r.skipsMarking || startup.has(e) || r.inArguments.has(e) || r.configured.has(e)
		if isEarly {
			early = append(early, e)
		}
		if !isEarly || inList.has(e) && !startup.has(e) {
			late = append(late, e)
		}
	}
	for _, e := range r.takenOffByKind(r.minor) {
		if inList.has(e) && !setOf(taints).has(e) {
			late = append(late, e)
		}
	}
	if len(r.arguments) > 0 || !maps.Equal(setOf(early), r.inherited) {
		args = r.argument(early)
	}
	if r.Taints != nil || !maps.Equal(setOf(late), inList) {
		list = r.list(late)
	}
	return args, list
}

// keepsItsArgument reports whether the base has an argument for taints that must not be taken out.
func (r *router) keepsItsArgument() bool { return r.keepsArguments() && len(r.arguments) > 0 }

// clearsOthers reports whether an empty argument clears taints that an edit leaves
// where they are: those of the config, or of an earlier patch.
func (r *router) clearsOthers() bool {
	others := len(r.configured) + len(r.replaced[taintsField]) + len(r.replaced[syntax.TaintsFlag])
	return r.hasEmptyArgument() && (others > 0 || r.hasBothSpellings())
}

func (r *router) hasBothSpellings() bool {
	return len(r.arguments) == 2 && r.arguments[0].Name.String() != r.arguments[1].Name.String()
}

func (r *router) hasEmptyArgument() bool {
	return slices.ContainsFunc(r.arguments, func(a Arg) bool { return a.unquoted().Value.Len() == 0 })
}

// argument returns the extra arguments that make a kubelet register the taints.
func (r *router) argument(taints []kubelet.Entry) []Arg {
	value := kubelet.TaintList(taints)
	switch {
	case value == "" && len(r.inherited) == 0 && !r.hasEmptyArgument() && !r.keepsItsArgument():
		return nil
	case r.clearsOthers() && (value != "" || r.hasBothSpellings()):
		// Without the empty one, the cleared taints would look hidden by mistake,
		// and the next edit would bring them back.
		place := r.arguments[0].Name.Place()
		return []Arg{argAt(place, syntax.TaintsFlag, ""), argAt(place, secondTaintsFlag, value)}
	case len(r.arguments) == 1 && maps.Equal(setOf(taints), r.inArguments) && isTidy(r.arguments[0], len(taints)):
		return r.arguments
	}
	return []Arg{r.newArg(syntax.TaintsFlag, value)}
}

// isTidy reports whether a list of so many taints has no repeated item, no empty one and no
// white space, each of which would stop the kubelet.
func isTidy(arg Arg, taints int) bool {
	list := placeholder.Mask(arg.Value.String())
	return len(arg.entries(nodemeta.Taint)) <= taints && !strings.Contains(","+list+",", ",,") && !strings.ContainsAny(list, " \t\r\n")
}

// list returns the taints as a list, in which each that is unchanged is the base's own.
func (r *router) list(taints []kubelet.Entry) []Taint {
	own := make(map[nodemeta.Key]Taint, len(r.Taints))
	for _, t := range r.Taints {
		own[nodemeta.TaintKey(t.Taint)] = t
	}
	list := make([]Taint, len(taints))
	for i, e := range taints {
		list[i] = own[e.Key]
		if list[i].Taint != e.Taint() {
			list[i] = Taint{Taint: e.Taint(), Place: e.Place}
		}
	}
	return list
}
