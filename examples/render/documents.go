package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/kubeletargs/nodeadm"
	"github.com/nodemark/nodemark/kubeletargs/quote"
	"github.com/nodemark/nodemark/nodemeta"
)

func asKubeadm(j *job, m *nodemeta.Merged) (*output, error) {
	// kubeadm's placeholders are filled in at boot.
	j.base.Templated = true
	var base kubeadm.NodeRegistration
	for words := j.base.Args; len(words) > 0; words = words[1:] {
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
		base.KubeletExtraArgs = append(base.KubeletExtraArgs, kubeadm.Arg{Name: strings.TrimLeft(name, "-"), Value: value})
	}
	r, err := kubeadm.Render(base, m, j.minor, kubeadm.Options{Options: j.options})
	if err != nil {
		return nil, err
	}
	text, err := kubeadm.Marshal(r.NodeRegistration, j.minor)
	return &output{string(text), r.Deferred, r.Warnings, "config"}, err
}

func asNodeadm(j *job, m *nodemeta.Merged) (*output, error) {
	base, err := nodeConfig(j.base.Args, j.base.Config)
	if err != nil {
		return nil, err
	}
	text, r, err := nodeadm.Edit(base, m, j.minor, j.options)
	if err != nil {
		return nil, err
	}
	out := outputOf(r)
	out.text = string(text)
	return out, nil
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
			return nil, fmt.Errorf("-arg: %w", err)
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
