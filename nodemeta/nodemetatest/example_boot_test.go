package nodemetatest_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"text/template"

	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodemetatest"
	"github.com/nodemark/nodemark/version"
)

// butane has a bug: it writes one flag for each taint.
const butane = `variant: fcos
version: 1.5.0
systemd:
  units:
    - name: kubelet.service
      contents: |
        [Service]
        ExecStart=/usr/bin/kubelet \
          {{- range $key, $value := .Labels }}
          --node-labels={{ $key }}={{ $value }} \
          {{- end }}
          {{- range .Taints }}
          --register-with-taints={{ .Key }}={{ .Value }}:{{ .Effect }} \
          {{- end }}
          --kubeconfig=/etc/kubernetes/kubeconfig
`

func execute(text string, spec nodemeta.Spec) []byte {
	spec.Taints = append(spec.Taints, spec.StartupTaints...)
	var out bytes.Buffer
	if err := template.Must(template.New("").Parse(text)).Execute(&out, spec); err != nil {
		panic(err)
	}
	return out.Bytes()
}

func ExampleAssertBoots() {
	t := &recorder{} // In a test, this is its *testing.T.
	taints, _ := nodemeta.ParseTaints("gpu=true:NoSchedule,spot=true:NoSchedule")
	spec := nodemeta.Spec{Labels: map[string]string{"pool": "a"}, Taints: taints}
	nodemetatest.AssertBoots(t, execute(butane, spec), version.MustParse("1.34"), spec)

	cause, _, _ := strings.Cut(t.failures, "(-want +got)")
	fmt.Print(cause)
	// Output:
	// the Node at line 8 would not have what is wanted on 1.34:
	// user-data:10: error: taint gpu=true:NoSchedule is lost: the second --register-with-taints replaces the first
}

// userData is the mended template, with all taints in one flag.
func userData(spec nodemeta.Spec) []byte {
	before, rest, _ := strings.Cut(butane, "{{- range .Taints }}")
	_, after, _ := strings.Cut(rest, "{{- end }}")
	return execute(before+`--register-with-taints={{ range $i, $t := .Taints }}{{ if $i }},{{ end }}{{ .Key }}={{ .Value }}:{{ .Effect }}{{ end }} \`+after, spec)
}

func FuzzUserData(f *testing.F) {
	nodemetatest.Seed(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		spec := nodemetatest.RegistrableSpec(data)
		nodemetatest.AssertBoots(t, userData(spec), version.MustParse("1.34"), spec)
	})
}
