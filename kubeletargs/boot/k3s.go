package boot

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher/k3s"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/systemd"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

// launchK3s gives a Node for each command that starts k3s or RKE2, for their config
// files if no command is seen to, and for each config that stands alone.
func launchK3s(m *machine) {
	for _, program := range []string{"k3s", "rke2"} {
		variable, config, started := strings.ToUpper(program), "/etc/rancher/"+program+"/config.yaml", false
		var release text.Text
		for _, c := range m.commands {
			for _, name := range []string{"_CHANNEL", "_VERSION"} {
				if v, ok := c.env.get("INSTALL_" + variable + name); ok {
					release = v
				}
			}
		}
		for _, c := range m.commands {
			args, ok := m.k3sArgs(program, c)
			if !ok || m.refusal != nil {
				continue
			}
			n := m.nodeOf(program, c)
			n.state(release)
			name, named := c.env.get(variable + "_CONFIG_FILE")
			for _, flag := range []string{"--config", "-c"} {
				if !named {
					name, named = (&command{words: args}).flag(flag)
				}
			}
			files := m.k3sFiles(config)
			if named {
				if files = m.k3sFiles(c.path(name)); len(files) == 0 {
					n.open(c.path(name), name)
				}
			}
			n.k3s(files, args)
			started = true
		}
		if files := m.k3sFiles(config); !started && len(files) > 0 {
			n := m.node(program, files[0].content)
			n.state(release)
			n.k3s(files, nil)
		}
	}
	for f := range m.holding("node-label", "node-taint", "kubelet-arg") {
		if f.path == "" && m.hasOpen(f.content) && listAtTop.MatchString(f.content.String()) && k3s.HasList(m.yaml(f, document.Standard)) {
			doc := m.yaml(f, document.Standard)
			m.node("k3s", doc.Text(doc.Roots[0].Content[0])).k3s([]*file{f}, nil)
		}
	}
}

// listAtTop spares most files that are no config the cost of being parsed as one.
var listAtTop = regexp.MustCompile(`(?:node-label|node-taint|kubelet-arg)\+?["']?[ \t]*:`)

// k3sFiles returns a config and its drop-ins, as far as the input has them.
func (m *machine) k3sFiles(config string) (files []*file) {
	if f := m.file(config); f != nil {
		files = append(files, f)
	}
	for _, f := range m.dir(config + ".d") {
		if ext := strings.ToLower(path.Ext(f.path)); path.Dir(f.path) == config+".d" && (ext == ".yaml" || ext == ".yml") {
			files = append(files, f)
		} else {
			m.lose(f.content, "only the files that end in .yaml or .yml are read from that directory", "rename the file")
		}
	}
	return files
}

var (
	k3sInstaller = regexp.MustCompile(`(?i)get\.k3s\.io|k3s[\w./-]*install[\w.-]*\.sh|install[\w.-]*k3s[\w.-]*\.sh`)
	savedScript  = regexp.MustCompile(`k3s|install`)
)

// k3sArgs returns the flags that a command gives the program, and reports whether it
// starts the program: by itself, in a container, or through an installer.
func (m *machine) k3sArgs(program string, c *command) ([]text.Text, bool) {
	for i, word := range c.words[:len(c.words)-1] {
		name, _, _ := strings.Cut(path.Base(word.String()), ":")
		role := c.words[i+1].String()
		if strings.TrimSuffix(name, ".exe") == program && (i == 0 || c.has("run")) && (role == "server" || role == "agent") {
			return c.words[i+2:], true
		}
	}
	if program != "k3s" {
		return nil, false // The installer of RKE2 passes on no flags.
	}
	if c.name() == "k3sup" {
		extra, _ := c.flag("--k3s-extra-args")
		return m.splitWords(extra), c.has("install", "join")
	}
	exec, hasExec := c.env.get("INSTALL_K3S_EXEC")
	piped := c.upstream != nil && slices.Contains([]string{"sh", "bash", "ash", "dash"}, c.name())
	isInstaller := func(word text.Text) bool { return k3sInstaller.MatchString(word.String()) }
	// A script of another name shows by what it is given that it is the installer.
	mayBe := piped || savedScript.MatchString(c.name()) && (path.Ext(c.name()) == ".sh" || len(c.words) == 1)
	if !isInstaller(c.words[0]) && (!piped || !slices.ContainsFunc(c.upstream.words, isInstaller)) && (!mayBe || !m.hasOpen(exec) && !c.has("--node-label", "--node-taint")) {
		return nil, false
	}
	if piped && !hasExec {
		meant, _ := c.upstream.env.get("INSTALL_K3S_EXEC")
		m.lose(meant, "the variable is set for the download, and not for the shell that runs the installer", `put it after the "|"`)
	}
	args := c.words[1:]
	for piped && len(args) > 0 && slices.Contains([]string{"-s", "-", "--"}, args[0].String()) {
		args = args[1:]
	}
	return append(m.splitWords(exec), args...), true
}

// splitWords cuts a list at its blanks, and takes the quotes off its words.
func (m *machine) splitWords(list text.Text) []text.Text {
	return systemd.SplitVariable(m.mask(list), nil)
}

// k3s finishes the Node of some config files and a command line.
func (n *node) k3s(files []*file, args []text.Text) {
	config := &k3s.Config{Templated: true}
	for _, f := range files {
		n.opened = append(n.opened, f.path)
		n.depend(f.content.Slice(0, min(1, f.content.Len())))
		n.m.within(&n.m.counts.unpacked, f.content.Len(), f.content)
		doc := n.m.yaml(f, document.Standard)
		for _, hole := range doc.Holes {
			n.add(unresolved(hole.Place(), "this placeholder may stand for more of the config", "give its value, or check the file once it is filled in"))
		}
		if len(doc.Roots)+len(doc.Holes) == 0 && f.firstLine() != "" && f.firstLine() != "---" {
			n.add(unresolved(f.content.Place(), "this config cannot be read as YAML", "check the file that the machine really gets"))
		}
		if len(doc.Roots) > 0 {
			n.add(edge.Findings(config.AddDocument(doc))...)
		}
	}
	for i, word := range args {
		n.depend(word)
		isValue := i > 0 && strings.HasPrefix(args[i-1].String(), "-") && !strings.Contains(args[i-1].String(), "=")
		if s := word.String(); !isValue && !strings.HasPrefix(s, "-") && placeholder.In(s) {
			n.add(unresolved(word.Place(), "this placeholder may stand for more labels or taints", "give its value"))
		}
	}
	config.AddArgs(args)
	n.feed(config.Used...)

	// The flags that name the kubelet's own files are the same on every minor.
	minor, _ := n.minor()
	own := n.withFiles(config.Launch(minor).Invocation.Args, func(name text.Text) string { return name.String() })
	first := config.Launch(minor, own.Layers...).Invocation
	n.warnOfCloudTaint(first)
	n.feedArgs(first.Args)
	n.finish(func(v version.Minor) outcome {
		launch := config.Launch(v, own.Layers...)
		launch.Invocation.SeenDropIns = own.SeenDropIns
		result := n.outcome(kubelet.Read(launch.Invocation).Outcome(n.target(v)))
		result.findings = append(launch.Findings, result.findings...)
		return result
	})
}
