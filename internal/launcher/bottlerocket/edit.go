package bottlerocket

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
	"github.com/nodemark/nodemark/nodemeta"
)

// Detect recognizes a file in which a line starts the table of settings.
func (Launcher) Detect(file launcher.File) launcher.Likelihood {
	// A script may write such a table, or have a variable of that name.
	isScript := strings.HasPrefix(file.Text.String(), "#!") || userdata.Parse(file.Text).IsMultipart()
	if isScript {
		return launcher.Mentioned.If(Is(file.Text.String()))
	}
	return launcher.Recognized.If(Is(file.Text.String()))
}

// Takes lists no setting.
func (Launcher) Takes() []launcher.Setting { return nil }

// Open reads user data that Bottlerocket accepts and whose tables can all be seen, or
// else returns the faults.
func Open(file launcher.File, templated bool, overruled *kubelet.Overruled) (*Settings, []finding.Finding) {
	if file.Encoding != text.UTF8 {
		return nil, []finding.Finding{finding.Misencoded(text.Place{File: file.Text.Place().File}, "Bottlerocket")}
	}
	s, err := Read(file, templated, overruled)
	if err != nil {
		return nil, edge.Findings(err)
	}
	faults := slices.Concat(s.Faults, s.stray)
	for i, f := range faults {
		if f.Severity != finding.Error {
			faults[i] = finding.Refuse(f.Place, f.Cause, f.Remedy)
		}
	}
	if len(s.Holes) > 0 {
		faults = append(faults, finding.Refuse(s.Holes[0].Place(), "this placeholder may stand for more keys or tables, or leave ours out", "fill it in first"))
	}
	if len(s.bare) > 0 {
		faults = append(faults, finding.Refuse(s.bare[0].Place(), "this placeholder has no quotes, and so may stand for a whole list", "fill it in first, or quote it"))
	}
	if len(faults) > 0 {
		return nil, faults
	}
	return s, nil
}

// reading is user data that is being edited.
type reading struct {
	*Settings
	node launcher.Config
}

// Read reads the user data. Unless that states a cloud provider, it is taken to be
// external, as it is on AWS and VMware.
func (Launcher) Read(file launcher.File, request launcher.Request) (launcher.Reading, []finding.Finding) {
	s, faults := Open(file, request.Templated, request.Overruled())
	if s == nil {
		return nil, faults
	}
	in := s.Invocation()
	in.Args = slices.Insert(in.Args, 0, text.Plain(kubelet.ExternalCloud))
	rules := kubelet.Rules{Target: request.Target(), Refuses: func(key string) string { return keyTooLong(labelsTable, s.certain(key)) }}
	node := launcher.Config{
		Place: text.Place{File: file.Text.Place().File}, Invocation: in, Implied: 1, Rules: rules,
		InField: func(nodemeta.Key) bool { return true },
	}
	return &reading{s, node}, nil
}

func (r *reading) Configs() []launcher.Config { return []launcher.Config{r.node} }

func (r *reading) Write(plans []*kubelet.Plan) (launcher.File, []finding.Finding) {
	plan := plans[0]
	if faults := r.checkTaints(plan.Taints); len(faults) > 0 {
		return launcher.File{}, faults
	}
	labels, taints := newTable(labelsTable, plan.LabelEntries()), newTable(taintsTable, plan.Taints)
	// Each step works on the text of the one before, so no two changes can overlap. Only
	// two new tables would go to the same place.
	steps := [][]func(*lines, *value){{labels.add, taints.add}, {labels.prune}, {taints.prune}, {keepSettings}}
	if r.root.get(labels.path()...) == nil || r.root.get(taints.path()...) == nil || len(r.misshapen) > 0 {
		steps = slices.Replace(steps, 0, 1, []func(*lines, *value){r.removeMisshapen}, steps[0][:1], steps[0][1:])
	}
	written, root := launcher.File{Text: r.file}, r.root
	for _, step := range steps {
		l := &lines{text: written.Text.String(), newline: userdata.Newline(r.file.String())}
		for _, change := range step {
			change(l, root)
		}
		if len(l.changes) == 0 {
			continue
		}
		content := text.File(r.node.Place.File, l.result())
		src := newSource(content.String(), r.templated)
		root, _ = parseTOML(src)
		if root == nil || !sameBesideTables(r.root, root, nil) {
			return launcher.File{}, []finding.Finding{finding.Refuse(r.node.Place, "an edit would change more than the labels and taints",
				"give each of their tables a [header] of its own")}
		}
		written = launcher.File{Text: content, Parsed: parsed{content, src, root}}
	}
	return written, nil
}

// removeMisshapen takes out the entries that no other step can read. It must be the first.
func (r *reading) removeMisshapen(l *lines, _ *value) {
	for _, entry := range r.misshapen {
		l.removeEntry(entry)
	}
}

func (r *reading) checkTaints(taints []kubelet.Entry) []finding.Finding {
	var faults []finding.Finding
	for _, e := range taints {
		if cause := keyTooLong(taintsTable, r.certain(e.Key.Name)); cause != "" {
			err := field.Forbidden(field.NewPath("taints").Key(e.Key.Name), finding.Detail(cause, "shorten it"))
			faults = append(faults, finding.FieldFault(e.Place, err))
		}
	}
	return append(faults, kubelet.CheckWord("--"+syntax.TaintsFlag+"="+kubelet.TaintList(taints))...)
}

// keepSettings adds the table of settings if the file has lost it or never had it,
// since Bottlerocket refuses a file without one.
func keepSettings(l *lines, root *value) {
	if root.get("settings") == nil {
		addTable(l, []string{"settings", "kubernetes"}, nil)
	}
}
