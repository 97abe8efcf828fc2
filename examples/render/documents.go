package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/kubeletargs/nodeadm"
	"github.com/nodemark/nodemark/kubeletargs/quote"
	"github.com/nodemark/nodemark/nodemeta"
)

func asKubeadm(j *job, m *nodemeta.Merged) (*output, error) {
	// kubeadm's placeholders are filled in at boot.
	j.base.Templated = true
	args, err := namedArgs(j.base.Args)
	if err != nil {
		return nil, err
	}
	r, err := kubeadm.Render(kubeadm.NodeRegistration{KubeletExtraArgs: args}, m, j.minor, j.options)
	if err != nil {
		return nil, err
	}
	text, err := kubeadm.Marshal(r.NodeRegistration, j.minor)
	if err != nil {
		return nil, err
	}
	out := &output{text: string(text), deferred: r.Deferred, warnings: r.Warnings, registered: map[nodemeta.Key]carried{}}
	inFlags, err := kubeadm.Import("base", kubeadm.NodeRegistration{KubeletExtraArgs: r.KubeletExtraArgs})
	out.carry(nodemeta.Spec{Taints: r.Taints}, "config")
	out.carry(inFlags.Spec, "flag")
	return out, err
}

func asNodeadm(j *job, m *nodemeta.Merged) (*output, error) {
	base, err := nodeConfig(j.base.Args, j.base.Config)
	if err != nil {
		return nil, err
	}
	j.file = base
	return edit(j, m)
}

func asBottlerocket(j *job, m *nodemeta.Merged) (*output, error) {
	m, others, err := overArgs(j, m)
	if err == nil && len(others) > 0 {
		err = errors.New("-arg: Bottlerocket has no place for a kubelet's other flags; leave them out, or use -edit with its settings")
	}
	if err != nil {
		return nil, err
	}
	return edit(j, m)
}

func asK3s(j *job, m *nodemeta.Merged) (*output, error) {
	m, others, err := overArgs(j, m)
	if err != nil {
		return nil, err
	}
	if len(others) > 0 && (j.dropIn || len(j.before) > 0) {
		j.file = []byte("kubelet-arg+:\n")
	} else if len(others) > 0 {
		j.file = []byte("kubelet-arg:\n")
	}
	for _, arg := range others {
		j.file = fmt.Appendf(j.file, "  - %q\n", arg.Name+"="+arg.Value)
	}
	return edit(j, m)
}

// overArgs puts m over the labels and taints of the existing arguments, for a format
// that has fields for those, and returns the other arguments.
func overArgs(j *job, m *nodemeta.Merged) (*nodemeta.Merged, []kubeadm.Arg, error) {
	if len(j.base.Args) == 0 {
		return m, nil, nil
	}
	if j.options.KeepRegistered || j.options.Templated {
		return nil, nil, fmt.Errorf("-arg: -format %s takes it only without -keep-registered and -templated; use -edit", j.name)
	}
	args, err := namedArgs(j.base.Args)
	if err != nil {
		return nil, nil, err
	}
	base, err := kubeletargs.Import("base", j.base)
	if err == nil {
		m, err = m.Over(base)
	}
	return m, slices.DeleteFunc(args, func(a kubeadm.Arg) bool {
		name := strings.ReplaceAll(a.Name, "_", "-")
		return name == "node-labels" || name == "register-with-taints"
	}), err
}

// namedArgs returns each flag of the words with its value.
func namedArgs(words []string) ([]kubeadm.Arg, error) {
	var args []kubeadm.Arg
	for ; len(words) > 0; words = words[1:] {
		name, value, hasValue := strings.Cut(words[0], "=")
		switch {
		case !strings.HasPrefix(name, "-"):
			return nil, fmt.Errorf("-arg %q belongs to no flag; write --name=value", words[0])
		case hasValue:
		case len(words) > 1 && !strings.HasPrefix(words[1], "-"):
			value, words = words[1], words[1:]
		default:
			value = "true"
		}
		args = append(args, kubeadm.Arg{Name: strings.TrimLeft(name, "-"), Value: value})
	}
	return args, nil
}

// nodeConfig wraps the existing invocation in a NodeConfig.
func nodeConfig(args []string, config []byte) ([]byte, error) {
	var doc struct {
		APIVersion string `yaml:"apiVersion"`
		Kind       string
		Spec       struct {
			Kubelet struct {
				Flags  []string   `yaml:",omitempty"`
				Config *yaml.Node `yaml:",omitempty"`
			}
		} `yaml:",omitempty"`
	}
	doc.APIVersion, doc.Kind = "node.eks.aws/v1alpha1", "NodeConfig"
	for _, word := range args {
		// nodeadm passes flags through systemd, which strips shell-like quotes.
		quoted, err := quote.JoinShell([]string{word})
		if err != nil {
			return nil, blame("-arg", err)
		}
		doc.Spec.Kubelet.Flags = append(doc.Spec.Kubelet.Flags, quoted)
	}
	var parsed, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(config))
	if err := decoder.Decode(&parsed); err == nil {
		doc.Spec.Kubelet.Config = parsed.Content[0]
	} else if !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("-config: %w", err)
	}
	if decoder.Decode(&second) == nil && len(second.Content[0].Content) > 0 {
		return nil, fmt.Errorf("-config: line %d: a NodeConfig has no place for a second document; remove it", second.Line)
	}

	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(doc), encoder.Close()); err != nil {
		return nil, err
	}
	read, err := nodeadm.Read(text.Bytes())
	if err == nil && !slices.Equal(read.Args, args) {
		err = errors.New("-arg: nodeadm cannot pass on a word with a backslash or with both kinds of quote; move that setting into -config")
	}
	return text.Bytes(), err
}
