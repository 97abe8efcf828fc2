package service_test

import (
	"testing"

	"github.com/nodemark/nodemark/internal/boot/machine"
	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

func TestUnit(t *testing.T) {
	unit := func(settings ...string) string { return "[Service]\n" + Lines(settings...) }
	CheckRows(t, []Row{
		{Name: "continued", File: unit(`ExecStart=/usr/bin/kubelet \`, `# --node-labels=x=1 \`, ` --node-labels "a=\x31" \`,
			` --register-with-taints=t:NoSchedule`), Want: "systemd@2 joins a=1 t=:NoSchedule"},
		{Name: "no header", File: `ExecStart=-@/usr/bin/kubelet kubelet --node-labels=a=1`, Want: "systemd@1 joins a=1"},
		{Name: "variables", File: unit(`Environment=V=1 "A=--v=2 --node-labels='b=2'"`, `ExecStart=kubelet $A --node-labels=a=${V} --x \;`),
			Want: "systemd@3 joins a=1,b=2"},
		{Name: "no expansion", File: unit(`Environment=V=1`, `ExecStart=:kubelet --node-labels=a=${V}`), Want: "systemd@3 unknown [note Unresolved@3]"},
		{Name: "braces make one word", File: unit(`Environment="A=--node-ip=::1 --node-labels=a=1"`, `ExecStart=kubelet ${A}`),
			Want: "systemd@3 joins [error Lost@2]", Says: []string{"write $NAME"}},
		{Name: "assignment without quotes", File: unit(`Environment=A=--v=2 --node-labels=a=1 `+Secret, `ExecStart=kubelet $A`),
			Want: "systemd@3 joins [error Lost@2]"},
		{Name: "assignment with an open quote", File: unit(`Environment=A=--v=2 "A=--node-labels=a=1`, `ExecStart=kubelet $A`),
			Want: "systemd@3 joins [error Lost@2]"},
		{Name: "command with an open quote", File: unit(`ExecStart=kubelet "--node-labels=a=1`), Want: "systemd@2 fails [error Invalid@2]"},
		{Name: "unused variable", File: unit(`Environment=KUBELET_EXTRA_ARGS=--node-labels=a=1`, `ExecStart=/usr/bin/kubelet`),
			Want: "systemd@3 joins; [note Unread@2]"},
		{Name: "layering", File: unit(`Environment=A=--node-labels=x=1`, `Environment=`, `Environment=A=--node-labels=a=0 B=--node-labels=y=1`,
			`Environment="A=--node-labels a=1"`, `UnsetEnvironment=B`,
			`ExecStart=kubelet --node-labels=z=1`, `ExecStart=`, `ExecStart=kubelet $A $B`), Want: "systemd@9 joins a=1"},
		{Name: "a variable that drops a key", File: unit(`Environment="A=--node-labels a=1"`, `Environment=A=--node-labels=b=2`, `ExecStart=kubelet $A`),
			Want: "systemd@4 joins b=2 [warning Lost@2]"},
		{Name: "second ExecStart", File: unit(`ExecStart=kubelet --node-labels=a=1`, `ExecStart=kubelet --node-labels=b=2`),
			Want: "systemd@3 fails [error Invalid@3]; [note Unread@2]"},
		{Name: "several commands", File: unit(`Type=oneshot`, `ExecStart=/bin/true`, `ExecStart=/bin/true ; kubelet --node-labels=a=1`),
			Want: "systemd@4 joins a=1"},
		{Name: "specifiers and commands", File: unit(`ExecStart=kubelet --node-labels=a=1,h=%H,z=$(cat ` + Secret + `) --eviction-hard=x<1%%`),
			Want: "systemd@2 unknown a=1 [note Unresolved@2, note Unresolved@2]"},
		{Name: "a given specifier", File: unit(`ExecStart=kubelet --node-labels=h=%H`), Vars: map[string]string{"H": "n1"}, Want: "systemd@2 joins h=n1"},
		{Name: "unseen file", File: unit(`EnvironmentFile=-/etc/default/kubelet`, `ExecStart=kubelet --node-labels=a=1 $A`),
			Want: "systemd@3 unknown a=1 [note Unresolved@2, note Unresolved@3]", Says: []string{"/etc/default/kubelet"}},
		{Name: "shell", File: unit(`Environment=A=1`, `ExecStart=/bin/sh -c 'exec kubelet --node-labels=a=$$A,b=$(echo 2)'`), Want: "systemd@3 joins a=1,b=2"},
		{Name: "unseen wrapper", File: unit(`ExecStart=/opt/run-kubelet.sh start --node-labels=a=1`), Want: "systemd@2 unknown maybe a=1 [note Unresolved@2]"},
		{Name: "a placeholder for the program", File: unit(`ExecStart={{ kubelet_bin }} --node-labels=a=1`), Want: "systemd@2 joins a=1"},
		{Name: "a drop-in alone", File: unit(`Environment="KUBELET_EXTRA_ARGS=--node-labels=a=1" KUBELET_LABELS=--node-labels=a=0,b=2`),
			Want: "systemd@2 unknown a=1,b=2 [note Unresolved@2]"},
		{Name: "an environment file alone", File: `KUBELET_EXTRA_ARGS=--v=2 --node-labels=a=1`, Want: "systemd@1 unknown a=1 [note Unresolved@1]"},
		{Name: "CRLF and a byte order mark", File: machine.ByteOrderMark + "[Service]\r\nExecStart=kubelet \\\r\n --node-labels=a=1\r\n",
			Want: "systemd@2 joins a=1"},
		{Name: "UTF-16", File: InUTF16(unit(`ExecStart=kubelet --node-labels=a=1`)), Want: "systemd@2 fails [error Encoding@1]"},
	})
}

func TestServiceFiles(t *testing.T) {
	unit := HereDocument(UnitFile, "[Service]", "Environment=A=--v=2", "EnvironmentFile=/e*", "ExecStart=kubelet $A") // 6 lines
	CheckRows(t, []Row{
		{Name: "the file wins", File: Lines(unit, `echo 'A="--node-labels=a=1"' >/e`), Want: "systemd@5 joins a=1"},
		{Name: "export", File: Lines(unit, `echo 'export A=--node-labels=a=1' >/e`), Want: "systemd@5 joins [error Lost@7]"},
		{Name: "a byte order mark in the file", File: Lines(unit, "echo '"+machine.ByteOrderMark+"A=--node-labels=a=1' >/e"),
			Want: "systemd@5 joins [error Lost@7]"},
		{Name: "CRLF in the file", File: Lines(unit, `printf 'A=--v=2 \\\r\n --node-labels=a=1\r\n' >/e`), Want: "systemd@5 joins; [note Unread@7]",
			Says: []string{"CRLF"}},
		{Name: "a command before it writes the file",
			File: Lines(unit, HereDocument(DropIn, "[Service]", `ExecStartPre=/bin/sh -c "echo A=--node-labels=a=1 >/e"`)), Want: "systemd@5 joins a=1"},
		{Name: "sed on the file", File: Lines(unit, `echo A=--node-labels=a=1 >/e; sed -i 's/$/ --node-labels=b=2/' /e`),
			Want: "systemd@5 unknown maybe a=1 [note Unresolved@5, note Unresolved@7, note Unresolved@7]; [note Unread@7]"},
		{Name: "drop-ins by name", File: Lines(unit, `: >/e`,
			HereDocument("/usr/lib/systemd/system/kubelet.service.d/30-late.conf", "[Service]", "Environment=A=--node-labels=a=1"),
			HereDocument("/run/systemd/system/kubelet.service.d/20-mine.conf", "[Service]", "Environment=A=--node-labels=hidden=1"),
			HereDocument(DropIn, "[Service]", "Environment=A=--node-labels=a=0"),
			HereDocument("/lib/systemd/system/kubelet.service", "[Service]", "ExecStart=kubelet --node-labels=hidden=1")), Want: "systemd@5 joins a=1"},
		{Name: "a drop-in of another name", File: Lines(unit, `: >/e`, HereDocument(UnitFile+".d/labels", "[Service]", "Environment=A=--node-labels=a=1")),
			Want: "systemd@5 joins [error Lost@10]"},
		{Name: "a drop-in with no section", File: Lines(unit, `: >/e`, HereDocument(DropIn, "Environment=A=--node-labels=a=1")),
			Want: "systemd@5 joins [error Lost@9]"},
		{Name: "a removed drop-in", File: Lines(unit, `: >/e`, HereDocument(DropIn, "[Service]", "Environment=A=--node-labels=a=1"), "rm -f "+DropIn),
			Want: "systemd@5 joins; [note Unread@10]"},
		{Name: "masked", File: Lines(HereDocument(DropIn, "[Service]", "ExecStart=kubelet --node-labels=a=1"), "ln -sf /dev/null "+UnitFile),
			Want: "[note Unread@3]", Says: []string{"masked"}},
		{Name: "a linked unit", File: Lines(HereDocument("/opt/k", "[Service]", "ExecStart=kubelet --node-labels=a=1"), "ln -s ../../../opt/k "+UnitFile),
			Want: "systemd@3 joins a=1"},
		{Name: "a wrapper", File: Lines(HereDocument(UnitFile, "[Service]", "Environment=A=1", "ExecStart=/opt/w --node-labels=b=2"),
			HereDocument("/opt/w", "#!/bin/bash", `kubelet --node-labels=a=${A:-0} "$@"`)), Want: "systemd@8 joins a=1,b=2"},
		{Name: "the packaged unit's file", File: Lines(HereDocument(DropIn, "[Service]", "Environment=KUBELET_EXTRA_ARGS=--node-labels=a=1"),
			`echo KUBELET_EXTRA_ARGS=--node-labels=b=2 >/etc/default/kubelet`),
			Want: "systemd@5 unknown b=2 [warning Lost@3, note Unresolved@5]"},
		{Name: "two conditions write one file", File: Lines(`if a; then`, HereDocument(UnitFile, "[Service]", "ExecStart=kubelet --node-labels=a=1"),
			`fi; if b; then`, HereDocument(UnitFile, "[Service]", "ExecStart=kubelet --node-labels=b=2"), `fi`),
			Want: "systemd@4 unknown maybe a=1,b=2 [note Unresolved@4, note Unresolved@4, note Unresolved@9]"},
	})
}
