package k3s

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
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
	configPath = regexp.MustCompile(`^/(etc|var/lib|run|usr/lib|lib)/rancher/[^/]*/config\..*$`)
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
			nodes = append(nodes, finishNode(n, []*machine.File{f}, nil))
		}
	}
	return nodes
}

// findProgram returns the Nodes of one of the two programs.
func findProgram(m *machine.View, program string) (nodes []machine.Judged) {
	usualConfig, release := "/etc/rancher/"+program+"/config.yaml", installedRelease(m, program)
	for _, c := range m.Commands() {
		args, ok := startArgs(m, program, c)
		if !ok || m.Limits.Refused() {
			continue
		}
		n := m.NodeOf(program, c)
		n.StateVersion(release)
		n.Machine = n.Machine.OrRestarted(program)
		if skips := m.Getenv(c.Env, "INSTALL_K3S_SKIP_START").IsSet() || m.Getenv(c.Env, "INSTALL_K3S_SKIP_ENABLE").IsSet(); skips {
			n.Machine = m.AtEnd()
		}
		files := configFiles(n.Machine, usualConfig)
		if name, named := namedConfig(m, program, c, args); named {
			files = configFiles(n.Machine, c.Path(name))
			if len(files) == 0 {
				n.Open(c.Path(name), name)
			}
		}
		nodes = append(nodes, finishNode(n, files, args))
	}
	if len(nodes) > 0 {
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
	return []machine.Judged{finishNode(n, files, nil)}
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

var (
	installerName = regexp.MustCompile(`(?i)get\.k3s\.io|k3s[\w./-]*install[\w.-]*\.sh|install[\w.-]*k3s[\w.-]*\.sh`)
	savedScript   = regexp.MustCompile(`k3s|install`)
)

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

// startArgs returns the flags that a command gives the program, and reports whether it
// starts the program: by itself, in a container, or through an installer.
func startArgs(m *machine.View, program string, c *machine.Command) ([]text.Text, bool) {
	if start := argsStart(program, c); start >= 0 {
		return c.Words[start:], true
	}
	if program != "k3s" {
		return nil, false // The installer of RKE2 passes on no flags.
	}
	if c.Name() == "k3sup" {
		extra, _ := c.Flag("--k3s-extra-args")
		return machine.SplitWords(extra), c.Has("install", "join")
	}
	const variable = "INSTALL_K3S_EXEC"
	exec, piped := m.Getenv(c.Env, variable), isPiped(c)
	isNamed := isInstaller(c.Words[0]) || piped && slices.ContainsFunc(c.Upstream.Words, isInstaller)
	// A script of another name shows by what it is given that it is the installer.
	isShown := (piped || isSavedScript(c)) && (m.Mentions.In(exec.Value) || c.Has("--"+labelKey, "--"+taintKey))
	if !isNamed && !isShown {
		return nil, false
	}
	if piped && !exec.IsSet() {
		meant := m.Getenv(c.Upstream.Env, variable).Value
		m.Lose(meant, "the variable is set for the download, and not for the shell that runs the installer", `put it after the "|"`)
	}
	args := c.Words[1:]
	for piped && len(args) > 0 && slices.Contains([]string{"-s", "-", "--"}, args[0].String()) {
		args = args[1:]
	}
	return append(machine.SplitWords(m.GetArgs(c.Env, variable)), args...), true
}

// finishNode finishes the Node of some config files and a command line.
func finishNode(n *machine.Node, files []*machine.File, args []text.Text) machine.Judged {
	config := &Config{Templated: true}
	for _, f := range files {
		n.DependOnPaths(f.Path)
		n.DependOnFile(f)
		doc := n.Machine.YAML(f, document.Standard)
		if f.Partial && !n.Machine.IsChanged(f.Path) {
			n.Add(machine.Unresolved(f.Content.Place(), "the input only appends to this config, and lacks its start", "check the machine's root"))
		}
		for _, hole := range doc.Holes {
			n.Add(machine.Hole(hole, "of the config"))
		}
		if len(doc.Roots)+len(doc.Holes) == 0 && f.FirstLine() != "" && f.FirstLine() != "---" {
			n.Add(machine.Unresolved(f.Content.Place(), "this config cannot be read as YAML", "check the file that the machine really gets"))
		}
		if len(doc.Roots) > 0 {
			n.Add(edge.Findings(config.AddDocument(doc))...)
		}
	}
	for i, word := range args {
		n.Depend(word)
		isValue := i > 0 && strings.HasPrefix(args[i-1].String(), "-") && !strings.Contains(args[i-1].String(), "=")
		if s := word.String(); !isValue && !strings.HasPrefix(s, "-") && n.Machine.HasPlaceholder(s) {
			n.Add(machine.Unresolved(word.Place(), "this placeholder may stand for more labels or taints", "give its value"))
		}
	}
	config.AddArgs(args)
	n.Use(config.Used...)

	// The flags that name the kubelet's own files are the same on every minor.
	minor, _ := n.Minor()
	own := n.WithFiles(config.Launch(minor).Invocation.Args, text.Text.String)
	first := config.Launch(minor, own.Layers...).Invocation
	n.WarnOfCloudTaint(first)
	n.UseArgs(first.Args)
	return n.Finish(func(v version.Minor) machine.Prediction {
		launch := config.Launch(v, own.Layers...)
		launch.Invocation.SeenDropIns = own.SeenDropIns
		result := machine.Predicted(n.ReadKubelet(launch.Invocation).Outcome(n.Target(v)))
		result.Findings = append(launch.Findings, result.Findings...)
		return result
	})
}
