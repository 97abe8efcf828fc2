package laws

import (
	"regexp"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
)

const option = "--kubelet-extra-args"

// drawCall returns a call of bootstrap.sh, on one line or on several.
func drawCall(s *scene) string {
	blank := pick(s.dice, " ", " \\\n  ")
	call := pick(s.dice, "", "sudo ") + "/etc/eks/bootstrap.sh c" + pick(s.dice, "", blank+"--use-max-pods false")
	if s.rarely() {
		return call
	}
	argument, quote := strings.Join(s.words(3), " "), "'"
	if !strings.Contains(argument, `"`) && s.flip() {
		quote = `"`
	}
	return call + blank + option + " " + quote + argument + quote + pick(s.dice, "", blank+"--dns-cluster-ip 10.0.0.10", " >/var/log/boot")
}

// drawScript returns user data that calls bootstrap.sh, for [boot.Edit].
func drawScript(s *scene) subject {
	s.wholeItems = true
	script := "#!/bin/bash\n" + pick(s.dice, "", "echo \"with "+option+" '' now\"\n", "# "+option+" '--node-labels=a=dead'\n")
	if s.rarely() {
		script += "if [ -f /a ]; then\n" + drawCall(s) + s.comment() + "\nelse\n" + drawCall(s) + "\nfi\n"
	} else {
		script += drawCall(s) + s.comment() + "\n"
	}
	script = s.spell(script)
	const head = "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"B\"\n\n--B\nContent-Type: text/x-shellscript\n"
	return subject{
		file: pick(s.dice,
			script,
			"#cloud-config\nruncmd:\n- |\n"+indent(script, "  "),
			head+"\n"+script+"\n--B--\n",
			head+"Content-Transfer-Encoding: base64\n\n"+string(inBase64.encode(script))+"\n--B--\n",
		),
		encodings: []encoding{inBase64, inGzip},
		edit: func(file []byte) ([]byte, nodemeta.Spec, error) {
			edited, r, err := boot.Edit(file, s.merged, s.version, boot.EditOptions{Options: s.options})
			if err != nil {
				return edited, nodemeta.Spec{}, err
			}
			return edited, r.Deferred, nil
		},
		read: func(t *testing.T, file []byte) []node { return readScript(t, s, string(file)) },
	}
}

var argumentOfCall = regexp.MustCompile(` ` + option + ` (?:'([^']*)'|"([^"]*)")`)

// readScript returns a Node for each call. All else in the script counts among their other flags.
func readScript(t *testing.T, s *scene, file string) (nodes []node) {
	t.Helper()
	if _, body, isEncoded := strings.Cut(file, "base64\n\n"); isEncoded {
		file = string(inBase64.decode(t, []byte(strings.TrimSuffix(body, "--B--\n"))))
	}
	var rest []string
	for line := range strings.Lines(strings.ReplaceAll(string(s.fill([]byte(file))), "\\\n", "")) {
		if strings.Contains(line, "bootstrap.sh") {
			argument := ""
			if match := argumentOfCall.FindStringSubmatch(line); match != nil {
				argument, line = match[1]+match[2], strings.Replace(line, match[0], "", 1)
			}
			nodes = append(nodes, runScript(t, s, argument, false))
		}
		rest = append(rest, strings.Fields(line)...)
	}
	for i := range nodes {
		nodes[i].others = append(nodes[i].others, rest...)
	}
	return nodes
}
