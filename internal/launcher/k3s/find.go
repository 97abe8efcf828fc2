package k3s

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// Launcher is k3s and RKE2, which share their flags and their config. Its Nodes have the name of
// the program as their launcher.
type Launcher struct{}

// Name returns "k3s".
func (Launcher) Name() string { return "k3s" }

// Traits returns the names of both programs, and of their lists, files and units.
func (Launcher) Traits() machine.Traits {
	return machine.Traits{
		Terms:        append(mention.Terms(mention.Certain, labelKey, taintKey), mention.Terms(mention.Hint, "k3s", "rke2", "K3S")...),
		Reads:        mayBearOnNode,
		Programs:     programs,
		Files:        configPath,
		RootServices: []string{"k3s.service", "k3s-agent.service", "rke2-server.service", "rke2-agent.service"},
	}
}

var (
	programs   = []string{"k3s", "rke2"}
	configPath = regexp.MustCompile(`^/(etc|var/lib|run|usr/lib|lib)/rancher/[^/]*/(config\..*|agent/etc/kubelet\.conf\.d/.*)$`)
)

// mayBearOnNode reports whether a command may start or install either program.
func mayBearOnNode(c *machine.Command) bool {
	return c.Name() == "k3sup" || isPiped(c) || isSavedScript(c) || isInstaller(c.Words[0]) ||
		slices.ContainsFunc(programs, func(program string) bool { return argsStart(program, c) >= 0 })
}

// Find returns a Node for each command that starts k3s or RKE2, for their config
// files if no command is seen to, and for each config that stands alone.
func (l Launcher) Find(m *machine.View) (nodes []machine.Judged) {
	for _, program := range programs {
		nodes = append(nodes, findProgram(m, program)...)
	}
	for f := range m.Holding(labelKey, taintKey, argKey) {
		if f.Path != "" || !m.Mentions.HasOpen(f.Content) || !listAtTop.MatchString(f.Content.String()) {
			continue
		}
		if doc := m.YAML(f, document.Standard); HasList(doc) {
			n := m.NewNode(l.Name(), doc.Text(doc.Roots[0].Content[0]))
			nodes = append(nodes, finishNode(n, l.Name(), []*machine.File{f}, start{})...)
		}
	}
	return nodes
}

// findProgram returns the Nodes of one of the two programs.
func findProgram(m *machine.View, program string) (nodes []machine.Judged) {
	usualConfig, release := "/etc/rancher/"+program+"/config.yaml", installedRelease(m, program)
	isStarted := false
	for _, c := range m.Commands() {
		s, ok := startOf(m, program, c)
		if !ok || m.Limits.Refused() {
			continue
		}
		isStarted = true
		n := m.NodeOf(program, c)
		n.StateVersion(release)
		n.Machine = n.Machine.OrRestarted(program)
		startsLater := m.Getenv(c.Env, "INSTALL_K3S_SKIP_START").IsSet() || m.Getenv(c.Env, "INSTALL_K3S_SKIP_ENABLE").IsSet()
		if startsLater {
			n.Machine = m.AtEnd()
		}
		files := configFiles(n.Machine, usualConfig)
		if name, named := namedConfig(m, program, c, s.words); named {
			files = configFiles(n.Machine, c.Path(name))
			if len(files) == 0 {
				n.Open(c.Path(name), name)
			}
		}
		if !startsLater {
			warnOfLateTaints(n, m.At(c), files)
		}
		nodes = append(nodes, finishNode(n, program, files, s)...)
	}
	if isStarted {
		return nodes
	}
	// The unit is in the machine's image, or an installer has made it.
	seen := m.AtStartOf(program+".service", program+"-server.service", program+"-agent.service")
	files := configFiles(seen, usualConfig)
	if len(files) == 0 {
		return nil
	}
	n := seen.NewNode(program, files[0].Content)
	n.StateVersion(release)
	return finishNode(n, program, files, start{})
}

// warnOfLateTaints is for files that k3s reads when it is started again, and that it lacked at its
// first start. A server is ready before its Node has registered, so the restart may still be in time.
func warnOfLateTaints(n *machine.Node, atFirst *machine.View, files []*machine.File) {
	for _, f := range files {
		at := strings.Index(f.Content.String(), taintKey)
		if first := atFirst.File(f.Path); at < 0 || first != nil && first.Content.String() == f.Content.String() {
			continue
		}
		n.Add(finding.Warn(finding.Lost, f.Content.From(at).Place(), "k3s has started before this is written, and a Node that has registered by then never gets these taints",
			"write the file before the installer runs"))
	}
}

// installedRelease returns the last version or channel that the program's installer is given.
func installedRelease(m *machine.View, program string) (release text.Text) {
	prefix := "INSTALL_" + strings.ToUpper(program)
	names := []string{prefix + "_CHANNEL", prefix + "_VERSION"}
	for _, c := range m.Commands() {
		for _, name := range names {
			if setting := m.Getenv(c.Env, name); setting.State == machine.Given {
				release = setting.Value
			}
		}
	}
	return release
}

// namedConfig returns the config that the environment or the flags give the program.
func namedConfig(m *machine.View, program string, c *machine.Command, args []text.Text) (name text.Text, named bool) {
	variable := m.Getenv(c.Env, strings.ToUpper(program)+"_CONFIG_FILE")
	name, named = variable.Value, variable.IsSet()
	for _, option := range []string{"--config", "-c"} {
		if !named {
			name, named = (&machine.Command{Words: args}).Flag(option)
		}
	}
	return name, named
}

// listAtTop spares most files that are no config the cost of being parsed as one.
var listAtTop = regexp.MustCompile(`(?:node-label|node-taint|kubelet-arg)\+?["']?[ \t]*:`)

// configFiles returns a config and its drop-ins, as far as the input has them.
func configFiles(m *machine.View, config string) (files []*machine.File) {
	if f := m.File(config); f != nil {
		files = append(files, f)
	}
	for _, f := range m.Dir(config + ".d") {
		if ext := strings.ToLower(path.Ext(f.Path)); path.Dir(f.Path) == config+".d" && (ext == ".yaml" || ext == ".yml") {
			files = append(files, f)
		} else {
			m.Lose(f.Content, "only the files that end in .yaml or .yml are read from that directory", "rename the file")
		}
	}
	return files
}

// argsStart returns the index of the first flag of a command that starts the program, by itself or in
// a container. It is -1 for any other command.
func argsStart(program string, c *machine.Command) int {
	for i, word := range c.Words[1:] {
		if role := word.String(); role != "server" && role != "agent" {
			continue
		}
		name, _, _ := strings.Cut(path.Base(c.Words[i].String()), ":")
		if strings.TrimSuffix(name, ".exe") == program && (i == 0 || c.Has("run")) {
			return i + 2
		}
	}
	return -1
}

// startOf returns what a command gives the program, and reports whether it starts the
// program: by itself, in a container, or through an installer.
func startOf(m *machine.View, program string, c *machine.Command) (start, bool) {
	switch first := argsStart(program, c); {
	case first >= 0:
		return start{isK3sAgent: program == "k3s" && c.Words[first-1].String() == "agent", words: c.Words[first:]}, true
	case program != "k3s":
		return start{}, false // The installer of RKE2 passes on no flags.
	case c.Name() == "k3sup":
		extra, _ := c.Flag("--k3s-extra-args")
		return start{words: machine.SplitWords(extra)}, c.Has("install", "join")
	}
	return installerStart(m, c)
}
