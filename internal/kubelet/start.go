package kubelet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

const dropInVariable = "KUBELET_CONFIG_DROPIN_DIR_ALPHA"

// Target is the kubelet that reads an invocation.
type Target struct {
	Minor version.Minor
	// AllowLabels has the restricted keys that a distribution's kubelet accepts.
	AllowLabels []string
	// Windows says that the kubelet may not add the cloud provider's taint by itself.
	Windows bool
	// CloudInDoubt says the same of a kubelet whose cloud provider is decided elsewhere.
	CloudInDoubt bool
}

// keepsCloudTaint reports whether a list that has the cloud provider's taint may need it.
func (t Target) keepsCloudTaint() bool { return t.Windows || t.CloudInDoubt }

// MayLabel reports whether the kubelet starts with the label.
func (t Target) MayLabel(key string) bool {
	allowed := !keys.RestrictedLabel(key)
	switch key {
	case corev1.LabelTopologyZone, corev1.LabelTopologyRegion:
		allowed = t.Minor.Supports(version.StableLabelAllowList)
	case "failure-domain.kubernetes.io/zone", "failure-domain.kubernetes.io/region", "kubernetes.io/instance-type":
		allowed = !t.Minor.Supports(version.StableLabelAllowList)
	}
	return allowed || slices.Contains(t.AllowLabels, key)
}

// Restricted says why the kubelet may not have a label.
func (t Target) Restricted() string {
	return fmt.Sprintf("a %s kubelet will not start with this label", t.Minor)
}

// start fails on whatever keeps the kubelet from registering, other than its labels
// and taints and the faults of the reading. With rendered set, it judges the
// invocation as [Reading.Write] leaves it.
func (k *kubelet) start(rendered bool) {
	for _, f := range k.flags {
		for i := f.start; i < f.end && (!rendered || f.kind() == 0); i++ {
			if length := k.in.Args[i].Len(); length > MaxWord {
				k.faults.Add(k.wordFault(i, wordTooLong(length), fewerEntries))
			}
		}
		if valued, known := takesValue[f.name]; known && !valued {
			k.checkBoolean(f)
		}
	}
	host, _ := k.flags.last(hostnameFlag)
	// Before a render, the plan itself reports a flag that swallows one of ours.
	if _, ours := host.swallowed(); (!rendered || !ours) && strings.HasPrefix(host.value.String(), "-") {
		k.faults.Add(k.wordFault(host.start, "this flag takes the next one as the host name, and the API server refuses a Node of that name", "give it a value, or drop it"))
	}
	for _, l := range k.in.Layers {
		if !rendered || !l.isEmpty() {
			k.checkLayer(l, rendered)
		}
	}
	k.checkDropInSupport()
	for _, f := range k.flags {
		if gone := globalBooleans[f.name]; gone != "" && k.Minor.Compare(version.MustParse(gone)) >= 0 {
			k.faults.Add(k.wordFault(f.start, "a kubelet has no such flag from "+gone+" on, and will not start with it", "drop it"))
		}
	}
	k.parseAgain(rendered)
	registers, at := k.configRegisters()
	if f, given := k.flags.last(registerNodeFlag); given {
		registers, at = !f.isOff(), k.placeOf(f)
	}
	if !registers {
		k.fail(at, "the kubelet is told not to register, so it sets no label or taint", "turn registration on, or apply them to the Node once it exists")
	}
	if f, given := k.flags.last(schedulableFlag); given && !k.Minor.Supports(version.RegisterSchedulableFlag) {
		k.fail(k.placeOf(f), fmt.Sprintf("a %s kubelet will not start with --%s", k.Minor, f.name), "use a startup taint")
	}
}

