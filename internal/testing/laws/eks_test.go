package laws

import (
	"bytes"
	"errors"
	"fmt"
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
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/eks"
	"github.com/nodemark/nodemark/kubeletargs/nodeadm"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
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
	if d.placeholders && d.rarely() {
		d.mayRefuse(mayHoldTaints, bothSides)
		words = slices.Insert(words, d.roll(len(words)+1), flagsToken)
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

func drawArgument(s *scene) subject {
	s.wholeItems = true
	windows := s.flip()
	extraArgs := map[bool]func(string, nodemeta.Wanted, version.Minor, kubeletargs.Options) (string, *kubeletargs.Result, error){
		false: eks.ExtraArgs, true: eks.WindowsExtraArgs,
	}[windows]
	return subject{
		file: strings.Join(s.words(4), pick(s.dice, " ", "  ")),
		edit: func(file []byte) ([]byte, nodemeta.Spec, error) {
			value, r, err := extraArgs(string(file), s.merged, s.version, s.options)
			return withDeferred([]byte(value), r, err)
		},
		read: func(t *testing.T, file []byte) []node { return []node{runScript(t, s, string(s.fill(file)), windows)} },
	}
}

// runScript gives the kubelet the argument of a script, and the script's cloud provider.
func runScript(t *testing.T, s *scene, argument string, windows bool) node {
	t.Helper()
	n := runKubelet(t, s, nil, splitLine(argument))
	switch {
	case windows:
		n.cloud = mayAdd
	case s.minor != "1.22":
		n.cloud = adds
	}
	return n
}

const nodeConfigType = "application/node.eks.aws"

func drawNodeConfig(s *scene) string {
	restyle := s.style()
	kubelet, words := "", s.words(2)
	if s.minor != "1.22" && s.roll(10) == 9 {
		words = append(words, "--config-dir=/d")
	}
	if len(words) > 0 {
		kubelet = s.list("flags", strings.Split("'"+strings.Join(words, "'\n'")+"'", "\n"))
	}
	if s.flip() {
		kubelet += under("maxPods: "+s.number()+"\n"+s.taintObjects("registerWithTaints"), "config")
	}
	return s.spell(restyle("apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n" + under(kubelet, "spec", "kubelet")))
}

func drawNodeadm(s *scene) subject {
	s.wholeItems = true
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
			*others = [][]byte{[]byte(drawNodeConfig(s))}
			s.mayRefuse(readOnlyWins, readOnlyHides)
		}
	}
	sub.around = slices.Concat(o.Before, o.After)
	original, appends := sub.file, s.rarely()
	if appends {
		sub.encodings, sub.around = nil, append(sub.around, []byte(original))
		s.mayRefuse(readOnlyWins, readOnlyHides)
	}
	sub.edit = func(file []byte) ([]byte, nodemeta.Spec, error) {
		// Append is not meant for its own result, so it is given the user's file again.
		if appends {
			return withDeferred(nodeadm.Append([]byte(original), nil, s.merged, s.version, o))
		}
		return withDeferred(nodeadm.Edit(file, s.merged, s.version, o))
	}
	sub.read = func(t *testing.T, file []byte) []node {
		var flags, settings []string
		var config []entries
		for _, data := range slices.Concat(o.Before, nodeConfigs(t, file), o.After) {
			var doc struct {
				Spec struct {
					Kubelet struct {
						Flags  []string
						Config struct {
							MaxPods int            `yaml:"maxPods"`
							Taints  *[]taintObject `yaml:"registerWithTaints"`
						}
					}
				}
			}
			check.NoError(t, yaml.Unmarshal(s.fill(data), &doc))
			flags = append(flags, doc.Spec.Kubelet.Flags...)
			if pods := doc.Spec.Kubelet.Config.MaxPods; pods != 0 {
				settings = append(settings, fmt.Sprint(pods))
			}
			if doc.Spec.Kubelet.Config.Taints != nil {
				config = append(config, objectsOf(t, *doc.Spec.Kubelet.Config.Taints))
			}
		}
		n := runKubelet(t, s, config, splitLine(strings.Join(flags, " ")))
		n.cloud, n.others = adds, append(n.others, settings...)
		return []node{n}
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
