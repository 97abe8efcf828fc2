package laws

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/eks"
	"github.com/nodemark/nodemark/kubeletargs/nodeadm"
	"github.com/nodemark/nodemark/nodemeta"
)

// words returns flags as the words of a command, some with their value apart or in quotes.
func (d *dice) words(most int) (words []string) {
	for _, flag := range d.flags(most) {
		name, value, _ := strings.Cut(flag, "=")
		switch form := d.roll(4); {
		case form == 2 && value != "":
			words = append(words, "--"+name+" "+value)
		case form == 3 && value != "":
			words = append(words, "--"+name+`="`+value+`"`)
		default:
			words = append(words, "--"+flag)
		}
	}
	return words
}

// splitLine undoes [dice.words].
func splitLine(line string) (flags []string) {
	for _, word := range strings.Fields(strings.ReplaceAll(line, `"`, "")) {
		if strings.HasPrefix(word, "--") {
			flags = append(flags, word)
		} else {
			flags[len(flags)-1] += "=" + word
		}
	}
	return flags
}

func drawScript(s *scene) subject {
	extraArgs := pick(s.dice, eks.ExtraArgs, eks.WindowsExtraArgs)
	return subject{
		file: strings.Join(s.words(4), pick(s.dice, " ", "  ")),
		edit: func(file []byte) ([]byte, nodemeta.Spec, error) {
			value, r, err := extraArgs(string(file), s.merged, s.version, s.options)
			return withDeferred([]byte(value), r, err)
		},
		read: func(t *testing.T, file []byte) []node { return []node{runKubelet(t, s, nil, splitLine(string(file)))} },
	}
}

const nodeConfigType = "application/node.eks.aws"

func drawNodeConfig(s *scene) string {
	kubelet := ""
	if words := s.words(2); len(words) > 0 {
		kubelet = s.list("flags", strings.Split("'"+strings.Join(words, "'\n'")+"'", "\n"))
	}
	if s.flip() {
		kubelet += under("maxPods: 10\n"+s.taintObjects("registerWithTaints"), "config")
	}
	config := "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n" + under(kubelet, "spec", "kubelet")
	if s.rarely() {
		var tree map[string]any
		_ = yaml.Unmarshal([]byte(config), &tree)
		data, _ := json.MarshalIndent(tree, "", "  ")
		config = string(data) + "\n"
	}
	return config
}

// unedited has words of the errors for what only a change to another NodeConfig could do.
var unedited = []string{"is not edited", "cannot reach the Node"}

func drawNodeadm(s *scene) subject {
	sub := subject{encodings: []encoding{crlf, inBase64, inGzip}}
	if s.flip() {
		sub.file = drawNodeConfig(s)
	} else {
		sub.file = "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"B\"\n\n--B\nContent-Type: text/x-shellscript\n\n#!/bin/sh\n"
		for range s.roll(4) {
			sub.file += "\n--B\nContent-Type: " + nodeConfigType + "\n"
			switch s.roll(5) {
			case 3:
				sub.file += "\n" + string(inBase64.encode(drawNodeConfig(s)))
			case 4:
				var body strings.Builder
				w := quotedprintable.NewWriter(&body)
				_, _ = io.WriteString(w, remark.ReplaceAllString(drawNodeConfig(s), ""))
				_ = w.Close()
				sub.file += "Content-Transfer-Encoding: quoted-printable\n\n" + strings.ReplaceAll(body.String(), "\r\n", "\n")
			default:
				sub.file += "\n" + drawNodeConfig(s)
			}
		}
		sub.file += "\n--B--\n"
	}
	o := nodeadm.Options{Options: s.options}
	for _, others := range []*[][]byte{&o.Before, &o.After} {
		if s.rarely() {
			*others, sub.mayRefuse = [][]byte{[]byte(drawNodeConfig(s))}, unedited
		}
	}
	original, appends := sub.file, s.rarely()
	if appends {
		sub.encodings, sub.mayRefuse = nil, unedited
	}
	sub.edit = func(file []byte) ([]byte, nodemeta.Spec, error) {
		// Append is not meant for its own result, so it is given the user's file again.
		if appends {
			return withDeferred(nodeadm.Append([]byte(original), nil, s.merged, s.version, o))
		}
		return withDeferred(nodeadm.Edit(file, s.merged, s.version, o))
	}
	sub.read = func(t *testing.T, file []byte) []node {
		var flags []string
		var config []entries
		for _, data := range slices.Concat(o.Before, nodeConfigs(t, file), o.After) {
			var doc struct {
				Spec struct {
					Kubelet struct {
						Flags  []string
						Config struct {
							Taints *[]taintObject `yaml:"registerWithTaints"`
						}
					}
				}
			}
			check.NoError(t, yaml.Unmarshal(data, &doc))
			if flags = append(flags, doc.Spec.Kubelet.Flags...); doc.Spec.Kubelet.Config.Taints != nil {
				config = append(config, objectsOf(t, *doc.Spec.Kubelet.Config.Taints))
			}
		}
		return []node{runKubelet(t, s, config, splitLine(strings.Join(flags, " ")))}
	}
	return sub
}

// nodeConfigs returns the NodeConfigs of user data.
func nodeConfigs(t *testing.T, userData []byte) (configs [][]byte) {
	t.Helper()
	if !bytes.HasPrefix(userData, []byte("MIME-Version")) && !bytes.HasPrefix(userData, []byte("Content-Type")) {
		return [][]byte{userData}
	}
	message, err := mail.ReadMessage(bytes.NewReader(userData))
	check.NoError(t, err)
	_, parameters, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	check.NoError(t, err)
	for parts := multipart.NewReader(message.Body, parameters["boundary"]); ; {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return configs
		}
		check.NoError(t, err)
		body, err := io.ReadAll(part)
		check.NoError(t, err)
		if !strings.HasPrefix(part.Header.Get("Content-Type"), nodeConfigType) {
			continue
		}
		if !bytes.Contains(body, []byte(":")) {
			body = inBase64.decode(t, body)
		}
		configs = append(configs, body)
	}
}
