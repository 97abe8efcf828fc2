package template_test

import (
	"strings"
	"testing"
	"testing/fstest"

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
		{Name: "an error beside a marker", File: UnitWith("--node-labels=a=__A__,b=_b"), Want: "systemd@2 fails [error Invalid@2, note Unresolved@2]"},
	}...))
}

func TestAMarkerOnAMachineIsAnError(t *testing.T) {
	report, err := boot.PredictFS(fstest.MapFS{UnitFile[1:]: {Data: []byte(UnitWith("--node-labels=a=__A__"))}}, Row{}.Options())
	check.NoError(t, err)
	Row{Want: "systemd@2 fails [error Invalid@2]"}.Check(t, report)
}
