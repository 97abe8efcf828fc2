package k3s

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/text"
)

var (
	installerName = regexp.MustCompile(`(?i)get\.k3s\.io|k3s[\w./-]*install[\w.-]*\.sh|install[\w.-]*k3s[\w.-]*\.sh|\bk3s[-_]installer$`)
	savedScript   = regexp.MustCompile(`k3s|install`)
)

func isInstaller(word text.Text) bool {
	return strings.Contains(word.String(), "3") && installerName.MatchString(word.String())
}

// isPiped reports whether a command is a shell that runs what another has fetched.
func isPiped(c *machine.Command) bool {
	return c.Upstream != nil && slices.Contains([]string{"sh", "bash", "ash", "dash"}, c.Name())
}

func isSavedScript(c *machine.Command) bool {
	return (path.Ext(c.Name()) == ".sh" || len(c.Words) == 1) && savedScript.MatchString(c.Name())
}

// installerStart returns what a command gives k3s, and reports whether it runs the installer.
func installerStart(m *machine.View, c *machine.Command) (start, bool) {
	const variable = "INSTALL_K3S_EXEC"
	exec, piped := m.Getenv(c.Env, variable), isPiped(c)
	isNamed := isInstaller(c.Words[0]) || piped && slices.ContainsFunc(c.Upstream.Words, isInstaller)
	// A script of another name shows by what it is given that it is the installer.
	isShown := (piped || isSavedScript(c)) && (m.Mentions.In(exec.Value) || c.Has("--"+labelKey, "--"+taintKey))
	if !isNamed && !isShown {
		return start{}, false
	}
	if piped && !exec.IsSet() {
		meant := m.Getenv(c.Upstream.Env, variable).Value
		m.Lose(meant, "the variable is set for the download, and not for the shell that runs the installer", `put it after the "|"`)
	}
	args, runs := c.Words[1:], true
	if piped {
		args, runs = scriptArgs(args)
	}
	if !runs {
		for _, lost := range append(slices.Clip(c.Words[1:]), exec.Value) {
			m.Lose(lost, "the shell takes these words for its own, and does not run the installer", `write "sh -s -" before the flags`)
		}
		return start{}, false
	}
	words := append(machine.SplitWords(m.GetArgs(c, variable)), args...)
	if len(words) > 0 && (words[0].String() == "server" || words[0].String() == "agent") {
		return start{isK3sAgent: words[0].String() == "agent", words: words[1:]}, true
	}
	// With no command, the installer starts an agent if it is given a server.
	url := m.Getenv(c.Env, "K3S_URL")
	hasNoCommand := len(words) == 0 || machine.IsFlag(words[0])
	return start{isK3sAgent: hasNoCommand && url.State == machine.Given && strings.HasPrefix(url.Value.String(), "https://"), words: words}, true
}

// bashOptions are the long options that change nothing for us.
var bashOptions = []string{"--login", "--noprofile", "--norc", "--posix", "--verbose"}

// scriptArgs returns the arguments that a shell passes to the script on its standard input. It
// reports false if the shell refuses one as an option of its own.
func scriptArgs(words []text.Text) (args []text.Text, runs bool) {
	for len(words) > 0 && machine.IsFlag(words[0]) {
		option := words[0].String()
		words = words[1:]
		switch {
		case option == "-" || option == "--":
			return words, true
		case slices.Contains(bashOptions, option):
		case strings.HasPrefix(option, "--"):
			return nil, false
		case strings.HasSuffix(option, "o") && len(words) > 0:
			words = words[1:]
		}
	}
	return words, true
}
