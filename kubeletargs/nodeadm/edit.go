package nodeadm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/launcher/eks"
	"github.com/nodemark/nodemark/internal/launcher/nodeadm"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// IgnoredPart warns of a field or a MIME part that seems meant for the Node, and that
// nodeadm passes over. What it lists is not registered, before the edit or after.
const IgnoredPart = nodemeta.WarningCode(finding.IgnoredPart)

// Options adjusts [EditWith] and [Append].
type Options struct {
	kubeletargs.Options
	// Name is what errors and warnings call the user data, by default "user data".
	Name string
	// Before and After hold the user data that nodeadm merges before and after the
	// one that is edited, such as Karpenter's NodeConfig or the files of
	// /etc/eks/nodeadm.d. They are read, and never changed.
	Before, After [][]byte

	_ struct{} // Name the fields, so that more can be added.
}

// Edit returns the user data with the labels and taints of m, in the encodings that
// it came in. Empty user data gives a new NodeConfig, and a MIME message without one
// gains a part. What the user data had is the lowest source, as for
// [kubeletargs.Render].
//
// Everything ends up in the last NodeConfig, with the labels in one flag. Taints go
// into spec.kubelet.config, unless they are in a flag already or the minor ignores
// them there. Other flags, fields, comments and MIME parts stay as they are.
//
// If the machine gets more NodeConfigs than these, use [EditWith].
func Edit(userData []byte, m *nodemeta.Merged, v version.Minor, o kubeletargs.Options) ([]byte, *kubeletargs.Result, error) {
	return EditWith(userData, m, v, Options{Options: o})
}

// EditWith is [Edit] for user data that nodeadm merges with other NodeConfigs. Their
// labels and taints are part of the lowest source, and of the Result.
//
// A kubelet takes only one list of taints, so the edited user data lists them all,
// where no other NodeConfig replaces them: in a flag if one of those has a flag, or
// comes later and has a list in its config. It is an error if the Node cannot get
// what is wanted without a change to one of the others.
func EditWith(userData []byte, m *nodemeta.Merged, v version.Minor, o Options) ([]byte, *kubeletargs.Result, error) {
	e := newEdit(o)
	out, result, err := e.apply(text.File(cmp.Or(o.Name, "user data"), string(userData)), m, v)
	if err != nil {
		return nil, nil, err
	}
	return []byte(out), result, nil
}

// Append is for a caller that generates a NodeConfig of its own. It puts the labels
// and taints into that one, which may be empty, and returns a MIME message that has
// the user's parts byte for byte and then that NodeConfig. User data that is a
// single NodeConfig, script or cloud-config becomes the first part.
func Append(userData, nodeConfig []byte, m *nodemeta.Merged, v version.Minor, o Options) ([]byte, *kubeletargs.Result, error) {
	e, name := newEdit(o), cmp.Or(o.Name, "user data")
	e.reader.Resealed = true
	user := e.reader.ReadAny(text.File(name, string(userData)))
	e.before, e.parts = append(e.before, user.Configs...), user.Others
	own, result, err := e.apply(text.File("generated NodeConfig", string(nodeConfig)), m, v)
	if err != nil {
		return nil, nil, err
	}
	out := user.Append(own)
	check := nodeadm.Reader{Templated: o.Templated}
	if n := len(check.Read(text.File(name, out)).Configs); check.Findings.Failed() || n != len(user.Configs)+1 {
		return nil, nil, edge.Err(finding.Fault(text.Place{File: "generated NodeConfig"}, "it cannot be a part of the MIME message", "pass one NodeConfig in YAML or JSON, with no line that is the message's boundary"))
	}
	return []byte(out), result, nil
}

// edit is the state of one edit.
type edit struct {
	options       kubeletargs.Options
	reader        nodeadm.Reader
	before, after []*nodeadm.Config
	// parts has the parts of the user's MIME message that are for cloud-init.
	parts []userdata.Part
}

func newEdit(o Options) *edit {
	e := &edit{options: o.Options, reader: nodeadm.Reader{Templated: o.Templated}}
	e.before, e.after = readAll(e.reader.ReadAny, "Before", o.Before), readAll(e.reader.ReadAny, "After", o.After)
	return e
}

// among returns the NodeConfigs that nodeadm would merge.
func (e *edit) among(own []*nodeadm.Config) []*nodeadm.Config {
	return slices.Concat(e.before, own, e.after)
}

func (e *edit) merge(configs []*nodeadm.Config) nodeadm.Launch {
	return nodeadm.Merge(configs, e.options.Templated)
}

