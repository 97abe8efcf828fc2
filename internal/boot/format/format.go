// Package format takes user data apart into the files and commands of a machine: base64,
// gzip, MIME, cloud-init, Ignition, scripts, and manifests that hold any of those.
package format

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/boot/shell"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
)

// Traits returns the words that show an encoding which may hide a mention.
func Traits() machine.Traits {
	return machine.Traits{Terms: slices.Concat(
		// A soft line break may stand in the middle of a mention.
		mention.Terms(mention.Possible, "quoted-printable"),
		// So may an escape of a data URL. The last of these is the start of gzip.
		mention.Terms(mention.Possible, "%2Dlabel", "%2Dtaint", "taints%3A", "%1F%8B"),
		mention.Terms(mention.Hint, "multipart/"),
	)}
}

// Unpack takes apart a text of any kind. If no format knows it, it stays as a loose file for the
// launchers. Nearly any text is a valid script, so one without "#!" is taken for a script only if
// mayBeScript is set, which says that it has the name of one or stands where one runs.
func Unpack(m *machine.Machine, content text.Text, mayBeScript bool) {
	m.Inside(content, func() {
		f := m.NewFile(content)
		if inner, isEncoded := unpackEncoded(m, f); isEncoded {
			if inner.Len() > 0 {
				Unpack(m, inner, mayBeScript)
			}
			return
		}
		// Each tells its own kind from the content, and reports whether the file was of it.
		if !unpackMIME(m, f) && !unpackCloudInit(m, f) && !unpackIgnition(m, f) && !keepForLauncher(m, f) {
			unpackShell(m, f, mayBeScript)
		}
	})
}

// UnpackUserData is [Unpack] for user data in a manifest, which may be in base64.
func UnpackUserData(m *machine.Machine, t text.Text) { unpackString(m, t, true) }

func unpackString(m *machine.Machine, t text.Text, mayBeScript bool) {
	if content, ok := userdata.Base64(t); ok {
		t = m.Decoded(t, content.String())
	}
	Unpack(m, t, mayBeScript)
}

// UnpackLeftovers makes a child of each text that has a mention which no launcher has
// used, and that may be user data of its own.
func UnpackLeftovers(m *machine.Machine) {
	for _, f := range m.Mentioning() {
		switch {
		case m.IsRoot() || m.HasRun(f) || !m.Mentions.HasOpen(f.Content):
		case f.Path == "" && !f.Piped:
			unpackManifest(m, m.YAML(f, document.Kubernetes))
		case m.HasNodes() || m.Mentions.AnyUsed(f.Content):
		case f.Piped:
			Unpack(m.Child(f.Content), f.Content, f.ForShell)
		case m.HasCommands() && len(m.Commands()) == 0:
			// The file is for a launcher that starts on other paths.
		default:
			child := m.Child(f.Content)
			child.AddDoubts(machine.Unused(f))
			child.DoubtAll()
			Unpack(child, f.Content, machine.IsScriptName(f.Path))
		}
	}
}

// keepForLauncher keeps user data in a launcher's own format from being taken for a script.
func keepForLauncher(m *machine.Machine, f *machine.File) bool {
	owned := slices.ContainsFunc(m.Catalog.Traits, func(t machine.Traits) bool { return t.OwnsUserData != nil && t.OwnsUserData(f) })
	if owned {
		m.Keep(f)
	}
	return owned
}

// notScript matches the first line of YAML, JSON, TOML, a unit or markup.
var notScript = regexp.MustCompile(`^(?:---|- |<|\{(?:$|\S| *["}]| *\w+:)|\[\S|[\w."'/$-]+ ?:(?:\s|$)|[\w."'/-]+ += |(?:Exec\w+|Environment(?:File)?)=)`)

// unpackShell runs a script, and keeps any other text. One without "#!" may as well be an
// environment file, so it is run and also left to the launchers.
func unpackShell(m *machine.Machine, f *machine.File, mayBeScript bool) {
	if machine.IsScript(f.Content) {
		m.WarnOfSaving(f)
		shell.NewRunner(m).Run(f)
		return
	}
	m.Keep(f)
	switch {
	case notScript.MatchString(f.FirstLine()) || strings.HasPrefix(f.Content.String(), "#!"):
	case mayBeScript:
		shell.NewRunner(m).Run(f)
	default:
		m.Mentions.SetUnreadReason(f.Content, `its text is of no known kind, and has neither "#!" nor the name of a script`)
	}
}

// runScript follows a shell script, with or without "#!".
func runScript(m *machine.Machine, source text.Text) { shell.NewRunner(m).Run(m.NewFile(source)) }
