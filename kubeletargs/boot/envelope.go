package boot

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/launcher/nodeadm"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
)

// unpackEncoded unpacks a file that is gzip or base64 as a whole.
func unpackEncoded(m *machine, f *file) bool {
	if userdata.IsGzip(f.content) {
		if content, ok := m.gunzip(f.content); ok {
			m.unpack(content)
		}
		return true
	}
	content, ok := userdata.Base64(f.content.TrimSpace())
	if plain, _ := text.Decode(content); !ok || !userdata.IsGzip(content) && !utf8.ValidString(plain.String()) {
		return false
	}
	m.unpack(m.decoded(f.content, content.String()))
	return true
}

// gunzip reports false for damaged data, and for data past the limit.
func (m *machine) gunzip(blob text.Text) (text.Text, bool) {
	content, err := m.budget.Gunzip(blob)
	if m.refuseIfLimit(err); err != nil {
		if e := m.byOrigin[blob.Origin(0)]; e != nil {
			e.reason = "its gzip data is damaged"
		}
		return text.Text{}, false
	}
	return m.decoded(blob, content.String()), true
}

// unbase64 decodes as cloud-init does, which passes over blanks.
func (m *machine) unbase64(blob text.Text) (text.Text, bool) {
	content, ok := userdata.Base64(text.Plain(strings.Join(strings.Fields(blob.String()), "")))
	if !ok {
		m.excuse(blob, "it should be base64, and is not")
		return text.Text{}, blob.TrimSpace().Len() == 0
	}
	return m.decoded(blob, content.String()), true
}

// partContent undoes the Content-Transfer-Encoding of a part.
func (m *machine) partContent(p userdata.Part) (text.Text, bool) {
	if p.Transfer() == "base64" {
		return m.unbase64(p.Body)
	}
	content, err := p.Content()
	if err != nil || content.String() == p.Body.String() {
		return p.Body, err == nil
	}
	// Each line of quoted-printable is a blob of its own, so that it keeps its number.
	var b text.Builder
	for line := range content.Lines() {
		if !m.within(&m.counts.steps, 4, line) {
			break
		}
		b.Write(m.decoded(line, line.String()))
	}
	m.settle(p.Body)
	return b.Text(), true
}

var (
	mimeStart   = regexp.MustCompile(`^(?i:[\w-]+:.*\n(?:[ \t].*\n)*){0,16}?(?i:content-type:\s*(?:multipart|text)/)`)
	mimeVersion = regexp.MustCompile(`(?i)mime-version:`)
)

// unpackMIME gives the parts of a message to cloud-init, and the message to nodeadm. The
// two read it independently, and each breaks on things that the other forgives.
func unpackMIME(m *machine, f *file) bool {
	content := f.content.From(f.content.Len() - len(strings.TrimLeft(f.content.String(), " \t\r\n")))
	start := content.String()[:min(content.Len(), 4096)]
	if !strings.Contains(start, "ontent-") && !strings.Contains(start, "ONTENT-") || !mimeStart.MatchString(start) {
		return false
	}
	parts, err := m.budget.Leaves(userdata.Parse(content))
	if m.refuseIfLimit(err); err != nil {
		return true
	}
	m.excuse(content, "it stands outside the parts of its MIME message")
	forNodeadm := f.has(nodeadm.MediaType, nodeadm.APIVersion)
	if forNodeadm {
		m.messages = append(m.messages, f)
	}

	how := savedAs(f)
	if how == "" && content.Len() < f.content.Len() {
		how = "starts with white space"
	}
	switch {
	case how != "" && forNodeadm:
		for _, p := range parts {
			if p.Type != nodeadm.MediaType {
				m.lose(p.Body, "cloud-init ignores a MIME message that "+how, saveAsUTF8)
			}
		}
		return true
	case how != "":
		m.add(unreadable(f, "cloud-init ignores a MIME message that "+how))
	case !mimeVersion.MatchString(start) && !forNodeadm && m.karpenter == nil:
		m.add(finding.Warn(finding.Encoding, content.Place(), "cloud-init ignores a MIME message that lacks the header MIME-Version, unless something adds it on its way", `start it with "MIME-Version: 1.0"`))
	}
	c := newCloudInit(m)
	for _, p := range parts {
		c.addMIME(p)
	}
	c.run()
	return true
}

// savedAs says how a file was saved, if that hides its first line from a program.
func savedAs(f *file) string {
	switch {
	case f.utf16:
		return "is saved as UTF-16"
	case f.bom:
		return "starts with a byte order mark"
	}
	return ""
}

const saveAsUTF8 = "save it as UTF-8, with nothing before its first line"

func unreadable(f *file, message string) finding.Finding {
	return finding.Finding{Code: finding.Encoding, Severity: finding.Error, Place: f.content.Place(), Cause: message, Remedy: saveAsUTF8}
}
