package version

// Feature is a behaviour that only some minors have.
type Feature string

// Features of the kubelet.
const (
	// StableLabelAllowList means that the kubelet may set the topology.kubernetes.io
	// zone and region, and no longer the failure-domain.kubernetes.io ones or
	// kubernetes.io/instance-type.
	StableLabelAllowList Feature = "StableLabelAllowList"
	// ConfigTaints means that the kubelet reads registerWithTaints from its
	// config. Without it the field is ignored and the node joins untainted.
	ConfigTaints Feature = "ConfigTaints"
	// KubectlTaintSyntax means that --register-with-taints is parsed like the
	// arguments of kubectl taint: a bare key or a duplicate is fatal, and an
	// item that ends in "-" is dropped.
	KubectlTaintSyntax Feature = "KubectlTaintSyntax"
	// ForcedPlatformLabels means that the kubelet keeps setting kubernetes.io/os
	// and kubernetes.io/arch back to the true values.
	ForcedPlatformLabels Feature = "ForcedPlatformLabels"
	// LabelSyntaxCheck means that a malformed label stops the kubelet at start.
	// Without it the kubelet runs and never joins.
	LabelSyntaxCheck Feature = "LabelSyntaxCheck"
	// AlphaDropIns means that --config-dir works only while the environment
	// variable KUBELET_CONFIG_DROPIN_DIR_ALPHA is set.
	AlphaDropIns Feature = "AlphaDropIns"
	// MergedDropIns means that a drop-in is a merge patch, and so leaves alone the
	// fields that it omits. Without it, it resets those that have a default.
	MergedDropIns Feature = "MergedDropIns"
	// OverlaidDropIns means that drop-ins are decoded on top of the config. A taint
	// that omits its value takes that of the config's taint at the same index, and
	// null does not clear the list.
	OverlaidDropIns Feature = "OverlaidDropIns"
	// DropIns means that --config-dir works with no variable.
	DropIns Feature = "DropIns"
	// RegisterSchedulableFlag means that the kubelet has --register-schedulable,
	// which adds the unschedulable taint when it is false.
	RegisterSchedulableFlag Feature = "RegisterSchedulableFlag"
)

// Deprecations of well-known keys.
const (
	// DeprecatedBetaTopology means that beta.kubernetes.io/instance-type and the
	// failure-domain.beta.kubernetes.io labels are deprecated.
	DeprecatedBetaTopology Feature = "DeprecatedBetaTopology"
	// DeprecatedMasterRole means that node-role.kubernetes.io/master is deprecated.
	DeprecatedMasterRole Feature = "DeprecatedMasterRole"
)

// span is an inclusive range of minors. A zero last means "and later".
type span struct{ first, last int }

var table = map[Feature]span{
	StableLabelAllowList:    {first: 17},
	ConfigTaints:            {first: 23},
	KubectlTaintSyntax:      {first: 23},
	ForcedPlatformLabels:    {first: 23},
	LabelSyntaxCheck:        {first: 25},
	AlphaDropIns:            {first: 28, last: 29},
	MergedDropIns:           {first: 29},
	OverlaidDropIns:         {first: 29, last: 31},
	DropIns:                 {first: 30},
	RegisterSchedulableFlag: {first: oldest, last: 33},
	DeprecatedBetaTopology:  {first: 17},
	DeprecatedMasterRole:    {first: 20},
}

// Supports reports whether m has the feature. A minor newer than those [Known]
// answers as the newest known one does.
func (m Minor) Supports(f Feature) bool {
	s, ok := table[f]
	return ok && m.number >= s.first && (s.last == 0 || m.number <= s.last)
}
