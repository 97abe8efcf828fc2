package eks

import (
	"strings"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
)

// ArgumentEditor edits the one argument that gives a script the kubelet's flags, as the
// script receives it.
type ArgumentEditor struct {
	Launcher
	// Windows says that the script is Start-EKSBootstrap.ps1, and not bootstrap.sh.
	Windows bool
}

// Takes lists no setting.
func (ArgumentEditor) Takes() []launcher.Setting { return nil }

// argument is the value of that argument, while it is being edited.
type argument struct {
	value   text.Text
	node    launcher.Config
	windows bool
}

// Read cuts the argument into words, as its script does.
func (e ArgumentEditor) Read(file launcher.File, request launcher.Request) (launcher.Reading, []finding.Finding) {
	if faults := CheckWords(file.Text); len(faults) > 0 {
		return nil, faults
	}
	split := splitBootstrap
	if e.Windows {
		split, request.Windows = splitWindows, true
	}
	words, faults := split(file.Text, request.Templated)
	if len(faults) > 0 {
		return nil, faults
	}
	node := launcher.Config{Place: file.Text.Place(), Invocation: Invocation(words, request.Templated), Implied: 1}
	if !e.Windows && !passesExternalCloud.Has(request.Minor) {
		node.Invocation.Args, node.Implied = words, 0
	}
	node.Rules.Target = request.Target()
	// Both scripts give the kubelet a config, which changes how it parses its flags.
	if _, own := kubelet.ScanFlags(words, request.Templated).Last(kubelet.ConfigFlag); !own {
		node.Invocation.Layers = []*kubelet.Layer{kubelet.Embedded()}
	}
	return &argument{value: file.Text, node: node, windows: e.Windows}, nil
}

func (a *argument) Configs() []launcher.Config { return []launcher.Config{a.node} }

func (a *argument) Write(plans []*kubelet.Plan) (launcher.File, []finding.Finding) {
	plan := plans[0]
	rewriter := Rewriter{Minor: a.node.Rules.Minor, Templated: a.node.Invocation.Templated, Windows: a.windows}
	if plan.LabelList != "" {
		rewriter.Labels = []string{"--" + syntax.LabelsFlag + "=" + plan.LabelList}
	}
	// An explicit empty list stays, since it may clear the config of the machine's image.
	if len(plan.Taints) > 0 || plan.BaseRoute.Empty {
		rewriter.Taints = []string{"--" + syntax.TaintsFlag + "=" + kubelet.TaintList(plan.Taints)}
	}
	pieces, tail := rewriter.Rewrite([]string{a.value.String()})
	value := strings.TrimSpace(strings.TrimSpace(pieces[0]) + " " + strings.Join(tail, " "))
	if len(value) > MaxLine {
		return launcher.File{}, []finding.Finding{kubelet.TooLong(a.node.Place, len(value))}
	}
	return launcher.File{Text: text.At(a.node.Place, value)}, nil
}
