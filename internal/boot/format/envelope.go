package format

import (
	"strings"
	"unicode/utf8"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
)

// unpackEncoded returns the content of a file that is gzip or base64 as a whole. That of damaged gzip is empty.
func unpackEncoded(m *machine.Machine, f *machine.File) (content text.Text, isEncoded bool) {
	if userdata.IsGzip(f.Content) {
		content, _ = gunzip(m, f.Content)
		return content, true
	}
	content, ok := userdata.Base64(f.Content.TrimSpace())
	if decoded, _ := text.Decode(content); !ok || !userdata.IsGzip(content) && !utf8.ValidString(decoded.String()) {
		return text.Text{}, false
	}
	return m.Decoded(f.Content, content.String()), true
}

// gunzip returns the content of gzip data. It reports false for damaged data, and for data past the limit.
func gunzip(m *machine.Machine, blob text.Text) (text.Text, bool) {
	content, err := m.Limits.Envelopes.Gunzip(blob)
	m.Limits.RefuseIfLimit(err)
	if err != nil {
		if held := m.Mentions.Starting(blob); held != nil {
			held.UnreadReason = "its gzip data is damaged"
		}
		return text.Text{}, false
	}
	return m.Decoded(blob, content.String()), true
}

// unbase64 decodes as cloud-init does, which passes over blanks.
func unbase64(m *machine.Machine, blob text.Text) (text.Text, bool) {
	content, ok := userdata.Base64(text.Plain(strings.Join(strings.Fields(blob.String()), "")))
	if !ok {
		m.Mentions.SetUnreadReason(blob, "it should be base64, and is not")
		return text.Text{}, blob.TrimSpace().Len() == 0
	}
	return m.Decoded(blob, content.String()), true
}
