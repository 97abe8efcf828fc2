package bench

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/mail"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	shell "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/version"
)

// userData returns base64 of a MIME message of about the given size in KiB. Half of it is
// a cloud-config, which also writes the kubelet's unit and config, and half is a script.
func userData(size int) []byte {
	indent := func(s string) string { return indented(s, 4) }
	var config strings.Builder
	config.WriteString("#cloud-config\nwrite_files:\n- path: /etc/kubernetes/kubelet.yaml\n  content: |\n" + indent(usualConfig))
	config.WriteString("- path: /etc/systemd/system/kubelet.service\n  content: |\n" + indent("[Service]\nExecStart=/usr/bin/kubelet "+strings.Join(usualFlags, " \\\n  ")))
	for i := 0; config.Len() < size<<9; i++ {
		fmt.Fprintf(&config, "- path: /etc/sysctl.d/%d.conf\n  permissions: \"0644\"\n  content: |\n%s", i, indent(strings.Repeat("net.ipv4.conf.all.forwarding = 1\n", 12)))
	}
	return base64.StdEncoding.AppendEncode(nil, []byte("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=part\n\n"+
		"--part\nContent-Type: text/cloud-config\n\n"+config.String()+"\n--part\nContent-Type: text/x-shellscript\n\n"+installScript(size<<9)+"\n--part--\n"))
}

// installScript returns a script of about the given size in bytes, which starts no kubelet.
func installScript(size int) string {
	var script strings.Builder
	script.WriteString("#!/bin/bash\nset -euo pipefail\n")
	for i := 0; script.Len() < size; i++ {
		fmt.Fprintf(&script, `# Install tool %d.
VERSION=1.%[1]d.0
mkdir -p /opt/tool-%[1]d
curl -fsSL "https://example.com/tool-%[1]d/${VERSION}/linux.tar.gz" | tar -xz -C /opt/tool-%[1]d
if [ ! -x /opt/tool-%[1]d/tool ]; then
  echo "tool %[1]d is missing" >&2
  exit 1
fi
cat >/opt/tool-%[1]d/settings <<END
version = $VERSION
log = /var/log/tool-%[1]d.log
END
`, i)
	}
	return script.String()
}

// parseOnce decodes the user data, and parses its two parts and the kubelet's config.
func parseOnce(data []byte) error {
	decoded, err := base64.StdEncoding.AppendDecode(nil, data)
	if err != nil {
		return err
	}
	message, err := mail.ReadMessage(strings.NewReader(string(decoded)))
	if err != nil {
		return err
	}
	parts := multipart.NewReader(message.Body, "part")
	parse := func(with func(io.Reader) error) error {
		part, err := parts.NextPart()
		if err != nil {
			return err
		}
		return with(part)
	}
	return errors.Join(
		parse(func(r io.Reader) error { return yaml.NewDecoder(r).Decode(new(yaml.Node)) }),
		parse(func(r io.Reader) error { _, err := shell.NewParser().Parse(r, ""); return err }),
		yaml.Unmarshal([]byte(usualConfig), new(yaml.Node)))
}

// BenchmarkBoot reads user data of 16 KiB.
func BenchmarkBoot(b *testing.B) {
	o := boot.Options{Kubernetes: version.MustParse("1.34")}
	run(b, 16, func(size int) func() bool {
		data := userData(size)
		return func() bool { return parseOnce(data) == nil }
	}, func(size int) func() bool {
		data := userData(size)
		return func() bool {
			report, err := boot.Predict("user-data", data, o)
			if err != nil {
				b.Fatal(err)
			}
			return len(report.Nodes) == 1 && len(report.Nodes[0].Spec.Labels) == 2 && len(report.Nodes[0].Spec.Taints) == 2
		}
	})
}
