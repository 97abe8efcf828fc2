package nodeadm_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/nodeadm"
	"github.com/nodemark/nodemark/nodemeta/nodemetatest"
	"github.com/nodemark/nodemark/version"
)

const (
	header = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n"
	pool   = "labels: tier=gpu\ntaints: gpu=true:NoSchedule"
)

var v134 = version.MustParse("1.34")

func kubelet(fields string) string { return header + "spec: {kubelet: {" + fields + "}}\n" }

func sample(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/userdata.mime")
	check.NoError(t, err)
	return data
}

func TestRead(t *testing.T) {
	json := `{"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig", "spec": {"kubelet": {"config": {"maxPods": 99}, "flags": ["'--a=b c'"]}}}`
	for _, data := range []string{string(sample(t)), strings.ReplaceAll(string(sample(t)), "\n", "\r\n")} {
		in, err := nodeadm.Read([]byte(data), []byte(json))
		check.NoError(t, err)
		check.Equal(t, in.Args, []string{"--node-labels=team=ml,tier=web", "--v=2", "--node-labels", "zone=a", "--system-reserved=cpu=1, memory=1Gi", "--a=b c"})
		check.Contains(t, string(in.Config), "maxPods: 99", "memory.available", "nodefs.available")

		node, err := kubeletargs.Predict(in, v134)
		check.NoError(t, err)
		check.Equal(t, node.Spec.Taints, check.Taints(t, "second:NoSchedule"))
		check.Contains(t, fmt.Sprint(node.Lost), "taint first=:NoSchedule")
		source, err := kubeletargs.Import("user data", in)
		check.NoError(t, err)
		check.Equal(t, source.Spec.Taints, check.Taints(t, "first:NoSchedule,second:NoSchedule"))
	}
}

func TestBadUserData(t *testing.T) {
	mime := "Content-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: %s\n\n%s\n--B--\n"
	for text, says := range map[string]string{
		"YXBpVmVyc2lvbg==":                                      "base64",
		header + "---\n" + header:                               ":4: a second document",
		header + "spec: [":                                      "not YAML",
		header + "spec: x":                                      ":3: spec, spec.kubelet",
		kubelet("flags: --a"):                                   "must be a list",
		kubelet("flags: [{a: b}]"):                              "one string",
		kubelet(`flags: ["--a\n", --b]`):                        "line break",
		kubelet(`flags: ['--node-labels="a=b']`):                "spec.kubelet.flags",
		kubelet("config: {a: {{ b }}}"):                         "quote it",
		kubelet("flags: ['--v={{ v }}']"):                       ":3: this placeholder would be cut",
		kubelet("flags: [5]"):                                   ":3: a flag must be one string",
		kubelet("flags: [yes]"):                                 ":3: a flag must be one string",
		"kind: NodeConfig\napiVersion: node.eks.aws/v1\n":       ":2: nodeadm refuses any other apiVersion",
		"kind: Nodeconfig\napiVersion: node.eks.aws/v1alpha1\n": ":1: nodeadm refuses any other kind",
		"---\n---\n" + header:                                   "not a NodeConfig",
		"#!/bin/sh\necho\n":                                     "not a NodeConfig",
		b64(b64(header)):                                        "not a NodeConfig",
		zipped(zipped(header)):                                  "UTF-8",
		zipped(header)[:20]:                                     "damaged",
		"\n" + message(part(nodeConfig, header)):                "does not take this for a MIME message",
		"Content-Type: multipart/mixed; boundary=//\n\n--//--":  "boundary in double quotes",
		fmt.Sprintf(mime, "text/plain; charset", "x"):           ":4: nodeadm refuses a message in which a Content-Type",
		message("--B\nContent-Type: text/plain\n#!/bin/sh\n"):   ":5: nodeadm cannot read",
		strings.Replace(message(part(nodeConfig, header)), "--B\n", "--B\r\n", 1):         "same line break",
		message(part(nodeConfig+"\nContent-Transfer-Encoding: quoted-printable", "\x01")): ":8: this line is not quoted-printable",
		fmt.Sprintf(mime, "application/node.eks.aws", header+"spec: x"):                   ":8:",
		strings.TrimSuffix(fmt.Sprintf(mime, "text/plain", "x"), "B--\n"):                 "boundary",
	} {
		_, err := nodeadm.Read([]byte(text))
		check.Error(t, err, says)
		_, _, err = nodeadm.Edit([]byte(text), check.Merged(t), v134, kubeletargs.Options{})
		check.Error(t, err, says)
	}
	_, err := nodeadm.Read()
	check.Error(t, err, "no user data")
	_, err = nodeadm.Read([]byte(message(part("text/plain", "x"))))
	check.Error(t, err, "no part")
}

func TestEdit(t *testing.T) {
	for _, minor := range []string{"1.22", "1.34"} {
		v := version.MustParse(minor)
		got, _, err := nodeadm.Edit(sample(t), check.Merged(t, pool), v, kubeletargs.Options{})
		check.NoError(t, err)
		check.Golden(t, "testdata/userdata-"+minor+".golden", string(got))
		in, err := nodeadm.Read(got)
		check.NoError(t, err)
		nodemetatest.AssertRegisters(t, in, v, check.Merged(t, "labels: team=ml,zone=a\ntaints: first:NoSchedule,second:NoSchedule", pool).Spec())
	}
	got, _, err := nodeadm.Edit([]byte(kubelet("flags: [--node-labels=a]")), check.Merged(t, "remove: {labels: a}"), v134, kubeletargs.Options{})
	check.NoError(t, err)
	check.Equal(t, string(got), kubelet(""))
}

func TestEditRefuses(t *testing.T) {
	for text, says := range map[string]string{
		kubelet("flags: [--node-labels=k8s.io/a]"):             "user data:3: labels[k8s.io/a]",
		kubelet(`flags: ['--node-\labels=a']`):                 "item of its own",
		header + "spec: {kubelet: {flags: &f [--v=2]}}\nx: *f": "anchor",
	} {
		_, _, err := nodeadm.Edit([]byte(text), check.Merged(t, pool+"\nremove: {labels: a}"), v134, kubeletargs.Options{})
		check.Error(t, err, says)
	}
}

func FuzzEdit(f *testing.F) {
	f.Add(sample(f))
	f.Add([]byte(kubelet("flags: [--register-with-taints=a:NoSchedule], config: {nodeLabels: {a: b}}")))
	f.Add([]byte{})
	f.Add([]byte(b64(zipped(message(part("text/plain", "x"))))))
	f.Add([]byte(message(part(nodeConfig+"\nContent-Transfer-Encoding: quoted-printable", kubelet("flags: [--v=3D2]")), part(nodeConfig, b64(header)))))
	m := check.Merged(f, pool)
	f.Fuzz(func(t *testing.T, data []byte) {
		once, r, err := nodeadm.Edit(data, m, v134, kubeletargs.Options{})
		if err != nil {
			return
		}
		in, err := nodeadm.Read(once)
		check.NoError(t, err)
		got, err := kubeletargs.Predict(in, v134)
		check.NoError(t, err)
		check.Equal(t, got.Spec.Labels, r.Labels)
		for _, taint := range r.Taints {
			check.Equal(t, slices.Contains(got.Spec.Taints, taint), true)
		}
		twice, _, err := nodeadm.Edit(once, m, v134, kubeletargs.Options{})
		check.NoError(t, err)
		check.Equal(t, string(twice), string(once))
	})
}
