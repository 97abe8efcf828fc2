package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

// powerShellLines are valid, and each has a sign that means something else where it stands.
var powerShellLines = []string{
	"echo '<#'", "echo '#>'", `echo "}"`, "echo '{'", "echo 'it''s'", "echo \"`\"<#\"", `echo "say ""#"""`, "echo `' `{ `#", "echo https://x/#y",
	"# it's {", "# <#", "# } #>", "<# ' } #>", "<#\n\" {\n#>", "echo 'a\n<# b'", "echo \"a\n# b\"", "echo a `\n  b # \"",
	"echo @'\nit's <# {\n'@", "echo @\"\n\" } #\n\"@", "echo @'\n'@", "$n = 1 # '", "if ($true) { echo '}' }", "$m = @{ a = '#' }",
	"$flags = '--node-labels=from=second'", "if ($true) { $flags = '--node-labels=from=second' }",
	"# $flags = '--node-labels=from=comment'", "echo @'\n$flags = '--node-labels=from=string'\n'@",
}

// powerShellPlaces say where a call stands, and whether it is then plain to see that it runs.
var powerShellPlaces = []struct {
	format string
	runs   bool
}{
	{"%s", true}, {"%s # '", true}, {"<# ' #> %s", true}, {"echo a#b; %s", true},
	{"# %s", false}, {"<#\n%s\n#>", false}, {"echo @'\n%s\n'@", false}, {"if ($false) {\necho '}'\n%s\n}", false}, {"if ($true) { %s }", false},
}

func generatePowerShell(r *rand.Rand) (script string, isPlain bool) {
	lines := []string{"$flags = '--node-labels=from=first'"}
	addSome := func() {
		for range r.IntN(5) {
			lines = append(lines, powerShellLines[r.IntN(len(powerShellLines))])
		}
	}
	addSome()
	place, value := powerShellPlaces[r.IntN(len(powerShellPlaces))], []string{"$flags", "'--node-labels=from=call'"}[r.IntN(2)]
	lines = append(lines, fmt.Sprintf(place.format, "& $EKSBootstrapScriptFile -KubeletExtraArgs "+value))
	addSome()
	script = strings.Join(lines, "\n") + "\n"
	return script, place.runs && (value != "$flags" || !strings.Contains(script, "second"))
}

// TestBootIsSoundForPowerShell has PowerShell run scripts for EKS in which comments, strings and blocks look like one another.
func TestBootIsSoundForPowerShell(t *testing.T) {
	t.Parallel()
	lab.Sandbox(t, func(t *testing.T) {
		dir, r := t.TempDir(), rand.New(rand.NewPCG(*bootSeed, 0))
		scripts, arePlain := make([]string, *bootScripts), make([]bool, *bootScripts)
		for i := range scripts {
			scripts[i], arePlain[i] = generatePowerShell(r)
			writeWithParents(t, fmt.Sprintf("%s/%d.ps1", dir, i), scripts[i])
		}
		for i, label := range labelsFromPowerShell(t, dir, len(scripts)) {
			report, err := boot.Predict("user-data", []byte("<powershell>\n"+scripts[i]+"</powershell>\n"), bootOptions)
			check.NoError(t, err)
			certain := ""
			if len(report.Nodes) > 0 {
				certain = report.Nodes[0].Spec.Labels["from"]
			}
			if label != "" && len(report.Nodes) != 1 || certain != label && (certain != "" || arePlain[i]) {
				t.Errorf("PowerShell gives %q, and the report has %d Nodes and %q for certain, from:\n%s", label, len(report.Nodes), certain, scripts[i])
			}
		}
	})
}

// labelsFromPowerShell runs the numbered scripts of a directory, and returns the value of the label that each passes, or "".
func labelsFromPowerShell(t *testing.T, dir string, count int) []string {
	t.Helper()
	all := fmt.Sprintf(`$ErrorActionPreference = 'Stop'
$EKSBootstrapScriptFile = { param($KubeletExtraArgs) [Console]::Write($KubeletExtraArgs.Split('=')[-1]) }
foreach ($i in 0..%d) { & "%s/$i.ps1" >$null; [Console]::WriteLine() }`, count-1, dir)
	cmd := exec.CommandContext(t.Context(), lab.Program(t, "powershell", "", "pwsh"), "-NoProfile", "-NonInteractive", "-Command", all)
	cmd.Env = append(os.Environ(), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
	out, err := cmd.CombinedOutput()
	labels := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if err != nil || len(labels) != count {
		t.Fatalf("pwsh: %v\n%s", err, out)
	}
	return labels
}
