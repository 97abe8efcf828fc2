package nodeadm

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"net/textproto"
	"strings"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
)

// readMessage reads the parts of user data if it has any, and reports whether nodeadm gets that far.
func (r *Reader) readMessage(u *UserData) bool {
	content := u.blob.Content
	if message, boundary, ok := multipartHeader(content); ok {
		return r.readParts(u, message, boundary)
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

// multipartHeader returns the message if nodeadm takes it for a multipart one.
func multipartHeader(content text.Text) (message userdata.Part, boundary string, ok bool) {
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

// readParts reads the parts of a message into u, and reports whether nodeadm can take it apart.
func (r *Reader) readParts(u *UserData, message userdata.Part, boundary string) bool {
	m, err := r.budget.Split(message)
	if err == nil {
		err = r.checkStrictly(message, boundary, m.Parts)
	}
	u.message = &m
	for i := 0; err == nil && i < len(m.Parts) && !r.Findings.Full(); i++ {
		if p := m.Parts[i]; p.Type == MediaType {
			r.readConfigPart(u, p)
		} else {
			err = r.skipPart(u, p)
		}
	}
	r.fail(err)
	return err == nil
}

func (r *Reader) readConfigPart(u *UserData, p userdata.Part) {
	blob, err := r.decodePart(p)
	if err != nil {
		r.fail(err)
		return
	}
	r.appendConfig(u, p, blob)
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
		if err != nil || i == len(parts) || parts[i].Type == MediaType && !hasBody(parts[i], body) {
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

// hasBody reports whether the body is that of a part, but for carriage returns at its end.
func hasBody(p userdata.Part, body []byte) bool {
	return string(bytes.TrimRight(body, "\r")) == strings.TrimRight(p.Body.String(), "\r")
}

// decodePart takes a part's body out of its transfer encoding, base64 and gzip.
func (r *Reader) decodePart(p userdata.Part) (userdata.Blob, error) {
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

// skipPart notes a part that nodeadm skips, and any NodeConfig in it.
func (r *Reader) skipPart(u *UserData, top userdata.Part) error {
	leaves, err := r.budget.Leaves(top)
	u.Others = append(u.Others, leaves...)
	for _, p := range leaves {
		// A part that cannot be decoded is not nodeadm's concern.
		blob, _ := r.decodePart(p)
		ignored := Ignored{Place: p.Place, Texts: []text.Text{blob.Content}}
		switch {
		case p.Type != MediaType && !IsConfig(blob.Content):
			continue
		case top.IsMultipart():
			ignored.Cause = "nodeadm does not look into nested MIME parts, so it ignores this NodeConfig"
			ignored.Remedy = "make it a part of the outermost message"
		default:
			ignored.Cause = "nodeadm ignores this NodeConfig, since its part has another Content-Type"
			ignored.Remedy = "write Content-Type: " + MediaType
		}
		r.Ignored = append(r.Ignored, ignored)
	}
	return err
}
