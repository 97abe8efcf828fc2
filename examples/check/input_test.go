//go:build unix

package main

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

func TestAPipeIsNotOpened(t *testing.T) {
	tree(t, map[string]string{
		"etc/systemd/system/kubelet.service":          "[Service]\nEnvironmentFile=-/pipe\nExecStart=/bin/kubelet --node-labels=a=b\n",
		"etc/systemd/system/kubelet.service.d/a.conf": "",
	})
	check.NoError(t, syscall.Mkfifo("pipe", 0o600))
	check.NoError(t, syscall.Mkfifo("etc/systemd/system/kubelet.service.d/b.conf", 0o600))
	check.NoError(t, os.Symlink("pipe", "link.sh"))
	for _, args := range [][]string{{"."}, {"-root", "."}} {
		_, stdout, _ := execute("", args...)
		check.Contains(t, stdout, "label a=b")
	}
	code, _, _ := execute("", "-root", "pipe")
	check.Equal(t, code, exitCannotRun)
}

func TestNoInputActsInALog(t *testing.T) {
	const hostile = "a\n::error::\x1b[2J\u009b##[error]"
	lost := script("--register-with-taints=a:NoSchedule --register-with-taints=b:NoSchedule --node-labels=c=$C")
	tree(t, map[string]string{
		hostile: lost, "::error::": lost, "value": script("'--node-labels=" + hostile + "' '--config=" + hostile + "'"),
		hostile + ".large": strings.Repeat("x", boot.MaxSize+1),
	})
	for _, format := range []string{"text", "json", "github"} {
		for _, args := range [][]string{{"."}, {hostile + ".large"}, {hostile + ".gone"}, {"-root", hostile}, {"-" + hostile}} {
			_, stdout, stderr := execute("", append([]string{"-format", format}, args...)...)
			text := "\n" + stdout + stderr
			check.Contains(t, text, "[2J")
			if strings.Contains(text, "\n::error::") || strings.Contains(text, "##[") || strings.ContainsAny(text, "\x1b\u009b") {
				t.Errorf("-format %s %q prints %q", format, args, text)
			}
		}
	}
}

func TestANoteNamesItsFlag(t *testing.T) {
	_, stdout, _ := execute(script("--node-labels=a=$A"), "-")
	check.Contains(t, stdout, " (-var fills in a placeholder)\n")
}
