package k0s

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// The flags that bear on the Node.
const (
	labelsFlag       = "--labels"
	taintsFlag       = "--taints"
	extraArgsFlag    = "--kubelet-extra-args"
	profileFlag      = "--profile"
	cloudFlag        = "--enable-cloud-provider"
	enableWorkerFlag = "--enable-worker"
	singleFlag       = "--single"
	noTaintsFlag     = "--no-taints"
	disableFlag      = "--disable-components"
	initOnlyFlag     = "--init-only"
)

// A flagKind is the flags that are read alike. A switch takes no next word as its value.
type flagKind struct {
	names                    []string
	isSwitch, controllerOnly bool
}

// flags are those of a worker, a controller and their install.
var flags = []flagKind{
	{names: []string{
		labelsFlag, taintsFlag, extraArgsFlag, profileFlag, "--api-server", "--cidr-range", "--cluster-dns", "--cri-socket", "--data-dir",
		"--debugListenOn", "--env", "-e", "--iptables-mode", "--kubelet-root-dir", "--logging", "-l", "--status-socket", "--token-file",
	}},
	{isSwitch: true, names: []string{cloudFlag, "--debug", "-d", "--force", "--ignore-pre-flight-checks", "--start", "--verbose", "-v"}},
	{controllerOnly: true, names: []string{
		disableFlag, "--api-server-stop-timeout", "--config", "-c", "--feature-gates", "--k0s-cloud-provider-port",
		"--k0s-cloud-provider-update-frequency", "--kube-controller-manager-extra-args",
	}},
	{controllerOnly: true, isSwitch: true, names: []string{
		enableWorkerFlag, singleFlag, noTaintsFlag, initOnlyFlag, "--enable-dynamic-config", "--enable-k0s-cloud-provider", "--enable-metrics-scraper",
	}},
}

// A commandLine is that of a worker or a controller, taken apart as k0s's parser does.
type commandLine struct {
	words []text.Text
	// installs says that it makes a unit, which passes the same flags.
	installs, isController bool
	// uses has each flag's uses, in order.
	uses map[string][]use
	// doubts has a note for each word whose meaning is not certain.
	doubts []finding.Finding
}

// A use is one flag with its value. That of a switch is "true" unless it is given.
type use struct{ name, value text.Text }

// readCommandLine reports whether the command starts or installs a worker or a controller,
// by itself or in a container.
func readCommandLine(c *machine.Command) (*commandLine, bool) {
	start := argsStart(c)
	if start < 0 || start == 1 && c.Has("--help", "-h") {
		return nil, false
	}
	line := &commandLine{words: c.Words[start:], uses: map[string][]use{}}
	operands, controllerFlags := line.readFlags()
	if len(operands) > 0 && operands[0].String() == "install" {
		line.installs, operands = true, operands[1:]
	}
	if len(operands) == 0 || !isRole(operands[0]) {
		return nil, false
	}
	line.isController = operands[0].String() != "worker"
	if !line.isController {
		for _, name := range controllerFlags {
			line.doubt(name, "a worker of k0s is not known to have the flag "+name.String()+", and may refuse it", "leave it out")
		}
	}
	line.checkOperands(operands[1:])
	return line, true
}

func isRole(word text.Text) bool {
	return slices.Contains([]string{"worker", "controller", "server"}, word.String())
}

// argsStart returns the index of the first word that k0s gets, or -1 if the command is not k0s.
func argsStart(c *machine.Command) int {
	isProgram := func(word text.Text) bool { return strings.TrimSuffix(path.Base(word.String()), ".exe") == program }
	if isProgram(c.Words[0]) {
		return 1
	}
	if !slices.Contains([]string{"docker", "podman", "nerdctl"}, c.Name()) || !c.Has("run") {
		return -1
	}
	for i := len(c.Words) - 1; i > 0; i-- {
		if isProgram(c.Words[i-1]) && isRole(c.Words[i]) {
			return i
		}
	}
	return -1
}

// readFlags returns the words that are no flags, and the names of the flags that only a controller has.
func (l *commandLine) readFlags() (operands, controllerFlags []text.Text) {
	for i := 0; i < len(l.words); i++ {
		if !machine.IsFlag(l.words[i]) {
			operands = append(operands, l.words[i])
			continue
		}
		name, value, hasValue := l.words[i].Cut("=")
		kind := slices.IndexFunc(flags, func(f flagKind) bool { return slices.Contains(f.names, name.String()) })
		switch {
		case kind < 0:
			l.doubt(name, "k0s is not known to have this flag, and may refuse it", "check its spelling")
			continue
		case hasValue:
		case flags[kind].isSwitch:
			value = text.At(name.Place(), "true")
		case i+1 < len(l.words):
			i++
			value = l.words[i]
		default:
			l.doubt(name, "the flag "+name.String()+" lacks its value, unless something adds one", "give the value")
			continue
		}
		if _, err := strconv.ParseBool(value.String()); flags[kind].isSwitch && err != nil {
			l.doubt(name, "the value of "+name.String()+" is not seen to be true or false", "give it as one of those")
		}
		if flags[kind].controllerOnly {
			controllerFlags = append(controllerFlags, name)
		}
		l.uses[name.String()] = append(l.uses[name.String()], use{name, value})
	}
	return operands, controllerFlags
}

// joinToken matches base64, as a join token is.
var joinToken = regexp.MustCompile(`^[A-Za-z0-9+/]{16,}={0,2}$`)

// checkOperands doubts each word after the role, but for one join token where k0s takes one.
func (l *commandLine) checkOperands(operands []text.Text) {
	for i, word := range operands {
		switch {
		case placeholder.In(word.String()):
			l.doubt(word, "this placeholder may stand for more flags of k0s", "give its value")
		case i > 0 || l.installs || !joinToken.MatchString(word.String()):
			l.doubt(word, "this word is no flag of k0s, no flag's value and no join token", "separate the items of a list with commas")
		}
	}
}

func (l *commandLine) doubt(at text.Text, cause, remedy string) {
	l.doubts = append(l.doubts, machine.Unresolved(at.Place(), cause, remedy))
}

// last returns the value of a flag's last use.
func (l *commandLine) last(name string) (value text.Text, given bool) {
	uses := l.uses[name]
	if len(uses) == 0 {
		return text.Text{}, false
	}
	return uses[len(uses)-1].value, true
}

// isOn reports whether a switch is given, and is not seen to be false.
func (l *commandLine) isOn(name string) bool {
	value, given := l.last(name)
	on, err := strconv.ParseBool(value.String())
	return given && (on || err != nil)
}

func (l *commandLine) startsKubelet() bool {
	return !l.isController || (l.isOn(enableWorkerFlag) || l.isOn(singleFlag)) && !l.isOn(initOnlyFlag)
}
