package plain

import (
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/service"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
)

// A kubeletCommand is the part of a command that is a kubelet's.
type kubeletCommand struct {
	args []text.Text
	// image is set for a kubelet in a container, and mounts has its volumes.
	image  text.Text
	mounts []string
	// assumed says that the program is not known to be a kubelet.
	assumed bool
}

// mayStartKubelet is a rough [findKubelet] that needs no machine. It rules out most commands.
func mayStartKubelet(c *machine.Command) bool {
	isService := isInKubeletUnit(c)
	if slices.Contains(containerPrograms, c.Name()) {
		_, found := findInContainer(c, isService)
		return found
	}
	return namesKubelet(text.Plain(c.Name())) || isService && slices.ContainsFunc(c.Words, isListFlag)
}

func isInKubeletUnit(c *machine.Command) bool {
	return c.Service != nil && c.Service.Name == service.Kubelet
}

var containerPrograms = []string{"docker", "podman", "nerdctl", "ctr", "rkt"}

// findKubelet reports whether the command starts a kubelet, and with what.
func findKubelet(m *machine.View, c *machine.Command) (k kubeletCommand, ok bool) {
	name := shownInLowerCase(c.Name())
	name = name[strings.LastIndexByte(name, '\\')+1:] // It may be a path of Windows.
	isService := isInKubeletUnit(c)
	k.args = c.Words[1:]
	switch {
	case c.Has("--version", "--help", "-h") && !slices.ContainsFunc(c.Words, m.Mentions.In):
		return k, false
	case name == "kubelet" || name == "kubelet.exe" || name == "kubelet-wrapper":
		return k, isService || len(k.args) > 0 && (strings.HasPrefix(k.args[0].String(), "-") || placeholder.In(k.args[0].String()))
	case name == "hyperkube" && len(k.args) > 0 && k.args[0].String() == "kubelet":
		k.args = k.args[1:]
		return k, true
	case slices.Contains(containerPrograms, name):
		return findInContainer(c, isService)
	}
	// Any other program must have the kubelet's name or unit, and one of its flags.
	k.assumed = !placeholder.In(name) || !strings.Contains(name, "kubelet")
	k.args = k.args[max(0, slices.IndexFunc(k.args, machine.IsFlag)):]
	isOther := name == "sed" || name == "grep" || m.Catalog.HasProgram(name)
	return k, (isService || strings.Contains(name, "kubelet")) && !isOther && slices.ContainsFunc(k.args, isListFlag)
}

// shownInLowerCase returns a word as a finding would show it, in lower case. That keeps the names
// of its placeholders, which too may say "kubelet".
func shownInLowerCase(word string) string { return strings.ToLower(placeholder.Redact(word)) }

// namesKubelet reports whether a word has the name of the kubelet, or of the program that once held it.
func namesKubelet(word text.Text) bool {
	s := shownInLowerCase(word.String())
	return strings.Contains(s, "kubelet") || strings.Contains(s, "hyperkube")
}

// isImage reports whether the first word that is no option is the image. A placeholder may
// stand for more options instead, if one of the later words can be the kubelet's image.
func isImage(word text.Text, later []text.Text) bool {
	s := word.String()
	if !placeholder.In(s) || namesKubelet(word) && !strings.Contains(s, "ARGS") && !strings.Contains(s, "OPTS") {
		return true
	}
	return !slices.ContainsFunc(later, func(w text.Text) bool {
		return !machine.IsFlag(w) && namesKubelet(w) && !strings.Contains(w.String(), ":/")
	})
}

// isListFlag reports whether a word is the flag for labels or for taints.
func isListFlag(word text.Text) bool {
	name, _, _ := syntax.CutFlag(word.String())
	return machine.IsFlag(word) && (name == syntax.LabelsFlag || name == syntax.TaintsFlag)
}

// switches are the options of "docker run" and its like that take no value.
var switches = []string{
	"-d", "-i", "-t", "-it", "-ti", "-dt", "-dit", "-itd", "-P", "--", "--detach", "--interactive", "--tty", "--rm", "--replace",
	"--privileged", "--init", "--read-only", "--net-host", "--no-hosts", "--oom-kill-disable", "--trust-keys-from-https",
}

// findInContainer finds a kubelet behind "docker run" and its like. Its arguments follow the
// image, and the program's name if that is given. The caller passes isKubelet if the command
// is that of the kubelet's unit.
func findInContainer(c *machine.Command, isKubelet bool) (k kubeletCommand, ok bool) {
	run := slices.IndexFunc(c.Words, func(word text.Text) bool { return word.String() == "run" })
	if run < 0 {
		return k, false
	}
	words := c.Words[run+1:]
	for len(words) > 0 && k.image.Len() == 0 {
		word := words[0]
		option, value, hasValue := word.Cut("=")
		words = words[1:]
		if !machine.IsFlag(word) {
			if isImage(word, words) {
				k.image = word
			}
			continue
		}
		if !hasValue && !slices.Contains(switches, word.String()) && len(words) > 0 && !machine.IsFlag(words[0]) {
			value, words = words[0], words[1:]
		}
		switch option.String() {
		case "-v", "--volume":
			k.mounts = append(k.mounts, value.String())
		case "--name":
			isKubelet = isKubelet || namesKubelet(value)
		case "--entrypoint":
			isKubelet = namesKubelet(value)
			if !isKubelet {
				return k, false
			}
		}
	}
	isKubelet = (isKubelet || namesKubelet(k.image)) && slices.ContainsFunc(words, isListFlag) ||
		strings.Contains(shownInLowerCase(k.image.String()), "kubelet")
	for len(words) > 0 && !machine.IsFlag(words[0]) && !placeholder.In(words[0].String()) {
		isKubelet = strings.HasSuffix(words[0].String(), "kubelet") || isKubelet && namesKubelet(words[0])
		words = words[1:]
	}
	if len(words) > 0 && c.Name() == "rkt" {
		words = words[slices.IndexFunc(words, func(word text.Text) bool { return word.String() == "--" })+1:]
	}
	k.args = words
	return k, isKubelet
}

// hostPath returns the machine's path for one that the kubelet sees.
func (k kubeletCommand) hostPath(name string) string {
	found, longest := name, 0
	for _, mount := range k.mounts {
		host, rest, _ := strings.Cut(mount, ":")
		inside, _, _ := strings.Cut(rest, ":")
		inside = strings.TrimSuffix(inside, "/")
		if len(inside) > longest && (name == inside || strings.HasPrefix(name, inside+"/")) {
			found, longest = strings.TrimSuffix(host, "/")+name[len(inside):], len(inside)
		}
	}
	return found
}
