package machine_test

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

func TestPredictFS(t *testing.T) {
	const packaged = "/usr/lib/systemd/system/kubelet.service"
	unit := Lines("[Service]", "EnvironmentFile=-/etc/default/kubelet", "ExecStart=/usr/bin/kubelet --node-labels=a=1 $ARGS")
	with := func(args string) string { return "[Service]\nEnvironment=\"ARGS=" + args + "\"\n" }
	for _, tc := range []struct {
		Row
		files map[string]string
	}{
		{Row{Name: "empty"}, nil},
		{Row{Name: "what is absent is empty", Want: "systemd@3 joins a=1"},
			map[string]string{packaged: unit, "/lib": "-> usr/lib", "/usr/bin/kubelet": "\x7fELF" + strings.Repeat("x", boot.MaxSize)}},
		{Row{Name: "config and drop-ins", Want: "systemd@3 joins a=1 d=:NoSchedule [error Lost@3]", Says: []string{"etc/c.yaml:3"}}, map[string]string{
			packaged: unit, DropIn: with("--config=/etc/c.yaml --config-dir=/etc/d"),
			"/etc/c.yaml":     Lines(ConfigHeader, "registerWithTaints: [{key: c, effect: NoSchedule}]"),
			"/etc/d/a/b.conf": Lines(ConfigHeader, "registerWithTaints: [{key: d, effect: NoSchedule}]"),
		}},
		{Row{Name: "absent config", Want: "systemd@3 fails [error Invalid@2]"}, map[string]string{packaged: unit, DropIn: with("--config=/etc/c.yaml")}},
		{Row{Name: "absent environment file", Want: "systemd@3 fails [error Invalid@2]"},
			map[string]string{packaged: unit, DropIn: "[Service]\nEnvironmentFile=/e"}},
		{Row{Name: "links stay inside", Want: "systemd@3 joins a=1,b=2"}, map[string]string{
			UnitFile: "-> /opt/k", "/opt/k": unit, "/etc/default": "-> ../../../srv", "/srv/kubelet": "ARGS=--node-labels=b=2",
		}},
		{Row{Name: "a loop of links", Want: "systemd@3 joins a=1"}, map[string]string{packaged: unit, "/etc/default/kubelet": "-> kubelet"}},
		{Row{Name: "masked unit", Want: "[note Unread@3]", Says: []string{"masked"}}, map[string]string{packaged: unit, UnitFile: "-> /dev/null"}},
		{Row{Name: "masked drop-in", Want: "systemd@3 joins a=1"},
			map[string]string{packaged: unit, packaged + ".d/20-mine.conf": with("--node-labels=b=2"), DropIn: "-> /dev/null"}},
		{Row{Name: "a backup and a file that nothing names", Want: "systemd@3 joins a=1; [note Unread@1, note Unread@2]"}, map[string]string{
			packaged: unit, DropIn + ".bak": with("--node-labels=b=2"), "/etc/sysconfig/kubelet": "ARGS=--node-labels=c=3",
		}},
		{Row{Name: "UTF-16 environment file", Want: "systemd@3 joins a=1 [error Lost@1]"},
			map[string]string{packaged: unit, "/etc/default/kubelet": InUTF16("ARGS=--node-labels=b=2")}},
		{Row{Name: "wrapper", Want: "systemd@2 joins a=1"}, map[string]string{
			UnitFile: "[Service]\nEnvironment=A=1\nExecStart=/opt/w", "/opt/w": "#!/bin/sh\nexec kubelet --node-labels=a=${A:-0}",
		}},
	} {
		t.Run(tc.Name, func(t *testing.T) {
			report, err := boot.PredictFS(RootOf(tc.files), tc.Options())
			check.NoError(t, err)
			tc.Check(t, report)
		})
	}
}

type forbiddenFS struct{ fs.FS }

func (f forbiddenFS) Open(name string) (fs.File, error) {
	if strings.HasSuffix(name, ".service") {
		return nil, fs.ErrPermission
	}
	return f.FS.Open(name)
}

func TestPredictFSRefuses(t *testing.T) {
	_, err := boot.PredictFS(RootOf(map[string]string{UnitFile: strings.Repeat("#", boot.MaxSize+1)}), boot.Options{})
	check.Error(t, err, "etc/systemd/system/kubelet.service", "4 MiB")
	if _, err := boot.PredictFS(forbiddenFS{fstest.MapFS{}}, boot.Options{}); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("a file that cannot be read gives %v", err)
	}
	absent, _ := fs.Sub(fstest.MapFS{}, "absent")
	if _, err := boot.PredictFS(absent, boot.Options{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent root gives %v", err)
	}
}