// parseAgain models the second parse, by which a kubelet lets its flags win over its
// config files. That parse lacks --help, and takes the [globalBooleans] to need a
// value. A flag that one of those swallows no longer sets its field of the config.
func (k *kubelet) parseAgain(rendered bool) {
	unseen := len(k.unseen()) > 0
	if len(k.in.Layers) == 0 && !unseen {
		return
	}
	const fix = "write =true after its name"
	swallowed := map[int]flag{} // the swallowing flag, by the first word of its victim
	for _, f := range k.flags {
		_, isValue := swallowed[f.start]
		switch {
		case isValue:
		case (f.name == "help" || f.name == "h") && f.isOff():
			k.faults.Add(k.wordFault(f.start, "a kubelet with a config file will not start with this flag", "drop it"))
		case !f.isGreedy():
		case f.end == len(k.in.Args) && (!rendered || unseen):
			k.faults.Add(k.wordFault(f.start, "a kubelet with a config file will not start with this as its last word", fix))
		default:
			swallowed[f.end] = f
		}
	}
	if len(swallowed) == 0 || !k.Minor.Supports(version.ConfigTaints) {
		return
	}
	again := *k.Reading
	again.lists = slices.Clone(k.lists)
	// The lists that a kubelet reads from its flags come last, one for each of our flags.
	next := len(again.lists)
	for _, f := range slices.Backward(k.flags) {
		if f.kind() != 0 {
			next--
		}
		by, isValue := swallowed[f.start]
		if !isValue || f.name != syntax.TaintsFlag {
			continue
		}
		lost := *again.lists[next]
		lost.ignored = fmt.Sprintf("with a config file, --%s takes the next word as its value; %s", by.name, fix)
		again.lists[next] = &lost
		if !rendered {
			k.flagTaints(&lost) // The first parse has still judged it.
		} else if unseen {
			k.fail(lost.place, lost.ignored, "")
		}
	}
	again.flags = slices.DeleteFunc(slices.Clone(k.flags), func(f flag) bool {
		_, isValue := swallowed[f.start]
		return isValue && f.name == registerNodeFlag
	})
	k.Reading = &again
}

func (k *kubelet) checkBoolean(f flag) {
	_, err := strconv.ParseBool(f.value.String())
	switch {
	case k.unresolved(f.value.String()):
	case f.name == "version" && strings.HasPrefix(f.value.String(), "v"): // It sets the version to report.
	case (f.name == "help" || f.name == "h" || f.name == "version") && !f.isOff():
		k.faults.Add(k.wordFault(f.start, "with this flag a kubelet prints some text and exits", "drop it"))
	case err != nil:
		k.faults.Add(k.wordFault(f.start, "a kubelet will not start unless this flag is a boolean", "write true or false"))
	}
}

func (k *kubelet) checkDropInSupport() {
	f, hasFlag := k.flags.last(ConfigDirFlag)
	hasDropIns := slices.ContainsFunc(k.in.Layers, func(l *Layer) bool { return l.isDropIn() && l.file != nil })
	_, hasVariable := k.in.Env[dropInVariable]
	switch f.name = ConfigDirFlag; {
	case !hasDropIns && !hasFlag, k.Minor.Supports(version.DropIns):
	case !k.Minor.Supports(version.AlphaDropIns):
		k.IsTooOld = true
		k.fail(k.placeOf(f), fmt.Sprintf("a %s kubelet has no drop-ins, and will not start with --%s", k.Minor, f.name), "use the config file")
	case !hasVariable && (hasDropIns || f.value.Len() > 0):
		k.IsTooOld = true
		k.fail(k.placeOf(f), fmt.Sprintf("a %s kubelet will not start with drop-ins unless %s is set", k.Minor, dropInVariable), "set it in the kubelet's environment, or use the config file")
	}
}

// Unseen is a --config or --config-dir flag whose files the invocation does not hold.
type Unseen struct {
	Flag, Path string
	Place      text.Place
}

// String returns the flag with its value.
func (u Unseen) String() string { return "--" + u.Flag + "=" + u.Path }

func (r *Reading) unseen() []Unseen {
	var unseen []Unseen
	for _, name := range []string{ConfigFlag, ConfigDirFlag} {
		seen := name == ConfigDirFlag && r.in.SeenDropIns ||
			slices.ContainsFunc(r.in.Layers, func(l *Layer) bool { return l.isDropIn() == (name == ConfigDirFlag) && l.unread == "" })
		if f, _ := r.flags.last(name); f.value.Len() > 0 && !seen {
			unseen = append(unseen, Unseen{name, f.value.String(), r.placeOf(f)})
		}
	}
	return unseen
}
