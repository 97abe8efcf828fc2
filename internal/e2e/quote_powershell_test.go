package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/kubeletargs/quote"
)

func TestQuotePowerShell(t *testing.T) {
	format := quoteFormat{
		join: quote.JoinPowerShell, split: quote.SplitPowerShell,
		extraWords: []string{"\ufffe"},
		handWritten: []string{
			`--node-labels=a=b,example.com/c=d --register-with-taints=a=b:NoSchedule,c:NoExecute --reserved-cpus=0,1,4-7`,
			`--node-labels="a=b,c=d" --config=C:\k\config.yaml --root-dir='C:\Program Files\k' -v=2 -v 2`,
			"--a=b `\r\n  '--c=d e' <# why #> `\n\t\"--f=`\"g`\"`t`$h\"  # the last\r\n\r\n# nothing more\r\n",
			`'it''s' "say ""hi""" '' “a b” ‘c’’d’ –e a#b a@b`,
			"--eviction-hard=memory.available<100Mi,nodefs.available<10% a` b \"c$\" 1kb 0x10 1.50",
			`'--node-labels=uuid={{ ds.meta_data.uuid }}'`,
		},
	}
	lab.Sandbox(t, func(t *testing.T) {
		trials := format.trials(t)
		t.Run("Standard", func(t *testing.T) { tryPowerShell(t, "Standard", trials) })
		// This is the nearest thing to Windows PowerShell 5.1 that runs here. It
		// must lose nothing but what JoinPowerShell warns of.
		t.Run("Legacy", func(t *testing.T) {
			tryPowerShell(t, "Legacy", slices.DeleteFunc(slices.Clone(trials), func(trial quoteTrial) bool {
				return slices.ContainsFunc(trial.want, func(arg string) bool { return arg == "" || strings.Contains(arg, `"`) })
			}))
		})
	})
}

func tryPowerShell(t *testing.T, argumentPassing string, trials []quoteTrial) {
	t.Helper()
	r := newArgvRecorder(t)
	var script strings.Builder
	fmt.Fprintf(&script, "$PSNativeCommandArgumentPassing = '%s'\n", argumentPassing)
	for i, trial := range trials {
		// A file each, so that a syntax error spoils one trial alone.
		path := r.write(t, fmt.Sprintf("t%d.ps1", i), "& "+r.command(i)+trial.text)
		fmt.Fprintf(&script, "try { & %s } catch { \"$_\" }\n", path)
	}
	cmd := exec.CommandContext(t.Context(), lab.Program(t, "powershell", "", "pwsh"),
		"-NoProfile", "-NonInteractive", "-File", r.write(t, "all.ps1", script.String()))
	cmd.Env = append(os.Environ(), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
	r.run(t, cmd, trials)
	t.Logf("%d trials", len(trials))
}
