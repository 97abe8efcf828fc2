package template_test

import (
	"strings"
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

func TestMarkers(t *testing.T) {
	var rows []Row
	for _, spelling := range []string{"__ZONE__", "eu-__ZONE__", "@ZONE@", "@@ZONE@@", "<ZONE>", "{ZONE}", "#{ZONE}"} {
		file := UnitWith("--node-labels=a=1,zone=" + spelling)
		rows = append(rows,
			Row{Name: spelling, File: file, Want: "systemd@2 unknown a=1 [note Unresolved@2]", Says: []string{"zone=" + spelling}},
			Row{Name: spelling + " with a value", File: strings.Replace(file, "eu-", "", 1), Vars: map[string]string{"ZONE": "b"},
				Want: "systemd@2 joins a=1,zone=b"})
	}
	CheckRows(t, append(rows, []Row{
		{Name: "ERB", File: UnitWith(`--node-labels=a=1,b=<%= f("` + Secret + `") %>`), Want: "systemd@2 unknown a=1 [note Unresolved@2]"},
		{Name: "square brackets", File: Lines("node-label:", `- "b=[[ .pool.zone ]]"`, "- a=1"), Want: "k3s@1 unknown a=1 [note Unresolved@2]"},
		{Name: "a whole list", File: "kubelet --node-labels=a=1 --register-with-taints __TAINTS__", Want: "kubelet@1 unknown a=1 [note Unresolved@1]"},
		{Name: "ytt", File: Lines(ConfigHeader, "registerWithTaints: #@ data.values.taints"), Want: "kubelet-config@1 unknown [note Unresolved@3]"},
		{Name: "the end of a here-document", File: Lines("cat >"+UnitFile+" << __END__", UnitWith("--node-labels=a=1")+"__END__"), Want: "systemd@3 joins a=1"},
		{Name: "a shell's variable", File: Lines("__A__=1", "kubelet --node-labels=a=${__A__},b=$__A__ <in>out"), Want: "kubelet@2 joins a=1,b=1"},
		{Name: "a marker in a default", File: UnitWith("--node-labels=a=${A:-__B__}"), Vars: map[string]string{"B": "1"},
			Want: "systemd@2 unknown [note Unresolved@2]"},
		{Name: "a marker in a command", File: "kubelet --node-labels=a=$(echo __B__)", Vars: map[string]string{"B": "1"}, Want: "kubelet@1 joins a=1"},
		{Name: "a placeholder that spans lines", File: UnitWith("--node-labels=a={{\n.A }}"), Want: "systemd@2 unknown [note Unresolved@2]",
			Says: []string{`a={{\n.A }}`}},
		{Name: "an error beside a marker", File: UnitWith("--node-labels=a=__A__,b=_b"), Want: "systemd@2 fails [error Invalid@2, note Unresolved@2]"},
	}...))
}

func TestAMarkerOnAMachineIsAnError(t *testing.T) {
	const fails = "systemd@2 fails [error Invalid@2]"
	config := func(taints string) map[string]string {
		return map[string]string{UnitFile: UnitWith("--config=/c"), "/c": Lines(ConfigHeader, "registerWithTaints: "+taints)}
	}
	for _, tc := range []struct {
		Row
		files map[string]string
	}{
		{Row{Name: "a label", Want: fails}, map[string]string{UnitFile: UnitWith("--node-labels=a=__A__")}},
		{Row{Name: "a list", Want: fails}, map[string]string{UnitFile: UnitWith("--register-with-taints=@TAINTS@")}},
		{Row{Name: "a config's path", Want: fails}, map[string]string{UnitFile: UnitWith("--config=/etc/__POOL__.yaml")}},
		{Row{Name: "a value in Vars", Vars: map[string]string{"A": "1"}, Want: fails}, map[string]string{UnitFile: UnitWith("--node-labels=a=__A__")}},
		{Row{Name: "beside a specifier", Want: "systemd@2 fails [error Invalid@2, note Unresolved@2]"},
			map[string]string{UnitFile: UnitWith("--node-labels=a=__A__,b=%H")}},
		{Row{Name: "unless the value is valid", Want: "systemd@2 joins a=b-__A__-c"}, map[string]string{UnitFile: UnitWith("--node-labels=a=b-__A__-c")}},
		{Row{Name: "in a config", Want: "systemd@2 fails [error Invalid@3]"}, config("[{key: a, value: __A__, effect: NoSchedule}]")},
		{Row{Name: "in a launcher's config", Want: "k3s@1 fails [error Invalid@1]"},
			map[string]string{"/etc/rancher/k3s/config.yaml": "node-label: [a=__A__]"}},
	} {
		t.Run(tc.Name, func(t *testing.T) {
			report, err := boot.PredictFS(RootOf(tc.files), tc.Options())
			check.NoError(t, err)
			tc.Check(t, report)
		})
	}
}
