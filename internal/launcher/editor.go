package launcher

import (
	"fmt"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// An Editor is a launcher whose files can be edited. It only reads and writes. [Edit]
// does the planning, and holds what was written to the plan.
type Editor interface {
	// Name names the launcher, as in "kubeadm".
	Name() string
	// Takes lists the settings of a [Request] that mean something to the launcher.
	Takes() []Setting
	// Read takes a file apart, and says what is wrong with it as it stands. It returns no
	// Reading if an edit cannot mend that.
	Read(File, Request) (Reading, []finding.Finding)
}

// A Detector is an editor that can tell its own files.
type Detector interface {
	Editor
	Detect(File) Likelihood
}

// Likelihood says how sure an editor is that a file is its own.
type Likelihood int

// The likelihoods. A file that only mentions a launcher may be another's that holds a script.
const (
	Unlikely Likelihood = iota
	Mentioned
	Recognized
)

// If returns l if the condition holds, and else [Unlikely].
func (l Likelihood) If(condition bool) Likelihood {
	if condition {
		return l
	}
	return Unlikely
}

// Detect returns the first of the editors that are surest of a file, or nil.
func Detect(editors []Detector, file File) Detector {
	var best Detector
	surest := Unlikely
	for _, editor := range editors {
		file.Budget = new(userdata.Budget) // The edit itself must find its budget unspent.
		if likelihood := editor.Detect(file); likelihood > surest {
			best, surest = editor, likelihood
		}
		if surest == Recognized {
			break
		}
	}
	return best
}

// A Reading is a file that its launcher has taken apart.
type Reading interface {
	// Configs returns each Node that the file describes. There is at least one.
	Configs() []Config
	// Write returns the file with a plan in it for each of Configs. The file counts only
	// if no finding is an error.
	Write(plans []*kubelet.Plan) (File, []finding.Finding)
}

// File is the content of a launcher's file, out of its envelopes and in UTF-8.
type File struct {
	Text text.Text
	// Encoding is how it is saved.
	Encoding text.Encoding
	// Budget counts all that is unpacked from the file.
	Budget *userdata.Budget
	// Parsed is set if the writer that made Text has parsed it already.
	Parsed Parse
}

// A Parse is a text as the parser of its syntax gives it. That of YAML is a [*document.File].
type Parse interface{ Content() text.Text }

// Document returns the file as YAML. Its error is a [finding.Finding].
func (f File) Document(dialect document.Dialect) (*document.File, error) {
	if doc, isParsed := f.Parsed.(*document.File); isParsed {
		return doc, nil
	}
	return document.Read(f.Text, dialect)
}

// Config is what a file says about one Node.
type Config struct {
	// Place is where the description of the Node starts.
	Place text.Place
	// Invocation is all that the launcher does for the kubelet. Its first Implied
	// arguments are the launcher's own, and in no file.
	Invocation kubelet.Invocation
	Implied    int
	Rules      kubelet.Rules

	// Ungated says that the Node must not get the gate.
	Ungated bool
	// Transient has the taints that the launcher takes off the Node again.
	Transient []nodemeta.Key
	// InField reports whether an entry is written in a field of the launcher's own, and
	// not as a flag or a config field of the kubelet. It may be nil.
	InField func(nodemeta.Key) bool
}

// Request is what an edit is asked to do.
type Request struct {
	kubelet.Options
	Wanted nodemeta.Wanted
	Minor  version.Minor
	// Merged is what the driver makes of Wanted. An editor gets it, and a Minor that is not zero.
	Merged *nodemeta.Merged

	// Before and After are the files that the launcher reads before and after the
	// edited one. They are never changed.
	Before, After []text.Text
	// DropIn says that the file adds to earlier ones, which Before need not show.
	DropIn bool
	// kubeadm.Options explains these.
	ControlPlane, ClusterAPI, UngatedInit bool
}

// Numbered returns files that have no names, as in "config 1" and "config 2".
func Numbered(name string, files [][]byte) []text.Text {
	texts := make([]text.Text, len(files))
	for i, data := range files {
		texts[i] = text.File(fmt.Sprint(name, " ", i+1), string(data))
	}
	return texts
}

// Target returns the kubelet that the request describes.
func (r Request) Target() kubelet.Target { return r.Options.Target(r.Minor) }

// Overruled returns the entries of the file that are not to be validated.
func (r Request) Overruled() *kubelet.Overruled { return r.Options.Overruled(r.Merged) }

// Setting is a part of a [Request] that only some launchers have a use for. Its text
// completes "this launcher has no use for".
type Setting string

// The settings.
const (
	Before       Setting = "files that are read before the edited one"
	After        Setting = "files that are read after the edited one"
	DropIn       Setting = "an edit as a drop-in"
	ControlPlane Setting = "the role of a control plane"
	ClusterAPI   Setting = "the limits of Cluster API"
	UngatedInit  Setting = "a first node without the gate"
)

// settings returns those that the request gives.
func (r Request) settings() []Setting {
	var given []Setting
	add := func(s Setting, isGiven bool) {
		if isGiven {
			given = append(given, s)
		}
	}
	add(Before, len(r.Before) > 0)
	add(After, len(r.After) > 0)
	add(DropIn, r.DropIn)
	add(ControlPlane, r.ControlPlane)
	add(ClusterAPI, r.ClusterAPI)
	add(UngatedInit, r.UngatedInit)
	return given
}

// WriteDocument returns the file that an editor of YAML has made, or else the fault.
func WriteDocument(editor *document.Editor) (File, []finding.Finding) {
	doc, err := editor.Write()
	if err != nil {
		return File{}, edge.Findings(err)
	}
	return File{Text: doc.Content(), Parsed: doc}, nil
}
