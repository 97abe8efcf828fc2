package plain_test

import (
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

func TestContainer(t *testing.T) {
	CheckRows(t, []Row{
		{Name: "the image is the kubelet", File: `podman run --rm --name k -v /a:/b example.com:5000/kubelet:v1.22.3 --node-labels=a=1`,
			Want: "kubelet@1 joins a=1"},
		{Name: "the image states the minor", Minor: "guess", File: Lines(HereDocument("/host/c", ConfigHeader,
			"registerWithTaints: [{key: a, effect: NoSchedule}]"),
			`docker run -d --volume=/host:/etc/k:ro r/hyperkube:v1.22.3 /hyperkube kubelet --config=/etc/k/c`),
			Want: "kubelet@6 joins [error Lost@4]"},
		{Name: "a minor with no rules", Minor: "guess", File: `docker run r/kubelet:v1.10.2 --node-labels=node-role.kubernetes.io/x=`,
			Want: "kubelet@1 unknown node-role.kubernetes.io/x= [note Unresolved@1, warning Invalid@1]"},
		{Name: "placeholders", File: `docker run $OPTIONS --privileged $KUBELET_IMAGE --node-labels=a=1`, Want: "kubelet@1 joins a=1"},
		{Name: "the name tells", File: `docker run --name=kubelet $IMAGE --node-labels=a=1`, Want: "kubelet@1 joins a=1"},
		{Name: "rkt", File: `rkt run r/hyperkube --exec=/kubelet -- --node-labels=a=1`, Want: "kubelet@1 joins a=1"},
		{Name: "hyperkube", File: `hyperkube kubelet --node-labels=a=1`, Want: "kubelet@1 joins a=1"},
		{Name: "another container", File: Lines(`docker pull kubelet; docker run --entrypoint=/apply kubelet`,
			`docker run -v /var/lib/kubelet:/k agent --node-labels=a=1`), Want: "[note Unread@2]"},
	})
}

func TestKubeletConfig(t *testing.T) {
	const taint = "registerWithTaints:\n- {key: a, effect: NoSchedule}"
	CheckRows(t, []Row{
		{Name: "alone", File: Lines(ConfigHeader, taint), Want: "kubelet-config@1 joins a=:NoSchedule"},
		{Name: "JSON", File: `{"kind": "KubeletConfiguration", "registerWithTaints": [{"key": "a", "effect": "Never"}]}`,
			Want: "kubelet-config@1 fails [error Invalid@1]"},
		{Name: "labels", File: Lines(ConfigHeader, "nodeLabels: {a: b}"), Want: "kubelet-config@1 joins [error Lost@3]"},
		{Name: "an alias", File: Lines(ConfigHeader, "x: &x [{key: a, effect: NoSchedule}]", "registerWithTaints: *x"),
			Want: "kubelet-config@1 joins a=:NoSchedule"},
		{Name: "valid only once filled in", File: Lines("${header}", ConfigHeader, "maxPods: {{ n }}", "clusterDNS: [${DNS}]", "x: %s", taint,
			"{{ more | indent(0) }}"), Want: "kubelet-config@2 unknown a=:NoSchedule [note Unresolved@9]"},
		{Name: "not YAML", File: Lines(ConfigHeader, taint, "x: *"+Secret), Want: "[note Unread@3]"},
		{Name: "a field in the wrong place", File: Lines(HereDocument("/c", ConfigHeader, "logging:", "  registerWithTaints: []"), "kubelet --config=/c"),
			Want: "kubelet@7 joins; [note Unread@5]"},
		{Name: "a config that is all placeholder", File: Lines(HereDocument("/c", "{{ config }}"), "kubelet --config=/c"),
			Want: "kubelet@4 unknown [note Unresolved@2]"},
		{Name: "Windows", File: "kubelet.exe --cloud-provider=external --register-with-taints=node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule",
			Want: "kubelet@1 unknown node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule [warning OverwrittenKey@1]"},
	})
}

func TestOpenShift(t *testing.T) {
	const role = "--node-labels=node-role.kubernetes.io/worker"
	machineConfig := func(args string) string {
		return Lines("apiVersion: machineconfiguration.openshift.io/v1", "kind: MachineConfig", "spec:", "  config:", "    ignition: {version: 3.2.0}",
			"    systemd:", "      units:", "      - name: kubelet.service", "        contents: |", "          [Service]",
			"          ExecStart=/usr/bin/kubelet "+args)
	}
	CheckRows(t, []Row{
		{Name: "a MachineConfig", File: machineConfig(role), Want: "systemd@11 joins node-role.kubernetes.io/worker="},
		{Name: "a role that it refuses too", File: machineConfig("--node-labels=node-role.kubernetes.io/infra"), Want: "systemd@11 fails [error Invalid@11]"},
		{Name: "its unit", File: UnitWith(role + ",node.openshift.io/os_id=a"),
			Want: "systemd@2 joins node-role.kubernetes.io/worker=,node.openshift.io/os_id=a"},
		{Name: "another unit", File: "# As on docs.openshift.io\n" + UnitWith(role), Want: "systemd@3 fails [error Invalid@3]"},
	})
}

func TestTheWrapperStatesTheMinor(t *testing.T) {
	unit := func(tag string) string {
		return Lines("[Service]", "Environment=KUBELET_IMAGE_TAG="+tag, "ExecStart=/usr/lib/coreos/kubelet-wrapper --node-labels=node-role.kubernetes.io/node")
	}
	CheckRows(t, []Row{
		{Name: "before the rule", File: unit("v1.9.3_coreos.0"), Minor: "guess",
			Want: "systemd@3 unknown node-role.kubernetes.io/node= [note Unresolved@2, warning Invalid@3]"},
		{Name: "since the rule", File: unit("v1.17.2"), Minor: "guess", Want: "systemd@3 fails [error Invalid@3]", Says: []string{"a 1.17 kubelet"}},
	})
}
