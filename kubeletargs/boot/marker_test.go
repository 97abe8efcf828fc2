package boot

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/nodemark/nodemark/internal/testing/check"
)

func unitWith(args ...string) string {
	return lines("[Service]", "ExecStart=/usr/bin/kubelet "+strings.Join(args, " "))
}

func TestMarkers(t *testing.T) {
	var rows []row
	for _, spelling := range []string{"__ZONE__", "eu-__ZONE__", "@ZONE@", "@@ZONE@@", "<ZONE>", "{ZONE}", "#{ZONE}"} {
		file := unitWith("--node-labels=a=1,zone=" + spelling)
		rows = append(rows,
			row{name: spelling, file: file, want: "systemd@2 unknown a=1 [note Unresolved@2]", says: []string{"zone=" + spelling}},
			row{name: spelling + " with a value", file: strings.Replace(file, "eu-", "", 1), vars: map[string]string{"ZONE": "b"}, want: "systemd@2 joins a=1,zone=b"})
	}
	checkRows(t, append(rows, []row{
		{name: "ERB", file: unitWith(`--node-labels=a=1,b=<%= f("` + secret + `") %>`), want: "systemd@2 unknown a=1 [note Unresolved@2]"},
		{name: "square brackets", file: lines("node-label:", `- "b=[[ .pool.zone ]]"`, "- a=1"), want: "k3s@1 unknown a=1 [note Unresolved@2]"},
		{name: "a whole list", file: "kubelet --node-labels=a=1 --register-with-taints __TAINTS__", want: "kubelet@1 unknown a=1 [note Unresolved@1]"},
		{name: "ytt", file: lines(configHeader, "registerWithTaints: #@ data.values.taints"), want: "kubelet-config@1 unknown [note Unresolved@3]"},
		{name: "the end of a here-document", file: lines("cat >"+unitFile+" << __END__", unitWith("--node-labels=a=1")+"__END__"), want: "systemd@3 joins a=1"},
		{name: "a shell's variable", file: lines("__A__=1", "kubelet --node-labels=a=${__A__},b=$__A__ <in>out"), want: "kubelet@2 joins a=1,b=1"},
		{name: "an error beside a marker", file: unitWith("--node-labels=a=__A__,b=_b"), want: "systemd@2 fails [error Invalid@2, note Unresolved@2]"},
	}...))
}

func TestAMarkerOnAMachineIsAnError(t *testing.T) {
	report, err := PredictFS(fstest.MapFS{unitFile[1:]: {Data: []byte(unitWith("--node-labels=a=__A__"))}}, row{}.options())
	check.NoError(t, err)
	row{want: "systemd@2 fails [error Invalid@2]"}.check(t, report)
}
