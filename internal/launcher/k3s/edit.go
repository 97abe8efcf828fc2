package k3s

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// Detect recognizes a file that has one of the three lists, or another key by which
// a config is known.
func (Launcher) Detect(file launcher.File) launcher.Likelihood {
	doc, err := file.Document(document.Templated)
	return launcher.Recognized.If(err == nil && (HasList(doc) || hasKey(doc, serverKeys...) || hasKey(doc, sharedKeys...)))
}

// Takes lists the settings of k3s.
func (Launcher) Takes() []launcher.Setting {
	return []launcher.Setting{launcher.Before, launcher.DropIn}
}

// reading is a config whose last file is being edited.
type reading struct {
	config  *Config
	request launcher.Request
	launch  *Launch
	node    launcher.Config
	// appends says that a new key is one that adds to the earlier lists.
	appends bool
}

// Read reads the file after those of the request's Before.
func (Launcher) Read(file launcher.File, request launcher.Request) (launcher.Reading, []finding.Finding) {
	c := &Config{Templated: request.Templated}
	var faults []finding.Finding
	for _, earlier := range request.Before {
		faults = append(faults, edge.Findings(c.AddFile(earlier))...)
	}
	doc, err := file.Document(c.dialect())
	if err == nil {
		err = c.AddDocument(doc)
	}
	faults = append(faults, edge.Findings(err)...)
	if len(faults) > 0 {
		return nil, faults
	}
	launch := c.Launch(request.Minor)
	// An edit mends the malformed items of its own file, so those do not stop it.
	if faults := slices.DeleteFunc(slices.Clone(launch.Findings), func(f finding.Finding) bool { return f.Code != finding.Invalid }); len(faults) > 0 {
		return nil, faults
	}

	r := &reading{config: c, request: request, launch: launch}
	inDropIns := strings.HasSuffix(path.Dir(filepath.ToSlash(request.Name)), ".yaml.d")
	r.appends = request.DropIn || len(request.Before) > 0 || inDropIns
	r.node = launcher.Config{
		Place: doc.Whole(), Invocation: launch.Invocation, Rules: kubelet.Rules{Target: request.Target()},
		InField: func(nodemeta.Key) bool { return true },
	}
	r.node.Invocation.Args = openWordsLast(launch.Invocation.Args, c.Templated)
	r.assumeCloudProvider()
	return r, launch.Findings
}

// openWordsLast puts each placeholder that may stand for a whole kubelet-arg after the
// other arguments, since k3s lets such an item replace its own flags.
func openWordsLast(args []text.Text, templated bool) []text.Text {
	if !templated {
		return args
	}
	var known, open []text.Text
	for i, role := range kubelet.Roles(args, true) {
		if role == kubelet.OpenWord {
			open = append(open, args[i])
		} else {
			known = append(known, args[i])
		}
	}
	return append(known, open...)
}

func (r *reading) Configs() []launcher.Config { return []launcher.Config{r.node} }

func (r *reading) Write(plans []*kubelet.Plan) (launcher.File, []finding.Finding) {
	plan, w := plans[0], newWriter(r.config, r.appends)
	var findings finding.List
	findings.Add(kubelet.CheckWord("--" + syntax.TaintsFlag + "=" + kubelet.TaintList(plan.Taints))...)
	findings.Add(r.checkCloudTaint(plan)...)

	launch := r.launch
	if len(launch.swallowed) > 0 {
		r.config.freeSwallowed(w, launch)
		launch = r.config.Launch(r.request.Minor)
	}
	labels := reconciler{Config: r.config, kind: nodemeta.Label, key: labelKey, launch: launch, writer: w, faults: &findings}
	labels.reconcile(plan.LabelEntries())
	taints := reconciler{Config: r.config, kind: nodemeta.Taint, key: taintKey, launch: launch, writer: w, faults: &findings}
	taints.reconcile(plan.Taints)
	if findings.Failed() {
		return launcher.File{}, findings.All()
	}
	editor, err := w.editor()
	if err != nil {
		return launcher.File{}, edge.Findings(err)
	}
	written, faults := launcher.WriteDocument(editor)
	return written, append(findings.All(), faults...)
}
