// Package bottlerocket reads the labels and taints in Bottlerocket's TOML user
// data with their places, and changes single lines of it.
package bottlerocket

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

const (
	labelsTable = "node-labels"
	taintsTable = "node-taints"

	// maxSize bounds memory, since "a.a.a" makes a table of every other byte. EC2 takes 16 KiB.
	maxSize = 256 << 10
	// maxBrackets bounds the nesting.
	maxBrackets = 50_000
	// maxSettingKey is the most bytes that Bottlerocket allows in a setting's whole key.
	maxSettingKey = 255
	// MaxKey is what that leaves for a key that needs quotes.
	MaxKey = maxSettingKey - len(`settings.kubernetes.`+labelsTable+`.""`)

	noSettings = " (Bottlerocket refuses the whole user data)"
)

var settingsLine = regexp.MustCompile(`(?m)^(?:\x{feff})?[ \t]*(?:\[[ \t]*["']?settings["']?[ \t]*[.\]]|["']?settings["']?[ \t]*(?:\.[\w."' -]+)?=)`)

// Is reports whether a line of the file starts the table of settings.
func Is(file string) bool {
	return strings.Contains(file, "settings") && settingsLine.MatchString(file)
}

// Settings is one file of user data.
type Settings struct {
	// Used has the keys that name our two tables, and the keys and strings in them.
	Used []text.Text
	// Faults are the reasons for which Bottlerocket would refuse the file, and a note
	// for each table that is a placeholder.
	Faults []finding.Finding
	// stray has more such reasons: the keys of settings.kubernetes that are meant as our tables. Karpenter drops those.
	stray []finding.Finding
	// Holes has the lines that hold nothing but placeholders, and bare the values in our two
	// tables that are one without quotes.
	Holes, bare []text.Text

	file      text.Text
	root      *value
	templated bool
	// labels and taints are items as Bottlerocket joins them into its two flags.
	labels, taints []text.Text

	// overruled tells the entries whose faults do not count. Those of them whose values are
	// not strings are in misshapen.
	overruled *kubelet.Overruled
	misshapen []*value
}

// Read parses user data. With templated set, it may hold placeholders.
// The error, a [finding.Finding], is for a file that is not TOML or is past a limit.
func Read(file launcher.File, templated bool, overruled *kubelet.Overruled) (*Settings, error) {
	if err := checkText(file.Text); err != nil {
		return nil, err
	}
	if p, isParsed := file.Parsed.(parsed); isParsed {
		return p.settings(templated, overruled), nil
	}
	src := newSource(file.Text.String(), templated)
	root, fault := parseTOML(src)
	if fault != nil {
		const remedy = `quote every string, and every key that has a "." or a "/", and give each key and table once`
		return nil, finding.Fault(file.Text.From(fault.offset).Place(), "not TOML: "+fault.cause+noSettings, remedy)
	}
	return parsed{file.Text, src, root}.settings(templated, overruled), nil
}

func checkText(file text.Text) error {
	whole := text.Place{File: file.Place().File}
	switch s := file.String(); {
	case len(s) > maxSize:
		return finding.Exceeded(whole, "the TOML is larger than the limit of 256 KiB", "shorten it")
	case strings.Count(s, "[")+strings.Count(s, "{") > maxBrackets:
		return finding.Exceeded(whole, fmt.Sprintf("the TOML has more than the limit of %d brackets and braces", maxBrackets), "shorten it")
	case !utf8.ValidString(s):
		return finding.Fault(whole, "the file is not UTF-8"+noSettings, "save it as UTF-8")
	}
	return nil
}

// parsed is a file that is TOML.
type parsed struct {
	file   text.Text
	source *source
	root   *value
}

// Content makes it a [launcher.Parse].
func (p parsed) Content() text.Text { return p.file }

func (p parsed) settings(templated bool, overruled *kubelet.Overruled) *Settings {
	s := &Settings{file: p.file, root: p.root, templated: templated, overruled: overruled}
	var faults finding.List
	s.readTables(&faults)
	s.Faults = faults.All()
	for _, hole := range p.source.holes() {
		s.Holes = append(s.Holes, s.slice(hole))
	}
	return s
}

