package finding

// Code names a kind of finding. Codes are stable, and messages are not.
//
// Every code is declared here. The public packages give their users those that they
// can meet, each with what a programmer can do about it.
type Code string

// The codes that any input can give.
const (
	Invalid    Code = "Invalid"
	Limit      Code = "Limit"
	Lost       Code = "Lost"
	Unresolved Code = "Unresolved"
	Encoding   Code = "Encoding"
)

// The codes of a merge.
const (
	UnmatchedRemoval Code = "UnmatchedRemoval"
	SecondEffect     Code = "SecondEffect"
	BareKey          Code = "BareKey"
	EmptyList        Code = "EmptyList"
	KeptBootTaint    Code = "KeptBootTaint"
	FleetingTaint    Code = "FleetingTaint"
)

// The codes of the warnings of a sync.
const (
	DamagedRecord Code = "DamagedRecord"
	BrokenSeal    Code = "BrokenSeal"
	ManagedKey    Code = "ManagedKey"
	ContestedKey  Code = "ContestedKey"
	PeerKey       Code = "PeerKey"
	HeldKey       Code = "HeldKey"
	UnclaimedKey  Code = "UnclaimedKey"
	GateMismatch  Code = "GateMismatch"
)

// The codes of the conflicts of a sync.
const (
	Held           Code = "Held"
	Unclaimed      Code = "Unclaimed"
	Unverified     Code = "Unverified"
	NeedsPrivilege Code = "NeedsPrivilege"
	NoRoom         Code = "NoRoom"
	Unrecorded     Code = "Unrecorded"
	OnHold         Code = "OnHold"
	Contested      Code = "Contested"
	LostClaim      Code = "LostClaim"
	NewerRecord    Code = "NewerRecord"
)

// The codes of a plan and of an edit.
const (
	Unregistrable    Code = "Unregistrable"
	InvalidOptions   Code = "InvalidOptions"
	UnknownLauncher  Code = "UnknownLauncher"
	Uneditable       Code = "Uneditable"
	DeprecatedKey    Code = "DeprecatedKey"
	OverwrittenKey   Code = "OverwrittenKey"
	NewerMinor       Code = "NewerMinor"
	ShadowedInBase   Code = "ShadowedInBase"
	ReplacedTaint    Code = "ReplacedTaint"
	DeferredFromBase Code = "DeferredFromBase"
	UnseenConfig     Code = "UnseenConfig"
	OpaqueFlags      Code = "OpaqueFlags"
	OpaqueTaints     Code = "OpaqueTaints"
)

// The codes of the launchers.
const (
	IgnoredPart   Code = "IgnoredPart"
	UnseenPatch   Code = "UnseenPatch"
	LongArgument  Code = "LongArgument"
	MalformedItem Code = "MalformedItem"
	LateLabels    Code = "LateLabels"
)

// The codes of the reading of a whole machine.
const (
	Unread       Code = "Unread"
	TaintsInLoop Code = "TaintsInLoop"
)

// The codes of pools.
const (
	AutoscalerHint Code = "AutoscalerHint"
	AwaitedTaint   Code = "AwaitedTaint"
)
