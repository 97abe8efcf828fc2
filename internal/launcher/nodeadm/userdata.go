// Package nodeadm reads EKS NodeConfigs as nodeadm does, with the place of each
// flag and taint. Edit and package boot both stand on this reading.
package nodeadm

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"net/textproto"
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
		r.add(u, userdata.Part{}, userdata.Blob{Content: u.blob.Content})
	}
	return u
}

// readOpened is [Reader.Read] for user data that is out of its base64 and gzip.
func (r *Reader) readOpened(content text.Text) *UserData {
	u := &UserData{blob: userdata.Blob{Content: content}}
	if r.split(u) && u.message == nil {
		r.add(u, userdata.Part{}, u.blob)
	}
	return u
}

// Refusals returns what nodeadm refuses of all that was read, and what it would misread
// beyond repair in the launch.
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
		r.add(u, userdata.Part{}, userdata.Blob{Content: content})
	default:
		u.Others = []userdata.Part{{Place: content.Place(), Body: content}}
	}
	return u
}

// open undoes the encodings, and reads the parts if there are any.
func (r *Reader) open(userData text.Text) (u *UserData, ok bool) {
	u = &UserData{}
	if userData.Len() > userdata.MaxInflated {
		r.Findings.Add(finding.Exceeded(userData.Place(), fmt.Sprintf("larger than the limit of %d MiB for user data", userdata.MaxInflated>>20), "fetch large files at boot instead"))
		return u, false
	}
	var err error
	if u.blob, err = r.budget.Open(userData); err != nil {
		r.fail(err)
		return u, false
	}
	return u, r.split(u)
}

// split reads the parts of user data if it has any, and reports whether nodeadm gets that far.
func (r *Reader) split(u *UserData) bool {
	content := u.blob.Content
	if message, boundary, ok := header(content); ok {
		return r.parts(u, message, boundary)
	}
	readable, encoding := text.Decode(content)
	switch {
	case !mimeHeaders.MatchString(readable.String()):
		return true
	case encoding != text.UTF8:
		r.Findings.Add(finding.Misencoded(content.Place(), mimeReader))
	default:
		r.refuse(content.Place(), "nodeadm does not take this for a MIME message",
			`start its first line with a header, and give it "Content-Type: multipart/mixed" with the boundary in double quotes, and then a blank line`)
	}
	return false
}

const mimeReader = "nodeadm's reader of MIME messages"

// header returns the message if nodeadm takes it for a multipart one.
func header(content text.Text) (message userdata.Part, boundary string, ok bool) {
	if !mayBeMultipart(content.String()) {
		return message, "", false
	}
	return parseHeader(content)
}

// mayBeMultipart spares a NodeConfig, whose lines look like headers, from being parsed as such.
func mayBeMultipart(s string) bool {
	const name = "content-type"
	for line := range strings.Lines(s) {
		if len(line) >= len(name) && strings.EqualFold(line[:len(name)], name) {
			return true
		}
	}
	return false
}

func parseHeader(content text.Text) (message userdata.Part, boundary string, ok bool) {
	parsed, err := mail.ReadMessage(strings.NewReader(content.String()))
	if err != nil {
		return message, "", false
	}
	media, params, err := mime.ParseMediaType(parsed.Header.Get("Content-Type"))
	length, _ := io.Copy(io.Discard, parsed.Body) // Reading a string cannot fail.
	start := content.Len() - int(length)
	message = userdata.Part{Place: content.Place(), Header: textproto.MIMEHeader(parsed.Header), Type: media, Body: content.From(start), Start: start}
	return message, params["boundary"], err == nil && message.IsMultipart()
}

func (r *Reader) parts(u *UserData, message userdata.Part, boundary string) bool {
	m, err := r.budget.Split(message)
	if err == nil {
		err = r.checkStrictly(message, boundary, m.Parts)
	}
	u.message = &m
	for i := 0; err == nil && i < len(m.Parts) && !r.Findings.Full(); i++ {
		if p := m.Parts[i]; p.Type == MediaType {
			if blob, err := r.content(p); err != nil {
				r.fail(err)
			} else {
				r.add(u, p, blob)
			}
		} else {
			err = r.other(u, p)
		}
	}
	r.fail(err)
	return err == nil
}

