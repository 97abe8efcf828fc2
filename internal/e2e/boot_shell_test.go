package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

// TestBootAgreesWithShells has dash and bash run generated scripts, which set variables,
// write a kubelet's config and other scripts, and start a kubelet.
func TestBootAgreesWithShells(t *testing.T) {
	t.Parallel()
	lab.Sandbox(t, func(t *testing.T) {
		r := newArgvRecorder(t)
		var trials []bootTrial
		for _, shell := range []string{"dash", "bash"} {
			for range *bootRandom {
				dir := r.path(fmt.Sprint("t", len(trials)))
				script := newBootWriter(len(trials)).script(dir, shell == "bash")
				writeStandIn(t, dir+"/kubelet")
				if out, err := exec.CommandContext(t.Context(), shell, "-c", script).CombinedOutput(); err != nil {
					t.Fatalf("%s: %v\n%s\n%s", shell, err, out, script)
				}
				report, err := boot.Predict("user-data", []byte(script), bootOptions)
				check.NoError(t, err)
				// Nothing in these scripts is left to the machine.
				if len(report.Nodes) == 1 && report.Nodes[0].Verdict == boot.Unknown {
					t.Errorf("%v from:\n%s", report.Nodes[0].Findings, script)
				}
				trials = append(trials, bootTrial{script, dir + "/kubelet", []*boot.Report{report}})
			}
		}
		compareTrials(t, trials)
	})
}

// script returns a script that works in dir and starts the kubelet there.
func (w *bootWriter) script(dir string, bash bool) string {
	script := "#!/bin/sh\ncd " + dir + "\nA= B= V=v E=\n"
	if bash {
		script += "L=()\n"
	}
	script += w.some(6, w.one("\n", "\n\n# --node-labels=no\n"), func() string { return w.statement(bash) }) + "\n"
	args := w.some(5, w.one(" ", " \\\n\t"), func() string { return w.shellWord(bash) })
	if w.IntN(2) == 0 {
		script += w.config() + "\n"
		args += " --config=" + dir + "/config"
	}
	return script + strings.ReplaceAll(w.one(
		"./kubelet --v=2 …",
		"exec env X=1 "+dir+"/kubelet --v=2 … 2>&1",
		"start() {\n  shift\n  ./kubelet \"$@\"\n}\nstart no --v=2 …",
		"cat >w.sh <<'END'\n#!/bin/sh\n./kubelet --node-labels=k§=$W \"$@\"\nEND\nW=$V sh w.sh …",
		"cat >w.sh <<END\n./kubelet --v=2 $(echo $A) --node-labels=k§=\\$V \\\\\n --node-labels=k§=$V \\\n \"\\$@\"\nEND\nexport V; sh -e ./w.sh …",
		"sh -c './kubelet --v=2 $*' sh …",
		"mkdir -p x && (V=no) && ./kubelet --v=2 … | cat",
	), "…", args) + "\n"
}

func (w *bootWriter) statement(bash bool) string {
	name := w.one("A", "B")
	choices := []string{
		name + `="` + w.flags() + `"`, name + `='` + w.flags() + `'`, name + `="$A ` + w.flags() + ` ${B}"`,
		"export " + name + "=\"" + w.flags() + " \\\n " + w.flags() + "\n\"", name + "=" + strings.ReplaceAll(w.flags(), " ", `\ `),
		name + "=$(echo " + w.flags() + ")", name + "=`printf '%s ' " + w.flags() + "`", name + "=$(cat <<END\n" + w.flags() + "\n--node-labels=k§=$V\nEND\n)",
		"V=v§", "V=${E:-v§}", `: "${E:=v§}"`, "unset " + name, "V=$V$E", `eval "V=v§\$V"`,
		"echo '" + name + `="` + w.flags() + `"' >vars; . ./vars`, "{ V=v§; E=; }", "f() { local V=no; }; f",
		"V=$(set -- a b§; IFS=.; echo \"$*\")", "add() { " + name + "=\"$" + name + " $*\"; }; add " + w.flags(),
	}
	if bash {
		choices = append(choices, name+`+=" `+w.flags()+`"`, "L=("+w.flags()+")", `L+=("--node-labels=k§=$V" $A)`, `V=$'v\x31'`, "declare V=v§", "V=$(cat <<<v§)")
	}
	return w.one(choices...)
}

func (w *bootWriter) shellWord(bash bool) string {
	choices := []string{
		w.flags(), "$A", "${B}", "$A", "$B", `--node-labels="k§=$V"`, `'--node-labels'=k§=a${V}z,\k§=""`, `--node-labels "k§=${E:-none}"`,
		"${E:+--node-labels=k§=$E}", "${E:---v=2 --node-labels=k§=v}", `--node-labels=k§=$(echo "$V")`, "--node-\\\nlabels=k§=v",
		w.one(`--node-labels=k§=v`, `--node-labels=\"k§=v\"`, `"$E"`),
	}
	if bash {
		choices = append(choices, `"${L[@]}"`, "${L[*]}")
	}
	return w.one(choices...)
}

// config returns commands that write a kubelet's config.
func (w *bootWriter) config() string {
	const header = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
	const taints = "registerWithTaints:\n- key: c§\n  value: $V\n  effect: NoSchedule"
	return w.one(
		"cat >config <<END\n"+header+taints+"\nEND",
		"cat <<-END | tee config >/dev/null\n\t"+strings.ReplaceAll(header+taints, "\n", "\n\t")+"\n\tEND",
		"cat <<'END' >config\n"+header+"END\ncat >>config <<END\n"+taints+"\nEND",
		"echo \""+header+taints+"\" >draft\nmv draft config",
		"printf '"+strings.ReplaceAll(header, "\n", `\n`)+"%s\\n' \""+taints+"\" >config",
		"{ echo '"+header+"'; echo \""+taints+"\"; } >draft; cp draft ./config",
		"sh -c 'cat >config' <<END\n"+header+taints+"\nEND",
		"echo '"+header+"' >config; echo \""+taints+"\" | tee -a config >/dev/null",
	)
}
