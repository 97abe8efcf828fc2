//go:build unix

package main

import (
	"encoding/json"
	"net/url"
	"os"
	"path"
	"regexp"
	"strconv"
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
	check.NoError(t, syscall.Mkfifo(".gitignore", 0o600))
	check.NoError(t, syscall.Mkfifo(configName, 0o600))
	check.NoError(t, os.Symlink("pipe", "link.sh"))
	for _, args := range [][]string{{"-v", "."}, {"-root", "."}} {
		_, stdout, _ := execute("", args...)
		check.Contains(t, stdout, "label a=b")
	}
	code, _, _ := execute("", "-root", "pipe")
	check.Equal(t, code, exitCannotRun)
}

const hostile = "a\n::error::\x1b[2J\u009b##[error]"

func hostileTree(t *testing.T) {
	lost := script(losesTaint + " --node-labels=c=$C")
	tree(t, map[string]string{
		hostile: lost, "::error::": lost, "value": script("'--node-labels=" + hostile + "' '--config=" + hostile + "'"),
		"escape":           script("'--register-with-taints=\x1b[2J:No\u009b' # nodemark:ignore \x1b[2J"),
		hostile + ".large": strings.Repeat("x", boot.MaxSize+1),
	})
}

func checkInert(t *testing.T, output string) {
	t.Helper()
	check.Contains(t, output, "2J")
	if strings.Contains("\n"+output, "\n::error::") || strings.Contains(output, "##[") || strings.ContainsAny(output, "\x1b\u009b") {
		t.Errorf("the output is %q", output)
	}
}

func TestNoInputActsInALog(t *testing.T) {
	hostileTree(t)
	check.NoError(t, os.Mkdir(hostile+".d", 0o700))
	check.NoError(t, os.WriteFile(hostile+".d/"+configName, []byte(strconv.QuoteToASCII(hostile)+": 1"), 0o600))
	for format := range formats {
		for _, args := range [][]string{{"-v", "-exclude", "*.d", "."}, {"."}, {hostile + ".large"}, {hostile + ".gone"}, {"-root", hostile}, {"-" + hostile}} {
			_, stdout, stderr := execute("", append([]string{"-format", format}, args...)...)
			checkInert(t, stdout+stderr)
		}
	}
}

func TestNoInputSteersATerminal(t *testing.T) {
	hostileTree(t)
	ownStyles := regexp.MustCompile(`\x1b\[[\d;]+m`)
	checkInert(t, ownStyles.ReplaceAllString(onScreen(t, screen{isTerminal: true, hasColour: true}, "-v", "."), ""))
}

func TestANameReadsBack(t *testing.T) {
	names := []string{hostile, "a,b: c%41#d?.sh", "größe.sh"}
	files := map[string]string{}
	for _, name := range names {
		files[name] = script(losesTaint)
	}
	tree(t, files)
	check.Equal(t, reportOf(t, ".").Read, names)

	_, stdout, _ := execute("", "-format", "sarif", ".")
	var log sarifLog
	check.NoError(t, json.Unmarshal([]byte(stdout), &log))
	for i, name := range names {
		uri, err := url.Parse(log.Runs[0].Results[i].Locations[0].PhysicalLocation.ArtifactLocation.URI)
		check.NoError(t, err)
		check.Equal(t, path.Clean(uri.Path), name)
	}

	_, stdout, _ = execute("", "-format", "github", ".")
	check.Contains(t, stdout, "::error file=a%2Cb%3A c%2541#d?.sh,line=2,title=Lost::")
}