func (s *Settings) slice(at span) text.Text { return s.file.Slice(at.start, at.end) }

func (s *Settings) refuse(faults *finding.List, v *value, message, fix string) {
	faults.Add(finding.Fault(s.slice(v.name).Place(), message+noSettings, fix))
}

func (s *Settings) readTables(faults *finding.List) {
	settings, kubernetes := s.root.get("settings"), s.root.get("settings", "kubernetes")
	if settings == nil && len(s.root.members) > 0 {
		s.refuse(faults, s.root.members[0], "there is no table named settings", "write [settings.kubernetes], and so on")
	}
	for _, v := range []*value{settings, kubernetes, kubernetes.get(labelsTable), kubernetes.get(taintsTable)} {
		if v != nil && s.certain(v.text) != v.text {
			faults.Add(finding.Finding{
				Code: finding.Unresolved, Severity: finding.Note, Place: s.slice(v.name).Place(),
				Cause: "the whole of " + v.key + " is a placeholder", Remedy: "fill it in first",
			})
		} else if v != nil && !v.isTable() {
			s.refuse(faults, v, v.key+" is not a table", `write it as a [header] with a "key" = value on each line below`)
		}
	}
	for _, v := range settings.without() {
		if isStray(v) {
			s.Used = append(s.Used, s.slice(v.name))
			faults.Add(s.strayFault("", v))
		}
	}
	for _, v := range kubernetes.without() {
		switch isOurs := v.key == labelsTable || v.key == taintsTable; {
		case isOurs && v.isTable():
			for _, entry := range v.members {
				s.readEntry(faults, v.key, entry)
			}
		case isOurs:
		case isStray(v):
			s.stray = append(s.stray, s.strayFault("kubernetes.", v))
		default:
			continue
		}
		s.Used = append(s.Used, s.slice(v.name))
	}
}

// meantForEntries matches the names under which other tools take labels and taints.
var meantForEntries = regexp.MustCompile(`(?i)^((node[-_]?)?(label|taint|annotation)s?|register[-_]?with[-_]?taints|kubelet([-_]?(extra[-_]?)?args?)?|extra[-_]?args)$`)

// isStray reports whether a key seems meant for labels or taints. Bottlerocket refuses every key that it
// does not know, but its settings change with each release, so no other is judged.
func isStray(v *value) bool {
	isMisspelt := strings.HasPrefix(v.key, "node") && syntax.Closest(v.key, []string{"nodelabels", "nodetaints"}) != ""
	return isMisspelt || meantForEntries.MatchString(v.key)
}

func (s *Settings) strayFault(parent string, v *value) finding.Finding {
	const remedy = "write [settings.kubernetes." + labelsTable + "] or [settings.kubernetes." + taintsTable + "]"
	return finding.Fault(s.slice(v.name).Place(), "there is no setting "+parent+v.key+noSettings, remedy)
}

