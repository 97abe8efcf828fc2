// Package literal checks the labels and taints that stand in a file and that no Node is made from, as
// in Ansible's variables or Helm's values. Nothing says what becomes of them, so only their syntax is
// judged, and a fault is a warning.
package literal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// Traits returns the words of which a file with a literal entry has one.
func Traits() machine.Traits {
	return machine.Traits{Terms: mention.Terms(mention.Possible,
		"taints", "Taints", "TAINTS", "_taint", " taint", "-taint",
		"node_label", "nodeLabel", "NodeLabel", "node-label", "label node",
		":NoSchedule", ":NoExecute",
	)}
}

// A review is the state of one file's check.
type review struct {
	r        *machine.Reading
	hasNodes bool
	findings []finding.Finding
	// judged has the lines that have an error or a warning, and noted those that are said to be unread.
	judged, noted map[text.Place]bool
	// covered has the bytes that have been judged as a part of a key's value or of an item.
	covered text.Set
	// inspected counts the flags and commands that have been looked at.
	inspected int
}

// Review returns a warning for each bad literal entry of a file, and a note for each place that
// has entries and no mention. It disregards the mentions in schemas and descriptions.
func Review(r *machine.Reading, file text.Text, report *machine.Report) []finding.Finding {
	if strings.Contains(file.String(), "\x00") {
		return nil // It is no text.
	}
	v := &review{r: r, hasNodes: len(report.Nodes) > 0, judged: map[text.Place]bool{}, noted: map[text.Place]bool{}}
	for _, n := range report.Nodes {
		v.recordReported(n.Findings)
	}
	v.recordReported(report.Findings)
	v.readKeys(file)
	v.readFlags(file)
	v.readCommands(file)
	v.readInlineJSON(file)
	v.readEffects(file)
	if v.isFull() || v.inspected > maxInspected {
		cause := fmt.Sprintf("not all of this file is checked, because it has more than %d findings, or %d flags and commands", finding.MaxFaults, maxInspected)
		return append(v.findings, finding.Finding{Code: finding.Unread, Severity: finding.Note, Place: file.Place(), Cause: cause, Remedy: "split it"})
	}
	return v.findings
}

// recordReported keeps the review from repeating what the findings say of their lines.
func (v *review) recordReported(findings []finding.Finding) {
	for _, f := range findings {
		v.judged[f.Place] = v.judged[f.Place] || f.Severity != finding.Note
		v.noted[f.Place] = true
	}
}

// isFull reports whether the file has so many findings that more would not help.
func (v *review) isFull() bool { return len(v.findings) >= finding.MaxFaults }

// note says that the entries at a word are not read, unless a mention says so.
func (v *review) note(word text.Text) {
	if v.noted[word.Place()] || v.covered.Overlaps(word) || v.r.Mentions.In(word) || v.isFull() {
		return
	}
	v.noted[word.Place()] = true
	const reason = "no launcher or pool that nodemark knows is seen to use it; only the syntax of its entries is checked"
	v.findings = append(v.findings, mention.UnreadNote(word.Place(), fmt.Sprintf("%.60q", word), reason))
}

func (v *review) warn(at text.Place, cause, remedy string) {
	if !v.judged[at] && !v.isFull() {
		v.findings = append(v.findings, finding.Warn(finding.Invalid, at, cause, remedy))
	}
}

// isPlain reports whether a text is certain to be meant as it stands, and is no expression of some tool.
func isPlain(t text.Text) bool {
	return !placeholder.In(t.String()) && !strings.ContainsAny(t.String(), "$%{}()[]<>|*\\'\"`+#@&;\n") && !strings.Contains(t.String(), "...")
}

// orValid returns a part of an entry, or a valid one in the place of a part that is not plain.
func orValid(t text.Text, valid string) string {
	if isPlain(t) {
		return t.String()
	}
	return valid
}

// checkLabel judges a label. ByKubelet says that it is given to a kubelet.
func (v *review) checkLabel(name, value text.Text, byKubelet bool) {
	key := orValid(name, "key")
	for _, err := range nodemeta.Validate(nodemeta.Spec{Labels: map[string]string{key: orValid(value, "")}}, nil) {
		v.warnOf(name.Place(), err)
	}
	if byKubelet && keys.RestrictedLabel(key) && !v.r.AllowsLabel(key) {
		v.warn(name.Place(), "a kubelet may not set the label "+key+", and will not start with it", "leave it out, and apply it through the API server")
	}
}

// checkTaint judges a taint. An empty part is one that something else may give.
func (v *review) checkTaint(name, value, effect text.Text) {
	taint := corev1.Taint{Key: cmp.Or(orValid(name, ""), "key"), Value: orValid(value, ""), Effect: corev1.TaintEffect(orValid(effect, ""))}
	if isExemptEffect(string(taint.Effect)) {
		taint.Effect = corev1.TaintEffectNoSchedule
	}
	// Startup taints may be any taints.
	for _, err := range nodemeta.Validate(nodemeta.Spec{StartupTaints: []corev1.Taint{taint}}, nil) {
		part := strings.TrimPrefix(err.Field, "startupTaints[0]")
		err.Field = "taint" + part
		v.warnOf(map[string]text.Text{".key": name, ".value": value, ".effect": effect}[part].Place(), err)
	}
}

// isExemptEffect reports whether an effect gets no warning though Kubernetes would refuse it: it is missing,
// stands for any effect in a help text, is a cloud's spelling of one, or is kubectl's way to remove a taint.
func isExemptEffect(effect string) bool {
	return slices.Contains([]string{
		"", "effect", "Effect", "EFFECT", "NO_SCHEDULE", "PREFER_NO_SCHEDULE", "NO_EXECUTE", "no-schedule", "prefer-no-schedule", "no-execute",
		"NoSchedule-", "PreferNoSchedule-", "NoExecute-",
	}, effect)
}

func (v *review) warnOf(at text.Place, err *field.Error) {
	// Validate forbids the keys of nodesync, but a Node may have them.
	if err.Type != field.ErrorTypeForbidden {
		cause, remedy := finding.FieldFault(at, err).Explain()
		v.warn(at, cause, remedy)
	}
}

// checkItem judges an item that is written as in a flag, and reports whether it is one.
func (v *review) checkItem(kind nodemeta.Kind, item text.Text, byKubelet bool) bool {
	masked := placeholder.Mask(item.String())
	colon := strings.LastIndexByte(masked, ':')
	if strings.ContainsAny(masked, " \t") || strings.Contains(masked, "://") || kind == nodemeta.Taint && colon < 0 {
		return false
	}
	pair, effect := item, text.Text{}
	if kind == nodemeta.Taint {
		pair, effect, masked = item.Slice(0, colon), item.From(colon+1), masked[:colon]
		v.covered.Add(effect)
	}
	name, value := pair, text.Text{}
	equals := strings.IndexByte(masked, '=')
	if equals >= 0 {
		name, value = pair.Slice(0, equals), pair.From(equals+1)
	}
	switch {
	case kind == nodemeta.Taint:
		v.checkTaint(name, value, effect)
	case equals > 0:
		v.checkLabel(name, value, byKubelet)
	default:
		return false
	}
	return true
}
