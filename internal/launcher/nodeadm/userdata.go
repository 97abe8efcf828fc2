// Package nodeadm reads EKS NodeConfigs as nodeadm does, with the place of each
// flag and taint. Edit and package boot both stand on this reading.
package nodeadm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
)

// MediaType is the Content-Type of the MIME parts that nodeadm reads.
const MediaType = "application/node.eks.aws"

// Reader reads all the user data of one machine, under one set of limits. Its zero
// value reads text without placeholders.
type Reader struct {
	Templated bool
	// Resealed says that the last boundary of a message need not end in "--", since the
	// message is written again on its way to nodeadm. Karpenter does that.
	Resealed bool
	// Parse, if it is not nil, reads YAML in place of [document.Read].
	Parse func(text.Text) (*document.File, error)
	// Decoded, if it is not nil, makes the text of a NodeConfig that was in base64 or gzip.
	Decoded func(blob text.Text, content string) text.Text

	// Findings has what nodeadm refuses, and the limits that were met.
	Findings finding.List
	Ignored  []Ignored
	// Open has the placeholders that stand for whole fields.
	Open []text.Text

	budget userdata.Budget
	size   int
}

// UserData is a NodeConfig, or a MIME message with any number of them.
type UserData struct {
	Configs []*Config
	// Others has the parts that are for cloud-init, at any depth.
	Others []userdata.Part

	blob userdata.Blob
	// message is nil if the user data is not MIME.
	message *userdata.Multipart
}

var (
	declaration = regexp.MustCompile(`^(?:\s*(?:#.*|---|kind:.*)\n)*[\s{]*"?apiVersion"?\s*:\s*["']?node\.eks\.aws/`)
	mimeHeaders = regexp.MustCompile(`^\x{FEFF}?\s*(?i:mime-version|content-type):`)
)

// IsConfig reports whether text is meant as a NodeConfig. A script or a manifest
// that holds one is not.
func IsConfig(t text.Text) bool {
	t, _ = text.Decode(t)
	if !strings.Contains(t.String(), "node.eks.aws/") || strings.HasPrefix(t.String(), "#!") {
		return false
	}
	f, _ := document.Read(t, document.Kubernetes|document.Templated)
	return Declares(f, t)
}

// Declares is [IsConfig] for text that has been parsed. If it is not YAML, f is nil or empty.
func Declares(f *document.File, t text.Text) bool {
	if f == nil || len(f.Roots) == 0 {
		return declaration.MatchString(t.String())
	}
	return strings.HasPrefix(document.Text(typeField(f.Roots[0], "apiVersion")), "node.eks.aws/")
}

// Read reads user data. If nodeadm refuses any of it, r.Findings says why.
func (r *Reader) Read(userData text.Text) *UserData {
	u, ok := r.open(userData)
	if ok && u.message == nil {
		r.appendConfig(u, userdata.Part{}, userdata.Blob{Content: u.blob.Content})
	}
	return u
}

// readOpened is [Reader.Read] for user data that is out of its base64 and gzip.
func (r *Reader) readOpened(content text.Text) *UserData {
	u := &UserData{blob: userdata.Blob{Content: content}}
	if r.readMessage(u) && u.message == nil {
		r.appendConfig(u, userdata.Part{}, u.blob)
	}
	return u
}

// Refusals returns what nodeadm refuses of all that was read, each YAML document after a
// NodeConfig's first, and the flags of the launch that systemd would mangle.
func (r *Reader) Refusals(launch Launch) []finding.Finding {
	faults := slices.Concat(r.Findings.All(), launch.Mangled)
	for _, ignored := range r.Ignored {
		if ignored.Document {
			faults = append(faults, finding.Fault(ignored.Place, ignored.Cause, ignored.Remedy))
		}
	}
	return faults
}

// ReadAny is [Reader.Read] for user data that may be for cloud-init alone.
func (r *Reader) ReadAny(userData text.Text) *UserData {
	u, ok := r.open(userData)
	switch content := u.blob.Content; {
	case !ok || u.message != nil || content.TrimSpace().Len() == 0:
	case IsConfig(content):
		r.appendConfig(u, userdata.Part{}, userdata.Blob{Content: content})
	default:
		u.Others = []userdata.Part{{Place: content.Place(), Body: content}}
	}
	return u
}

// open undoes the encodings, and reads the parts if there are any.
func (r *Reader) open(userData text.Text) (u *UserData, ok bool) {
	u = &UserData{}
	if userData.Len() > userdata.MaxInflated {
		cause := fmt.Sprintf("larger than the limit of %d MiB for user data", userdata.MaxInflated>>20)
		r.Findings.Add(finding.Exceeded(userData.Place(), cause, "fetch large files at boot instead"))
		return u, false
	}
	var err error
	u.blob, err = r.budget.Open(userData)
	if err != nil {
		r.fail(err)
		return u, false
	}
	return u, r.readMessage(u)
}

// appendConfig reads a NodeConfig, and gives it to u with its envelopes unless nodeadm refuses it.
func (r *Reader) appendConfig(u *UserData, p userdata.Part, blob userdata.Blob) {
	// Each NodeConfig is kept as a tree, so the limit of one file holds for all together.
	r.size += blob.Content.Len()
	if r.size > document.MaxSize {
		cause := fmt.Sprintf("the NodeConfigs are larger than the limit of %d MiB together", document.MaxSize>>20)
		r.Findings.Add(finding.Exceeded(blob.Content.Place(), cause, "make them shorter"))
	} else if c := r.readConfig(blob.Content); c != nil {
		c.part, c.blob = p, blob
		u.Configs = append(u.Configs, c)
	}
}

func (r *Reader) parse(t text.Text) (*document.File, error) {
	switch {
	case r.Parse != nil:
		return r.Parse(t)
	case r.Templated:
		return document.Read(t, document.Kubernetes|document.Templated)
	}
	return document.Read(t, document.Kubernetes)
}

func (r *Reader) fail(err error) { r.Findings.Add(edge.Findings(err)...) }

func (r *Reader) refuse(place text.Place, cause, remedy string) {
	r.Findings.Add(finding.Fault(place, cause, remedy))
}
