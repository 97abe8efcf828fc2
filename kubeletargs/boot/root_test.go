package boot

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/nodemark/nodemark/internal/testing/check"
)

// linkedFS is a root with symbolic links, which it does not follow by itself.
type linkedFS struct {
	fs.FS
	links map[string]string
}

func (l linkedFS) ReadLink(name string) (string, error) {
	if target, ok := l.links[name]; ok {
		return target, nil
	}
	return "", fs.ErrInvalid
}

// rootOf returns a root with the files. A content that starts with "-> " is a link.
func rootOf(files map[string]string) fs.FS {
	plain, links := fstest.MapFS{}, map[string]string{}
	for name, content := range files {
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			links[name[1:]], content = target, ""
		}
		plain[name[1:]] = &fstest.MapFile{Data: []byte(content)}
	}
	return linkedFS{plain, links}
}

func TestPredictFS(t *testing.T) {
	const packaged = "/usr/lib/systemd/system/kubelet.service"
	unit := lines("[Service]", "EnvironmentFile=-/etc/default/kubelet", "ExecStart=/usr/bin/kubelet --node-labels=a=1 $ARGS")
	with := func(args string) string { return "[Service]\nEnvironment=\"ARGS=" + args + "\"\n" }
	for _, tc := range []struct {
		row
		files map[string]string
	}{
		{row{name: "empty"}, nil},
		{row{name: "what is absent is empty", want: "systemd@3 joins a=1"}, map[string]string{packaged: unit, "/lib": "-> usr/lib", "/usr/bin/kubelet": "\x7fELF" + strings.Repeat("x", MaxSize)}},
		{row{name: "config and drop-ins", want: "systemd@3 joins a=1 d=:NoSchedule [error Lost@3]", says: []string{"etc/c.yaml:3"}}, map[string]string{
			packaged: unit, dropIn: with("--config=/etc/c.yaml --config-dir=/etc/d"),
			"/etc/c.yaml":     lines(configHeader, "registerWithTaints: [{key: c, effect: NoSchedule}]"),
			"/etc/d/a/b.conf": lines(configHeader, "registerWithTaints: [{key: d, effect: NoSchedule}]"),
		}},
		{row{name: "absent config", want: "systemd@3 fails [error Invalid@2]"}, map[string]string{packaged: unit, dropIn: with("--config=/etc/c.yaml")}},
		{row{name: "absent environment file", want: "systemd@3 fails [error Invalid@2]"}, map[string]string{packaged: unit, dropIn: "[Service]\nEnvironmentFile=/e"}},
		{row{name: "links stay inside", want: "systemd@3 joins a=1,b=2"}, map[string]string{
			unitFile: "-> /opt/k", "/opt/k": unit, "/etc/default": "-> ../../../srv", "/srv/kubelet": "ARGS=--node-labels=b=2",
		}},
		{row{name: "a loop of links", want: "systemd@3 joins a=1"}, map[string]string{packaged: unit, "/etc/default/kubelet": "-> kubelet"}},
		{row{name: "masked unit", want: "[note Unread@3]", says: []string{"masked"}}, map[string]string{packaged: unit, unitFile: "-> /dev/null"}},
		{row{name: "masked drop-in", want: "systemd@3 joins a=1"}, map[string]string{packaged: unit, packaged + ".d/20-mine.conf": with("--node-labels=b=2"), dropIn: "-> /dev/null"}},
		{row{name: "a backup and a file that nothing names", want: "systemd@3 joins a=1; [note Unread@1, note Unread@2]"}, map[string]string{
			packaged: unit, dropIn + ".bak": with("--node-labels=b=2"), "/etc/sysconfig/kubelet": "ARGS=--node-labels=c=3",
		}},
		{row{name: "UTF-16 environment file", want: "systemd@3 joins a=1 [error Lost@1]"}, map[string]string{packaged: unit, "/etc/default/kubelet": inUTF16("ARGS=--node-labels=b=2")}},
		{row{name: "wrapper", want: "systemd@2 joins a=1"}, map[string]string{
			unitFile: "[Service]\nEnvironment=A=1\nExecStart=/opt/w", "/opt/w": "#!/bin/sh\nexec kubelet --node-labels=a=${A:-0}",
		}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			report, err := PredictFS(rootOf(tc.files), tc.options())
			check.NoError(t, err)
			tc.check(t, report)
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
	_, err := PredictFS(rootOf(map[string]string{unitFile: strings.Repeat("#", MaxSize+1)}), Options{})
	check.Error(t, err, "etc/systemd/system/kubelet.service", "4 MiB")
	if _, err := PredictFS(forbiddenFS{fstest.MapFS{}}, Options{}); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("a file that cannot be read gives %v", err)
	}
	absent, _ := fs.Sub(fstest.MapFS{}, "absent")
	if _, err := PredictFS(absent, Options{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent root gives %v", err)
	}
}
