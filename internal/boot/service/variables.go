package service

import (
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/systemd"
	"github.com/nodemark/nodemark/internal/text"
)

// Variables builds the environment of a service.
type Variables struct {
	m   *machine.View
	env *machine.Environment
	// values has those that have been set here, over the environment start.
	values map[string]text.Text
	start  *machine.Environment
}

// NewVariables starts from an environment, which may be nil.
func NewVariables(m *machine.View, env *machine.Environment) *Variables {
	return &Variables{m: m, env: env, start: env, values: map[string]text.Text{}}
}

// Environment returns the variables so far.
func (v *Variables) Environment() *machine.Environment { return v.env }

// value returns what the input last gave a variable, whatever may have changed that since.
func (v *Variables) value(name string) text.Text {
	if value, ok := v.values[name]; ok {
		return value
	}
	setting, _ := v.start.Lookup(name, v.m.Limits)
	known, _ := setting.Constant()
	return known.Value
}

// doubt records that something unseen, at a text, may set any variable again.
func (v *Variables) doubt(at text.Text) {
	v.env = v.env.WithDoubt(&machine.Doubt{When: v.m.Unseen, Token: v.m.NewToken("$_", at)})
}

// set assigns a variable. It warns if the new value drops a label or a taint that the old one had,
// since its author may not have known of that. If clears is set, the old value is dropped on purpose.
func (v *Variables) set(name string, value text.Text, clears bool) {
	if old := v.value(name); v.m.Mentions.HasOpen(old) {
		if clears || hasKeysOf(value.String(), old) {
			v.m.Mentions.MarkUsed(old)
		} else {
			v.m.WarnOfLoss(old, name+" is set again at "+value.Place().String(), "move it into the value that wins")
		}
	}
	v.values[name] = value
	v.env = v.env.With(name, value)
}

// hasKeysOf reports whether value names each label and taint of the arguments in old.
func hasKeysOf(value string, old text.Text) bool {
	has := map[string]bool{}
	for _, word := range strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" \t\n,=:\"'", r) }) {
		has[word] = true
	}
	words := systemd.SplitVariable(old, nil)
	for i, word := range words {
		name, list, hasValue := syntax.CutFlag(word.String())
		if name != syntax.LabelsFlag && name != syntax.TaintsFlag {
			continue
		}
		if !hasValue && i+1 < len(words) {
			list = words[i+1].String()
		}
		for item := range syntax.Items(text.Plain(list), true) {
			if !has[syntax.CutTaint(item.String()).Key] {
				return false
			}
		}
	}
	return true
}

// ReadFile sets the variables of an environment file.
func (v *Variables) ReadFile(f *machine.File) {
	if !v.m.Limits.MayParse(f.Content) {
		return
	}
	if f.UTF16 {
		v.m.Lose(f.Content, "systemd cannot read an environment file that is saved as UTF-16", "save it as UTF-8")
		return
	}
	if f.Partial && !v.m.IsRoot() {
		v.doubt(f.Content)
	}
	for i, a := range systemd.EnvironmentFile(f.Content, nil) {
		switch {
		case i == 0 && f.BOM && strings.HasPrefix(strings.TrimLeft(f.Content.String(), " \t"), a.Name):
			v.m.Lose(a.Value, "systemd takes the byte order mark for a part of the variable's name", "save the file without one")
		case strings.HasPrefix(a.Name, "export "):
			v.m.Lose(a.Value, `systemd ignores a line of an environment file that starts with "export"`, "leave that word out")
		case systemd.IsName(a.Name):
			v.set(a.Name, a.Value, false)
		}
		if rest := a.ContinuedCRLF; rest.Len() > 0 && v.m.Limits.Charge(limit.Unpacked, rest.Len(), rest) {
			v.m.Mentions.SetUnreadReason(rest, "systemd does not continue a line of an environment file that ends in CRLF")
		}
	}
	if hole := placeholderLine(f.Content); hole.Len() > 0 {
		v.doubt(hole)
	} else if f.Content.Len() == 0 && f.Path != "" && v.m.IsChanged(f.Path) {
		v.doubt(f.Content)
	}
}