// checkStrictly reads the message with nodeadm's own library, which forgives less
// than the reader that found the parts.
func (r *Reader) checkStrictly(message userdata.Part, boundary string, parts []userdata.Part) error {
	reader := multipart.NewReader(strings.NewReader(message.Body.String()), boundary)
	for i, place := 0, message.Place; ; i++ {
		if i < len(parts) {
			place = parts[i].Place
		}
		p, err := reader.NextRawPart()
		if i == len(parts) && (err == io.EOF || r.Resealed && errors.Is(err, io.EOF)) { //nolint:errorlint // A wrapped EOF is a message that was cut short.
			return nil
		}
		var body []byte
		if err == nil {
			body, err = io.ReadAll(p)
		}
		// The library's errors quote lines of the message, which may be secret.
		if err != nil || i == len(parts) || parts[i].Type == MediaType && string(bytes.TrimRight(body, "\r")) != strings.TrimRight(parts[i].Body.String(), "\r") {
			return finding.Fault(place, "nodeadm cannot read the MIME message from here on",
				"leave a blank line after the headers of each part, end all boundary lines with the same line break, and end the last boundary with --")
		}
		if contentType := p.Header.Get("Content-Type"); contentType != "" {
			if _, _, err := mime.ParseMediaType(contentType); err != nil {
				return finding.Fault(place, "nodeadm refuses a message in which a Content-Type is malformed", `write it as type/subtype; name="value"`)
			}
		}
	}
}

func (r *Reader) content(p userdata.Part) (userdata.Blob, error) {
	content, err := p.Content()
	if err != nil {
		return userdata.Blob{}, err
	}
	blob, err := r.budget.Open(content)
	if r.Decoded != nil && err == nil && (blob.Base64 || blob.Gzip) && (p.Type == MediaType || IsConfig(blob.Content)) {
		blob.Content = r.Decoded(content, blob.Content.String())
	}
	return blob, err
}

func (r *Reader) add(u *UserData, p userdata.Part, blob userdata.Blob) {
	// Each NodeConfig is kept as a tree, so the limit of one file holds for all together.
	if r.size += blob.Content.Len(); r.size > document.MaxSize {
		r.Findings.Add(finding.Exceeded(blob.Content.Place(), fmt.Sprintf("the NodeConfigs are larger than the limit of %d MiB together", document.MaxSize>>20), "make them shorter"))
	} else if c := r.config(blob.Content); c != nil {
		c.part, c.blob = p, blob
		u.Configs = append(u.Configs, c)
	}
}

// other notes a part that nodeadm skips, and any NodeConfig in it.
func (r *Reader) other(u *UserData, top userdata.Part) error {
	leaves, err := r.budget.Leaves(top)
	u.Others = append(u.Others, leaves...)
	for _, p := range leaves {
		// A part that cannot be decoded is not nodeadm's concern.
		blob, _ := r.content(p)
		ignored := Ignored{Place: p.Place, Texts: []text.Text{blob.Content}}
		switch {
		case p.Type != MediaType && !IsConfig(blob.Content):
			continue
		case top.IsMultipart():
			ignored.Cause, ignored.Remedy = "nodeadm does not look into nested MIME parts, so it ignores this NodeConfig", "make it a part of the outermost message"
		default:
			ignored.Cause, ignored.Remedy = "nodeadm ignores this NodeConfig, since its part has another Content-Type", "write Content-Type: "+MediaType
		}
		r.Ignored = append(r.Ignored, ignored)
	}
	return err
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

func (r *Reader) refuse(place text.Place, cause, fix string) {
	r.Findings.Add(finding.Fault(place, cause, fix))
}
