// Package eksscript edits the user data that calls bootstrap.sh or the Windows script of
// EKS. It is apart from package eks only because it links the parser of the shell.
package eksscript

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/launcher/eks"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
)

// Launcher is [eks.Launcher] with an editor of whole scripts.
type Launcher struct{ eks.Launcher }

// Takes lists no setting.
func (Launcher) Takes() []launcher.Setting { return nil }

// Detect takes user data that names one of the two scripts outside its comments.
func (Launcher) Detect(file launcher.File) launcher.Likelihood {
	parts, err := partsOf(file)
	namesScript := func(p *part) bool { return p.scriptName().Len() > 0 }
	return launcher.Mentioned.If(err == nil && slices.ContainsFunc(parts, namesScript))
}

// reading is user data that is being edited. Each call of a script is a Node.
type reading struct {
	file    launcher.File
	parts   []*part
	configs []launcher.Config
}

// script is a text that a shell or PowerShell runs.
type script struct {
	text  text.Text
	calls []*call
}

// call is one call of a boot script.
type call struct {
	// start and end are the offsets of what an edit replaces: the kubelet's flags inside
	// their quotes, or nothing at the end of a call that has none.
	start, end int
	// before and after are written round new flags that have no quotes yet.
	before, after string
	// expands says that the shell fills in the variables among the flags.
	expands bool
	windows bool
	flags   launcher.Reading
}

// Read finds every call that the user data makes.
func (Launcher) Read(file launcher.File, request launcher.Request) (launcher.Reading, []finding.Finding) {
	parts, err := partsOf(file)
	if err != nil {
		return nil, edge.Findings(err)
	}
	r := &reading{file: file, parts: parts}
	for _, p := range parts {
		if err := p.findScripts(); err != nil {
			return nil, edge.Findings(err)
		}
		for _, s := range p.scripts {
			if faults := r.readCalls(s.script, request); len(faults) > 0 {
				return nil, faults
			}
		}
	}
	if len(r.configs) == 0 {
		return nil, []finding.Finding{r.noCall()}
	}
	return r, nil
}

func (r *reading) noCall() finding.Finding {
	place := text.Place{File: r.file.Text.Place().File}
	for _, p := range slices.Backward(r.parts) {
		place = cmp.Or(p.scriptName().Place(), place)
	}
	return finding.Refuse(place, "no command that cloud-init or Windows would run calls bootstrap.sh or Start-EKSBootstrap.ps1",
		"pass the user data itself, with the call as a command of its own")
}

func (r *reading) readCalls(s *script, request launcher.Request) []finding.Finding {
	for _, c := range s.calls {
		if !c.windows && r.file.Encoding != text.UTF8 {
			return []finding.Finding{finding.Misencoded(text.Place{File: s.text.Place().File}, "a shell")}
		}
		own := request
		own.Templated = own.Templated || c.expands
		var faults []finding.Finding
		c.flags, faults = eks.ArgumentEditor{Windows: c.windows}.Read(launcher.File{Text: s.text.Slice(c.start, c.end)}, own)
		if c.flags == nil {
			return faults
		}
		config := c.flags.Configs()[0]
		if c.expands && slices.Contains(kubelet.Roles(config.Invocation.Args, true), kubelet.OpenWord) {
			if at := s.otherMention(); at.Len() > 0 {
				const cause = "these labels or taints may reach the kubelet through a variable, where an edit cannot change them"
				return []finding.Finding{finding.Refuse(at.Place(), cause, "write them into the call itself")}
			}
		}
		r.configs = append(r.configs, config)
	}
	return nil
}

// otherMention returns the first use of one of our flags that is in no call and no comment.
func (s *script) otherMention() text.Text {
	var rest text.Builder
	done := 0
	for _, c := range s.calls {
		rest.Write(s.text.Slice(done, c.start))
		done = c.end
	}
	rest.Write(s.text.From(done))
	return eks.FindInCode(rest.Text(), syntax.LabelsFlag, syntax.TaintsFlag)
}

func (r *reading) Configs() []launcher.Config { return r.configs }

func (r *reading) Write(plans []*kubelet.Plan) (launcher.File, []finding.Finding) {
	var out strings.Builder
	message, done := r.file.Text.String(), 0
	for _, p := range r.parts {
		var texts []string
		for _, s := range p.scripts {
			written, faults := s.write(plans[:len(s.calls)])
			if len(faults) > 0 {
				return launcher.File{}, faults
			}
			texts = append(texts, written)
			plans = plans[len(s.calls):]
		}
		body, err := p.body(texts)
		if err != nil {
			return launcher.File{}, edge.Findings(err)
		}
		out.WriteString(message[done:p.Start] + body)
		done = p.Start + p.Body.Len()
	}
	return launcher.File{Text: text.File(r.file.Text.Place().File, out.String()+message[done:])}, nil
}

// write returns the script with a plan in each call. Labels and taints need no escapes.
func (s *script) write(plans []*kubelet.Plan) (string, []finding.Finding) {
	var out strings.Builder
	source, done := s.text.String(), 0
	for i, c := range s.calls {
		flags, faults := c.flags.Write(plans[i : i+1])
		if len(faults) > 0 {
			return "", faults
		}
		if value := flags.Text.String(); value != source[c.start:c.end] {
			out.WriteString(source[done:c.start] + c.before + value + c.after)
			done = c.end
		}
	}
	return out.String() + source[done:], nil
}
