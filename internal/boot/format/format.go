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

// Unpack takes apart a text of any kind. If no format knows it, it stays as a loose
// file for the launchers.
func Unpack(m *machine.Machine, content text.Text) {
	// Each tells its own kind from the content, and reports whether the file was of it.
	formats := []func(*machine.Machine, *machine.File) bool{
		unpackEncoded,
		unpackMIME,
		unpackCloudInit,
		unpackIgnition,
		keepForLauncher,
		// Shell comes last, because nearly any text is a valid script.
		unpackShell,
	}
	m.Inside(content, func() {
		f := m.NewFile(content)
		for _, unpack := range formats {
			if unpack(m, f) {
				return
			}
		}
		m.Keep(f)
	})
}

// UnpackUserData is [Unpack] for a string of a manifest, which may be in base64.
func UnpackUserData(m *machine.Machine, t text.Text) {
	if content, ok := userdata.Base64(t); ok {
		t = m.Decoded(t, content.String())
	}
	Unpack(m, t)
}

// UnpackLeftovers makes a child of each text that has a mention which no launcher has
// used, and that may be user data of its own.
func UnpackLeftovers(m *machine.Machine) {
	for _, f := range m.Files() {
		switch {
		case m.IsRoot() || f.Ran || !m.Mentions.HasOpen(m.Flush(f).Content):
		case f.Path == "" && !f.Piped:
			unpackManifest(m, m.YAML(f, document.Kubernetes))
		case m.HasNodes() || m.Mentions.AnyUsed(f.Content):
		case f.Piped:
			Unpack(m.Child(), f.Content)
		default:
			Unpack(m.ChildOfUnused(f), f.Content)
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

// unpackShell runs a script. A text without "#!" may be a fragment of one, and may as
// well be an environment file, so it is run and also left to the launchers.
func unpackShell(m *machine.Machine, f *machine.File) bool {
	switch {
	case machine.IsScript(f.Content):
		m.WarnOfSaving(f)
	case notScript.MatchString(f.FirstLine()) || strings.HasPrefix(f.Content.String(), "#!") || userdata.IsGzip(f.Content):
		return false
	default:
		m.Keep(f)
	}
	runner(m).Run(f)
	return true
}

func runner(m *machine.Machine) shell.Runner { return shell.NewRunner(m.Reading, m) }

// runScript follows a shell script, with or without "#!".
func runScript(m *machine.Machine, source text.Text) { runner(m).Run(m.NewFile(source)) }
