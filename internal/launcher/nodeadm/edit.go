package nodeadm

import (
	"slices"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/launcher/eks"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
)

// Detect recognizes a NodeConfig, or a MIME message that is not plainly
// for a machine with one of the older scripts.
func (Launcher) Detect(file launcher.File) launcher.Likelihood {
	if !mimeHeaders.MatchString(file.Text.String()) && !userdata.Parse(file.Text).IsMultipart() {
		return launcher.Recognized.If(IsConfig(file.Text))
	}
	r := Reader{Templated: true}
	u := r.readOpened(file.Text)
	callsScript := findInParts(u.Others, eks.BootstrapPath).Len() > 0 || findInParts(u.Others, eks.WindowsName).Len() > 0
	return launcher.Recognized.If(len(u.Configs) > 0 || !callsScript)
}

// Takes lists nodeadm's settings.
func (Launcher) Takes() []launcher.Setting {
	return []launcher.Setting{launcher.Before, launcher.After}
}

// reading is user data that is being edited, among the other NodeConfigs of its machine.
type reading struct {
	request launcher.Request
	reader  Reader
	name    string
	// own is the edited user data. It has at least one NodeConfig.
	own *UserData
	// user is the data to which own is appended, or nil.
	user          *UserData
	before, after []*Config
	// parts has the parts of the user's MIME message that are for cloud-init.
	parts  []userdata.Part
	launch Launch
}

// Read reads user data. If that is empty, or a message without a NodeConfig, it gains one.
func (Launcher) Read(file launcher.File, request launcher.Request) (launcher.Reading, []finding.Finding) {
	return newReading(file, request).read(file)
}

func newReading(file launcher.File, request launcher.Request) *reading {
	r := &reading{request: request, name: file.Text.Place().File, reader: Reader{Templated: request.Templated, budget: *file.Budget}}
	for _, other := range request.Before {
		r.before = append(r.before, r.reader.ReadAny(other).Configs...)
	}
	for _, other := range request.After {
		r.after = append(r.after, r.reader.ReadAny(other).Configs...)
	}
	return r
}

func (r *reading) read(file launcher.File) (launcher.Reading, []finding.Finding) {
	switch {
	case file.Text.TrimSpace().Len() == 0:
		r.own = r.reader.readOpened(text.File(r.name, Header))
	case file.Parsed != nil:
		r.own = &UserData{}
		r.reader.Parse = func(text.Text) (*document.File, error) { return file.Document(document.Kubernetes) }
		r.reader.appendConfig(r.own, userdata.Part{}, userdata.Blob{Content: file.Text})
	default:
		r.own = r.reader.readOpened(file.Text)
	}
	if r.own.message != nil && file.Encoding != text.UTF8 {
		return nil, []finding.Finding{finding.Misencoded(text.Place{File: r.name}, mimeReader)}
	}
	r.parts = append(r.parts, r.own.Others...)
	if len(r.own.Configs) == 0 && !r.reader.Findings.Failed() {
		r.addEmptyConfig()
	}
	r.launch = r.merge(r.withOthers(r.own.Configs))
	if faults := r.reader.Refusals(r.launch); len(faults) > 0 {
		return nil, faults
	}
	return r, nil
}

// addEmptyConfig gives a message its first NodeConfig. The new part comes last, so every line
// that a finding can be about stays where it is.
func (r *reading) addEmptyConfig() {
	if call := findInParts(r.own.Others, eks.BootstrapPath); call.Len() > 0 {
		r.reader.Findings.Add(finding.Refuse(call.Place(), "a machine that runs bootstrap.sh has no nodeadm, so nothing would read a new NodeConfig",
			"give the labels and taints to that script, or add an empty NodeConfig if the machine does have nodeadm"))
		return
	}
	fresh := Reader{Templated: r.request.Templated}
	r.own = fresh.readOpened(text.File(r.name, r.own.Append(Header)))
	r.reader.Findings.Add(fresh.Findings.All()...)
}

// withOthers returns all NodeConfigs that nodeadm would merge, given the edited ones.
func (r *reading) withOthers(own []*Config) []*Config { return slices.Concat(r.before, own, r.after) }

func (r *reading) merge(configs []*Config) Launch { return Merge(configs, r.request.Templated) }

func (r *reading) Configs() []launcher.Config {
	last := r.own.Configs[len(r.own.Configs)-1].File
	return []launcher.Config{{
		Place: last.Place(last.Roots[0]), Invocation: r.launch.Invocation, Implied: 1, Rules: kubelet.Rules{Target: r.request.Target()},
	}}
}

func (r *reading) Write(plans []*kubelet.Plan) (launcher.File, []finding.Finding) {
	w, faults := r.route(plans[0])
	if len(faults) > 0 {
		return launcher.File{}, faults
	}
	editors, growth := w.edit(r.own.Configs)
	if length := r.launch.Line.Len() + growth; length > eks.MaxLine && r.launch.Line.Len() <= eks.MaxLine {
		fault := kubelet.TooLong(text.Place{File: r.name}, length)
		fault.Cause = "nodeadm passes all flags in one variable: " + fault.Cause
		return launcher.File{}, []finding.Finding{fault}
	}
	if r.own.message == nil {
		written, faults := launcher.WriteDocument(editors[0])
		return written, append(faults, r.warnings()...)
	}
	texts := make([]string, len(editors))
	for i, editor := range editors {
		data, err := editor.Bytes()
		texts[i] = string(data)
		faults = append(faults, edge.Findings(err)...)
	}
	return launcher.File{Text: text.File(r.name, r.own.replace(texts))}, append(faults, r.warnings()...)
}

// warnings reports what nodeadm ignores, and scripts that may get round the edit.
func (r *reading) warnings() (warnings []finding.Finding) {
	for _, i := range r.reader.Ignored {
		warnings = append(warnings, finding.Warn(finding.IgnoredPart, i.Place, i.Cause, i.Remedy))
	}
	if at := findInParts(r.parts, dropInDir); at.Len() > 0 && len(r.after) == 0 {
		warnings = append(warnings, finding.Warn(finding.UnseenConfig, at.Place(),
			"a NodeConfig in /etc/eks/nodeadm.d is merged last, and its taints and ours would hide each other", "keep taints out of it, or supply it too"))
	}
	if at := findInParts(r.parts, eks.BootstrapPath); at.Len() > 0 {
		warnings = append(warnings, finding.Warn(finding.IgnoredPart, at.Place(),
			"a machine that runs bootstrap.sh has no nodeadm, and ignores every NodeConfig", "give the labels and taints to that script"))
	}
	return warnings
}

// findInParts returns the first place outside a comment at which one of the parts, once it
// is decoded, has the word. If there is none, the result is empty.
func findInParts(parts []userdata.Part, word string) text.Text {
	for _, p := range parts {
		// These parts have been counted once already, and one that cannot be decoded has no words.
		blob, _ := new(Reader).decodePart(p)
		if found := eks.FindInCode(blob.Content, word); found.Len() > 0 {
			return found
		}
	}
	return text.Text{}
}

// Merged returns the NodeConfigs of an edit of nodeadm's, as they are after it.
func Merged(edited *launcher.Edited) ([]*Config, Launch) {
	r := edited.Reading.(*reading)
	return r.withOthers(r.own.Configs), r.launch
}