// readEntry notes the label of one key, or its taints.
func (s *Settings) readEntry(faults *finding.List, table string, entry *value) {
	kind, items, example := nodemeta.Label, &s.labels, `"value"`
	if table == taintsTable {
		kind, items, example = nodemeta.Taint, &s.taints, `["value:NoSchedule", ":NoExecute"]`
	}
	refuse := func(message, fix string) {
		s.refuse(faults, entry, fmt.Sprintf("%s: the key %.80q %s", table, entry.key, message), fix)
	}
	isOverruled := func(item text.Text) bool { return s.overruled.Has(kubelet.NewEntry(kind, item, s.templated)) }
	values := entry.strings()
	s.Used = append(s.Used, s.slice(span{entry.start, entry.name.end}))
	// The key alone stands for all of its effects.
	wholeKey := text.Align(entry.key, s.slice(entry.name))
	switch {
	case entry.isTable():
		refuse("is a table", `put the whole key in quotes if it has a "."`)
		return
	case entry.isMisshapen(table) && entry.isFlat() && isOverruled(wholeKey):
		*items, s.misshapen = append(*items, wholeKey), append(s.misshapen, entry)
		return
	case entry.isMisshapen(table):
		refuse("has a value of the wrong form", "write "+example)
		return
	case keyTooLong(table, s.certain(entry.key)) != "" && !isOverruled(wholeKey):
		refuse("is too long: "+keyTooLong(table, entry.key), "shorten it")
	}
	for _, v := range values {
		s.Used = append(s.Used, s.slice(v.at))
		if v.bare {
			s.bare = append(s.bare, s.slice(v.at))
		}
		var built text.Builder
		built.Write(wholeKey)
		built.WriteAt(s.slice(v.at), "=")
		built.Write(text.Align(v.text, s.slice(v.at)))
		item, open := built.Text(), s.certain(v.text) != v.text
		lacksEffect := table == taintsTable && !open && !strings.Contains(v.text, ":")
		// In a flag, these would make other entries of it.
		breaksList := strings.ContainsAny(s.certain(entry.key)+s.certain(v.text), ",= \t\r\n\"'")
		switch {
		case !lacksEffect && !breaksList, isOverruled(item):
			*items = append(*items, item)
		case lacksEffect:
			refuse("has a value of the wrong form", "write "+example)
		default:
			refuse("or its value has a comma, an equals sign, a quote or white space", "leave that out, and give each entry a key of its own")
		}
	}
}

// isMisshapen reports whether the value is neither a string nor, for taints, a list of some.
func (v *value) isMisshapen(table string) bool {
	isNoString := func(v *value) bool { return v.form != stringValue && !v.bare }
	if table == labelsTable {
		return isNoString(v)
	}
	return len(v.strings()) == 0 || slices.ContainsFunc(v.strings(), isNoString)
}

// isFlat reports whether the value is a single one, or a list of those.
func (v *value) isFlat() bool {
	return !slices.ContainsFunc(v.strings(), func(v *value) bool { return v.form != stringValue && v.form != otherValue })
}

// certain returns a text without its placeholders.
func (s *Settings) certain(written string) string {
	if !s.templated {
		return written
	}
	var out strings.Builder
	done := 0
	for p := range placeholder.All(written) {
		out.WriteString(written[done:p.Start])
		done = p.End
	}
	return out.String() + written[done:]
}

// keyTooLong says why the table has no room for a key, or returns "".
func keyTooLong(table, key string) string {
	length := len("settings.kubernetes.") + len(table) + len(".") + len(key)
	if strings.Contains(key, ".") {
		length += len(`""`)
	}
	if length > maxSettingKey {
		return fmt.Sprintf("as a Bottlerocket setting its key has %d bytes, and the most is %d", length, maxSettingKey)
	}
	return ""
}

// Kubernetes returns the key that starts the settings of Kubernetes, if there are any.
func (s *Settings) Kubernetes() (key text.Text, found bool) {
	v := s.root.get("settings", "kubernetes")
	if v == nil {
		return text.Text{}, false
	}
	return s.slice(v.name), true
}

// Invocation returns the flags that the settings give a kubelet. It has
// --cloud-provider only if they state one, since the default depends on the variant.
func (s *Settings) Invocation() kubelet.Invocation {
	in := kubelet.Invocation{Templated: s.templated}
	kubernetes := s.root.get("settings", "kubernetes")
	if v := kubernetes.get("cloud-provider"); v != nil {
		in.Args = append(in.Args, syntax.Flag(v.key, text.At(s.slice(v.name).Place(), v.text)))
	}
	if v := kubernetes.get("standalone-mode"); v != nil && v.text == "true" {
		in.Args = append(in.Args, text.At(s.slice(v.name).Place(), "--register-node=false"))
	}
	if len(s.labels) > 0 {
		in.Args = append(in.Args, syntax.Flag(syntax.LabelsFlag, text.Join(s.labels, ",")))
	}
	if len(s.taints) > 0 {
		in.Args = append(in.Args, syntax.Flag(syntax.TaintsFlag, text.Join(s.taints, ",")))
	}
	return in
}
