package e2e

import (
	"testing"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/quote"
)

// The specifier %N is the unit's name, which is t0 for the first trial.
func TestQuotePlaceholdersInSystemd(t *testing.T) {
	execStart, err := quote.JoinExecStart([]string{"--node-labels=a=${A},b=$A-x,c=%N", "--d=${A}%N"})
	check.NoError(t, err)
	environment, err := quote.JoinEnvironment("ARGS", []string{"--node-labels=c=%N", "--d=${A}%N"})
	check.NoError(t, err)
	trials := []quoteTrial{
		{execStart, []string{"--node-labels=a=1,b=1-x,c=t0", "--d=${A}%N"}},
		{"$ARGS\n" + environment, []string{"--node-labels=c=t1", "--d=${A}%N"}},
	}
	lab.Sandbox(t, func(t *testing.T) {
		trySystemd(t, trials, func(r argvRecorder, i int, text string) string {
			return "Environment=A=1\nExecStart=" + r.command(i) + text
		})
	})
}

func TestQuotePlaceholdersInPowerShell(t *testing.T) {
	text, err := quote.JoinPowerShell([]string{
		"--node-labels=a=${true},b=$env:POWERSHELL_UPDATECHECK,c=$(1 + 1)",
		"--register-with-taints=d=$true:NoSchedule,e=${env:POWERSHELL_UPDATECHECK}:NoExecute",
		"--f=$true",
	})
	check.NoError(t, err)
	want := []string{"--node-labels=a=True,b=Off,c=2", "--register-with-taints=d=True:NoSchedule,e=Off:NoExecute", "--f=$true"}
	lab.Sandbox(t, func(t *testing.T) { tryPowerShell(t, "Standard", []quoteTrial{{text, want}}) })
}
