package format

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
)

// partContent undoes the Content-Transfer-Encoding of a part.
func partContent(m *machine.Machine, p userdata.Part) (text.Text, bool) {
	if p.Transfer() == "base64" {
		return unbase64(m, p.Body)
	}
	content, err := p.Content()
	if err != nil || content.String() == p.Body.String() {
		return p.Body, err == nil
	}
	// Each line of quoted-printable is a blob of its own, so that it keeps its number.
	var b text.Builder
	for line := range content.Lines() {
		if !m.Limits.Charge(limit.Step, 4, line) {
			break
		}
		b.Write(m.Decoded(line, line.String()))
	}
	m.Mentions.MarkUsed(p.Body)
	return b.Text(), true
}

var (
	mimeStart   = regexp.MustCompile(`^(?i:[\w-]+:.*\n(?:[ \t].*\n)*){0,16}?(?i:content-type:\s*(?:multipart|text)/)`)
	mimeVersion = regexp.MustCompile(`(?i)mime-version:`)
)

// unpackMIME gives the parts of a message to cloud-init, and keeps the message if it has a part
// for a launcher. The two read it independently, and each breaks on things that the other forgives.
func unpackMIME(m *machine.Machine, f *machine.File) bool {
	content := f.Content.From(f.Content.Len() - len(strings.TrimLeft(f.Content.String(), " \t\r\n")))
	start := content.String()[:min(content.Len(), 4096)]
	if !strings.Contains(start, "ontent-") && !strings.Contains(start, "ONTENT-") || !mimeStart.MatchString(headersOf(start)) {
		return false
	}
	parts, err := m.Limits.Envelopes.Leaves(userdata.Parse(content))
	m.Limits.RefuseIfLimit(err)
	if err != nil {
		return true
	}
	m.Mentions.SetUnreadReason(content, "it stands outside the parts of its MIME message")
	forLauncher := anyLauncherPart(m, func(p *machine.Part) bool { return f.Has(p.MediaType, p.Sign) })
	if forLauncher {
		m.KeepMessage(f)
	}

	how := f.SavedAs()
	if how == "" && content.Len() < f.Content.Len() {
		how = "starts with white space"
	}
	switch {
	case how != "" && forLauncher:
		for _, p := range parts {
			if !isForLauncher(m, p) {
				m.Lose(p.Body, "cloud-init ignores a MIME message that "+how, machine.SaveAsUTF8)
			}
		}
		return true
	case how != "":
		m.Add(machine.Misencoded(f.Content, "cloud-init ignores a MIME message that "+how, machine.SaveAsUTF8))
	case !mimeVersion.MatchString(start) && !forLauncher && m.Rewrite() == nil:
		const cause = "cloud-init ignores a MIME message that lacks the header MIME-Version, unless something adds it on its way"
		m.Add(finding.Warn(finding.Encoding, content.Place(), cause, `start it with "MIME-Version: 1.0"`))
	}
	c := newCloudInit(m)
	for _, p := range parts {
		c.addMIME(p)
	}
	c.run()
	return true
}

// headersOf returns what a message has before its first blank line.
func headersOf(message string) string {
	headers, _, _ := strings.Cut(message, "\n\n")
	return headers
}

// anyLauncherPart reports whether is holds for any kind of MIME part that a launcher reads.
func anyLauncherPart(m *machine.Machine, is func(*machine.Part) bool) bool {
	return slices.ContainsFunc(m.Catalog.Traits, func(t machine.Traits) bool { return t.Part != nil && is(t.Part) })
}

// isForLauncher reports whether a part has the type of one that a launcher reads.
func isForLauncher(m *machine.Machine, mime userdata.Part) bool {
	return anyLauncherPart(m, func(p *machine.Part) bool { return p.MediaType == mime.Type })
}