func (e *edit) apply(file text.Text, m *nodemeta.Merged, v version.Minor) (string, *kubeletargs.Result, error) {
	name := file.Place().File
	if file.TrimSpace().Len() == 0 {
		file = text.File(name, nodeadm.Header)
	}
	u := e.reader.Read(file)
	e.parts = append(e.parts, u.Others...)
	if len(u.Configs) == 0 && !e.reader.Findings.Failed() {
		// The new part comes last, so every line that a finding can be about stays where it is.
		fresh := nodeadm.Reader{Templated: e.options.Templated}
		u = fresh.Read(text.File(name, u.Append(nodeadm.Header)))
		e.reader.Findings.Add(fresh.Findings.All()...)
	}
	base := e.merge(e.among(u.Configs))
	if err := refusals(&e.reader, base); err != nil {
		return "", nil, err
	}
	options := launcher.Options(e.options, v)
	reading := kubelet.Read(base.Invocation)
	plan, faults := reading.Plan(m, options)
	if plan == nil {
		return "", nil, edge.Err(faults...)
	}
	w, faults := e.route(u.Configs, reading, plan, m, options.Target)
	if len(faults) > 0 {
		return "", nil, edge.Err(faults...)
	}
	args := w.arrange(reading, plan, v)
	texts, faults := w.write(u.Configs)
	if len(faults) > 0 {
		return "", nil, edge.Err(faults...)
	}
	out := u.Replace(texts)

	again := nodeadm.Reader{Templated: e.options.Templated}
	configs := e.among(again.Read(text.File(name, out)).Configs)
	launch := e.merge(configs)
	if err := cmp.Or(refusals(&again, launch), edge.Err(verify(name, base, launch, plan, options.Target)...)); err != nil {
		return "", nil, err
	}
	in, err := invocation(configs, launch)
	if err != nil {
		return "", nil, err
	}
	in.Args = args
	result := launcher.Result(in, plan)
	result.Warnings = append(result.Warnings, edge.Warnings(e.warnings()...)...)
	return out, result, nil
}

// verify returns a fault for each way in which the edited launch is not the plan.
func verify(name string, base, edited nodeadm.Launch, plan *kubelet.Plan, t kubelet.Target) []finding.Finding {
	if !slices.Equal(eks.Others(base.Words), eks.Others(edited.Words)) {
		return []finding.Finding{tangled(base)}
	}
	if n := edited.Line.Len(); n > eks.MaxLine && base.Line.Len() <= eks.MaxLine {
		return []finding.Finding{finding.Fault(text.Place{File: name}, "nodeadm passes all flags in one variable: "+kubelet.WordTooLong(n), "")}
	}
	node := kubelet.Read(edited.Invocation).Outcome(t)
	var faults finding.List
	faults.Add(node.Faults...)
	planned, has := items(plan.Taints), items(slices.Concat(node.Labels, node.Taints))
	for _, label := range labels(plan, edited.Templated) {
		planned[label.Item()] = true
	}
	for _, entry := range slices.Concat(node.Labels, node.Taints) {
		switch {
		case planned[entry.Item()] || len(node.Faults) > 0:
		case entry.Place.File == name:
			return []finding.Finding{tangled(base)}
		default:
			faults.Add(finding.Fault(entry.Place, fmt.Sprintf("%s is removed or overridden by a source, but this NodeConfig is not edited and has the last word", entry), "change it here"))
		}
	}
	for _, taint := range plan.Taints {
		if !has[taint.Item()] && len(node.Faults) == 0 {
			faults.Add(finding.Fault(taint.Place, fmt.Sprintf("%s cannot reach the Node, since a later NodeConfig has --%s, which replaces every list before it", taint, syntax.TaintsFlag), "add it to that flag, or move the taints of that NodeConfig into its spec.kubelet.config"))
		}
	}
	return faults.All()
}

func tangled(base nodeadm.Launch) finding.Finding {
	at := max(0, strings.IndexAny(base.Line.String(), `\"'`))
	return finding.Fault(base.Line.From(at).Place(), "spec.kubelet.flags: the label and taint flags cannot be told from the others", "give each flag an item of its own, with no backslashes or quotes across items")
}

// warnings reports what nodeadm ignores, and scripts that may get round the edit.
func (e *edit) warnings() (warnings []finding.Finding) {
	for _, i := range e.reader.Ignored {
		warnings = append(warnings, finding.Warn(finding.IgnoredPart, i.Place, i.Cause, i.Remedy))
	}
	for _, p := range e.parts {
		if i := strings.Index(p.Body.String(), "/etc/eks/nodeadm.d"); i >= 0 && len(e.after) == 0 {
			warnings = append(warnings, finding.Warn(finding.UnseenConfig, p.Body.From(i).Place(), "a NodeConfig in /etc/eks/nodeadm.d is merged last, and its taints and ours would hide each other", "pass its content in Options.After"))
		}
		if i := strings.Index(p.Body.String(), "/etc/eks/bootstrap.sh"); i >= 0 {
			warnings = append(warnings, finding.Warn(finding.IgnoredPart, p.Body.From(i).Place(), "a machine that runs bootstrap.sh has no nodeadm, and ignores every NodeConfig", "give the script the result of eks.ExtraArgs"))
		}
	}
	return warnings
}
