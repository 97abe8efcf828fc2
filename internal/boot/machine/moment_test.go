package machine_test

import (
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

func TestALauncherReadsItsFilesWhenItStarts(t *testing.T) {
	const (
		k3sConfig = `echo 'node-taint: [t:NoSchedule]' >/etc/rancher/k3s/config.yaml`
		install   = "curl -sfL https://get.k3s.io | "
		extraArgs = "echo KUBELET_EXTRA_ARGS=--node-labels=b=2 >/etc/default/kubelet"
	)
	config := func(key string) string {
		return HereDocument("/c", ConfigHeader, "registerWithTaints: [{key: "+key+", effect: NoSchedule}]")
	}
	unit := HereDocument(UnitFile, "[Service]", "ExecStart=kubelet --node-labels=a=1 --config=/c")
	CheckRows(t, []Row{
		{Name: "a config that is removed afterwards", File: Lines(config("a"), "kubelet --config=/c", "rm /c"), Want: "kubelet@6 joins a=:NoSchedule"},
		{Name: "a config that is changed afterwards", File: Lines(config("a"), "kubelet --config=/c", "sed -i s/a/b/ /c"),
			Want: "kubelet@6 joins a=:NoSchedule"},
		{Name: "a config for each of two", File: Lines(config("a"), "kubelet --config=/c", config("b"), "kubelet --config=/c"),
			Want: "kubelet@6 joins a=:NoSchedule; kubelet@12 joins b=:NoSchedule"},
		{Name: "a kubelet in the background", File: Lines(config("a"), "kubelet --config=/c &", config("b")),
			Want: "kubelet@6 unknown maybe b=:NoSchedule,a=:NoSchedule [note Unresolved@4, note Unresolved@10]"},
		{Name: "the installer of k3s", File: Lines(install+"sh -", k3sConfig), Want: "k3s@1 joins [error Lost@2]", Says: []string{"after the launcher"}},
		{Name: "an installer that starts nothing", File: Lines(install+"INSTALL_K3S_SKIP_START=true sh -", k3sConfig), Want: "k3s@1 joins t=:NoSchedule"},
		{Name: "k3s is started again", File: Lines(install+"sh -", k3sConfig, "systemctl restart k3s"),
			Want: "k3s@1 unknown maybe t=:NoSchedule [note Unresolved@2, warning Lost@2]"},
		{Name: "before kubeadm", File: Lines("systemctl enable --now kubelet", extraArgs, "kubeadm join"), Want: "kubeadm@3 joins b=2"},
		{Name: "after kubeadm", File: Lines("kubeadm join", extraArgs), Want: "kubeadm@1 joins [error Lost@2]"},
		{Name: "after the kubeadm of Cluster API", Want: "cluster-api@1 joins [error Lost@3]",
			File: Lines("kind: KubeadmConfig", "spec:", `  postKubeadmCommands: ["`+extraArgs+`"]`)},
		{Name: "a unit that is started last", File: Lines(unit, "x || exit 1", config("a"), "systemctl start kubelet"),
			Want: "systemd@3 joins a=1 a=:NoSchedule"},
		{Name: "a unit that is started early", File: Lines(unit, config("a"), "systemctl start kubelet", config("b")),
			Want: "systemd@3 unknown a=1 maybe a=:NoSchedule,b=:NoSchedule [note Unresolved@8, note Unresolved@14]"},
	})
}

func TestWhatIsUnseenCastsDoubt(t *testing.T) {
	const setsArgs, start = "Environment=A=--node-labels=b=2", "ExecStart=kubelet --node-labels=a=1 $A"
	taint := HereDocument("/c", ConfigHeader, "registerWithTaints: [{key: a, effect: NoSchedule}]")
	CheckRows(t, []Row{
		{Name: "an environment file", File: Lines("[Service]", setsArgs, "EnvironmentFile=-/e", start),
			Want: "systemd@4 unknown a=1 maybe b=2 [note Unresolved@2, note Unresolved@3, note Unresolved@4]"},
		{Name: "a line of a unit", File: Lines("[Service]", "{{ more }}", "ExecStart=kubelet --node-labels=a=1"),
			Want: "systemd@3 unknown a=1 [note Unresolved@2]"},
		{Name: "drop-ins", File: Lines(taint, "kubelet --config=/c --config-dir=/d"), Want: "kubelet@6 unknown maybe a=:NoSchedule [note Unresolved@6]"},
		{Name: "a line of a cloud-config", File: Lines("#cloud-config", "runcmd:", "- kubelet --node-labels=a=1", "${more}"),
			Want: "kubelet@3 unknown a=1 [note Unresolved@4]"},
		{Name: "a script for Python", Want: "kubelet@22 unknown maybe a=:NoSchedule [note Unresolved@11, note Unresolved@16]", File: Message(
			MIMEPart("text/x-shellscript", "#!/bin/sh", taint), MIMEPart("text/x-shellscript", "#!/usr/bin/python3", "open('/c', 'w')"),
			MIMEPart("text/x-shellscript", "#!/bin/sh", "kubelet --config=/c"))},
		{Name: "variables for bootstrap.sh", File: Lines(". /unseen", "/etc/eks/bootstrap.sh c"),
			Want: "eks-bootstrap@2 unknown " + CloudTaint + " [note Unresolved@1]"},
		{Name: "an engine that is not known", File: UnitWith("--node-labels=a=1,b=((zone))"), Want: "systemd@2 unknown a=1 [warning Invalid@2]"},
	})
}
