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

// The codes of a plan and of an edit.
const (
	Unregistrable    Code = "Unregistrable"
	InvalidOptions   Code = "InvalidOptions"
	Uneditable       Code = "Uneditable"
	DeprecatedKey    Code = "DeprecatedKey"
	OverwrittenKey   Code = "OverwrittenKey"
	NewerMinor       Code = "NewerMinor"
	ShadowedInBase   Code = "ShadowedInBase"
	DeferredFromBase Code = "DeferredFromBase"
	UnseenConfig     Code = "UnseenConfig"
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
