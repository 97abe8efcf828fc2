package boot

import (
	"slices"
	"strings"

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

// findKubelet reports whether the command starts a kubelet, and with what.
func (m *machine) findKubelet(c *command) (k kubeletCommand, ok bool) {
	name, isService := strings.ToLower(m.unmask(c.name())), c.service != nil && c.service.name == kubeletService
	name = name[strings.LastIndexByte(name, '\\')+1:]
	switch k.args = c.words[1:]; {
	case c.has("--version", "--help", "-h") && !slices.ContainsFunc(c.words, m.mentioned.Overlaps):
		return k, false
	case name == "kubelet" || name == "kubelet.exe" || name == "kubelet-wrapper":
		return k, isService || len(k.args) > 0 && (strings.HasPrefix(k.args[0].String(), "-") || placeholder.In(k.args[0].String()))
	case name == "hyperkube" && len(k.args) > 0 && k.args[0].String() == "kubelet":
		k.args = k.args[1:]
		return k, true
	case slices.Contains([]string{"docker", "podman", "nerdctl", "ctr", "rkt"}, name):
		return m.findInContainer(c, isService)
	}
	// Any other program must have the kubelet's name or unit, and one of its flags.
	k.assumed = !placeholder.In(name) || !strings.Contains(name, "kubelet")
	k.args = k.args[max(0, slices.IndexFunc(k.args, isFlag)):]
	return k, (isService || strings.Contains(name, "kubelet")) && !slices.Contains([]string{"sed", "grep", "k3s", "rke2"}, name) && slices.ContainsFunc(k.args, isOurFlag)
}

func isFlag(word text.Text) bool { return strings.HasPrefix(word.String(), "-") }

func isOurFlag(word text.Text) bool {
	name, _, _ := syntax.CutFlag(word.String())
	return isFlag(word) && (name == syntax.LabelsFlag || name == syntax.TaintsFlag)
}

// switches are the options of "docker run" and its like that take no value.
var switches = []string{
	"-d", "-i", "-t", "-it", "-ti", "-dt", "-dit", "-itd", "-P", "--", "--detach", "--interactive", "--tty", "--rm", "--replace",
	"--privileged", "--init", "--read-only", "--net-host", "--no-hosts", "--oom-kill-disable", "--trust-keys-from-https",
}

// findInContainer finds a kubelet behind "docker run" and its like. Its arguments follow the
// image, and the program's name if that is given.
func (m *machine) findInContainer(c *command, isKubelet bool) (k kubeletCommand, ok bool) {
	run := slices.IndexFunc(c.words, func(word text.Text) bool { return word.String() == "run" })
	if run < 0 {
		return k, false
	}
	named := func(word text.Text) bool {
		s := strings.ToLower(m.unmask(word.String()))
		return strings.Contains(s, "kubelet") || strings.Contains(s, "hyperkube")
	}
	words := c.words[run+1:]
	for len(words) > 0 && k.image.Len() == 0 {
		word := words[0]
		option, value, hasValue := word.Cut("=")
		if words = words[1:]; !isFlag(word) {
			// A placeholder that is no image may stand for more options.
			if !placeholder.In(word.String()) || named(word) && !strings.Contains(word.String(), "ARGS") && !strings.Contains(word.String(), "OPTS") || !slices.ContainsFunc(words, func(w text.Text) bool { return !isFlag(w) && named(w) && !strings.Contains(w.String(), ":/") }) {
				k.image = word
			}
			continue
		}
		if !hasValue && !slices.Contains(switches, word.String()) && len(words) > 0 && !isFlag(words[0]) {
			value, words = words[0], words[1:]
		}
		switch option.String() {
		case "-v", "--volume":
			k.mounts = append(k.mounts, value.String())
		case "--name":
			isKubelet = isKubelet || named(value)
		case "--entrypoint":
			if isKubelet = named(value); !isKubelet {
				return k, false
			}
		}
	}
	isKubelet = (isKubelet || named(k.image)) && slices.ContainsFunc(words, isOurFlag) || strings.Contains(strings.ToLower(m.unmask(k.image.String())), "kubelet")
	for len(words) > 0 && !isFlag(words[0]) && !placeholder.In(words[0].String()) {
		isKubelet, words = strings.HasSuffix(words[0].String(), "kubelet") || isKubelet && named(words[0]), words[1:]
	}
	if len(words) > 0 && c.name() == "rkt" {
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
