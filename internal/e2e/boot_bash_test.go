package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nodemark/nodemark/internal/boot/shell"
	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

var bootScripts = flag.Int("boot.scripts", 300, "how many scripts to generate from the whole grammar")

func TestEveryBuiltinOfBashIsPlaced(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "bash", "-c", "compgen -b").Output()
	check.NoError(t, err)
	names := strings.Fields(string(out))
	check.Equal(t, slices.Contains(names, "mapfile"), true)
	generated := strings.FieldsFunc(fmt.Sprint(closedGrammar, openGrammar), func(r rune) bool { return strings.ContainsRune(" \n;(", r) })
	for _, name := range names {
		if !shell.IsBuiltin(name) {
			t.Errorf("the reader neither models the builtin %s, nor casts doubt for it", name)
		}
		if !slices.Contains(generated, name) && !slices.Contains(generated, "["+name) && !slices.Contains(generated, name+"]") {
			t.Errorf("no generated script has the builtin %s", name)
		}
	}
}

// machinePrograms are the programs of a script's machine. Each but the kubelet is made once for
// each switch, whose number takes the place of ¶.
var machinePrograms = map[string]string{
	"probe¶": `[ "$(cat "$STATE/switch¶")" = on ]`,
	"fact¶":  `cat "$STATE/switch¶"`,
	"facts¶": `if probe¶; then printf 'u\nv\nw\nx\ny\n'; fi`,
	// tick succeeds five times for each number, if the switch is on.
	"tick¶": `probe¶ && echo >>"$STATE/tick$1" && [ "$(wc -l <"$STATE/tick$1")" -le 5 ]`,
	// The kubelet saves its arguments and its config, whatever became of its environment.
	"kubelet": `dir=${1#*=}; dir=${dir%/*}; { cat "$dir/config"; printf '\0%s' "$@"; printf '\1'; } >>"$dir.state/calls"`,
}

// A bashRun is what one script did with its switches set one way.
type bashRun struct {
	switches int
	calls    []kubeletargs.Invocation
	failed   bool
}

func runBash(ctx context.Context, script, dir, bin string, on int) (bashRun, error) {
	state := dir + ".state"
	files := map[string]string{state + "/script": script, dir + "/sub/keep": ""}
	env := []string{"PATH=" + bin + ":/usr/bin:/bin", "STATE=" + state, "HOME=h", "LC_ALL=C"}
	for i := range switches {
		value := "off"
		files[fmt.Sprint(dir, "/unseen", i)] = "Z=z\n"
		if on>>i&1 == 1 {
			value = "on"
			files[fmt.Sprint(dir, "/flag", i)] = "flag\n"
			files[fmt.Sprint(dir, "/unseen", i)] = "A=unseen\nN=9\nL=other=v\n"
			env = append(env, fmt.Sprint("SWITCH", i, "=on"))
		}
		files[fmt.Sprint(state, "/switch", i)] = value
	}
	for _, each := range []string{dir, state} {
		defer os.RemoveAll(each) //nolint:errcheck // The sandbox's files vanish anyway.
		if err := os.MkdirAll(each+"/sub", 0o700); err != nil {
			return bashRun{}, err
		}
	}
	for name, content := range files {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			return bashRun{}, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", state+"/script")
	// The output is read until every process of the script has ended.
	cmd.Env, cmd.WaitDelay = env, 5*time.Second
	_, err := cmd.CombinedOutput()
	run := bashRun{switches: on, failed: err != nil}
	saved, _ := os.ReadFile(state + "/calls")
	for call := range strings.SplitSeq(string(saved), "\x01") {
		if words := strings.Split(call, "\x00"); len(words) > 1 {
			run.calls = append(run.calls, kubeletargs.Invocation{Config: []byte(words[0]), Args: words[1:]})
		}
	}
	return run, ctx.Err()
}

var usedSwitch = regexp.MustCompile(`(?:probe|facts?|tick|flag|unseen|SWITCH)(\d)|\$\{!SW`)

// outcomesOf returns each setting of the switches that a script asks for.
func outcomesOf(script string) (outcomes []int) {
	used := 0
	for _, m := range usedSwitch.FindAllStringSubmatch(script, -1) {
		if m[1] != "" {
			used |= 1 << (m[1][0] - '0')
		}
	}
	for on := range 1 << switches {
		if on&^used == 0 {
			outcomes = append(outcomes, on)
		}
	}
	return outcomes
}

// TestBootIsSoundForBash has bash run scripts from the whole grammar under each outcome of their
// conditions. Every fourth script has nothing unknown in it, and must get a certain answer.
func TestBootIsSoundForBash(t *testing.T) {
	t.Parallel()
	lab.Sandbox(t, func(t *testing.T) {
		base := t.TempDir()
		bin := base + "/bin"
		for name, body := range machinePrograms {
			for i := range switches {
				path := bin + "/" + strings.ReplaceAll(name, "¶", fmt.Sprint(i))
				writeWithParents(t, path, "#!/bin/sh\n"+strings.ReplaceAll(body, "¶", fmt.Sprint(i))+"\n")
				check.NoError(t, os.Chmod(path, 0o755))
			}
		}
		var mu sync.Mutex
		var workers sync.WaitGroup
		tally := map[string]int{}
		const workerCount = 3
		for worker := range workerCount {
			workers.Go(func() {
				for i := worker; i < *bootScripts; i += workerCount {
					w := &scriptWriter{Rand: rand.New(rand.NewPCG(*bootSeed, uint64(i))), dir: fmt.Sprint(base, "/", i), open: i%4 != 0}
					counts := tryScript(t, w, bin)
					mu.Lock()
					for _, name := range counts {
						tally[name]++
					}
					mu.Unlock()
				}
			})
		}
		workers.Wait()
		t.Logf("%v", tally)
		if tally["open joins"] < *bootScripts/10 || tally["certain label"] < *bootScripts {
			t.Error("too little is certain for the comparison to mean much")
		}
	})
}

// dependsOnRelease matches a subject such as p"${C,,}", which bash 5.2 misreads if the quotes come out empty.
var dependsOnRelease = regexp.MustCompile(`case [^\s"]+"\$\{\w+[^\w}]`)

// racesWithTee matches a command that may use a file while the tee after it empties that file.
var racesWithTee = regexp.MustCompile(`\$\(.*\| tee `)

// tryScript compares the report on one script with what bash does, and returns what to count it as.
func tryScript(t *testing.T, w *scriptWriter, bin string) (counts []string) {
	script, kind := w.script(), map[bool]string{true: "open", false: "closed"}[w.open]
	report, err := boot.Predict("user-data", []byte(script), bootOptions)
	if err != nil {
		t.Errorf("%v from:\n%s", err, script)
		return []string{"refused"}
	}
	var faults []string
	for _, on := range outcomesOf(script) {
		run, err := runBash(t.Context(), script, w.dir, bin, on)
		if err != nil {
			t.Errorf("%v from:\n%s", err, script)
			return nil
		}
		counts = append(counts, "run of bash")
		for _, fault := range contradictions(report, run) {
			faults = append(faults, fmt.Sprintf("with the switches %03b, %s", on, fault))
		}
	}
	hasOneOutcome := !w.open && !dependsOnRelease.MatchString(script) && !racesWithTee.MatchString(script)
	if len(report.Nodes) == 0 {
		counts = append(counts, kind+" without a Node")
	}
	for _, n := range report.Nodes {
		counts = append(append(counts, kind+" "+string(n.Verdict)), slices.Repeat([]string{"certain label"}, len(n.Spec.Labels))...)
		if hasOneOutcome && n.Verdict == boot.Unknown && n.Launcher == "kubelet" {
			faults = append(faults, fmt.Sprint("nothing is unknown, and yet: ", n.Findings))
		}
	}
	if len(faults) > 0 {
		t.Errorf("%s\nfrom:\n%s", faults[0], script)
		counts = append(counts, kind+" with a fault")
	}
	return counts
}

// contradictions returns what a report says for certain, and a run belies.
func contradictions(report *boot.Report, run bashRun) (faults []string) {
	for _, call := range run.calls {
		if len(report.Nodes) == 0 && len(report.Findings) == 0 {
			faults = append(faults, "the report is silent on a kubelet")
		}
		if len(report.Nodes) > 0 && !slices.ContainsFunc(report.Nodes, func(n boot.Node) bool { return contradiction(n, call) == "" }) {
			faults = append(faults, contradiction(report.Nodes[0], call))
		}
	}
	for _, n := range report.Nodes {
		// A script that fails before it starts a kubelet casts no doubt on the Node of another path.
		isCertain := n.Verdict != boot.Unknown || len(n.Spec.Labels)+len(n.Spec.Taints) > 0
		if len(run.calls) == 0 && !run.failed && isCertain {
			faults = append(faults, fmt.Sprintf("no kubelet starts, and the Node %s with %v", n.Verdict, n.Spec))
		}
	}
	return faults
}

var lostTaint = regexp.MustCompile(`^taint (t\d+)`)

func contradiction(n boot.Node, call kubeletargs.Invocation) string {
	got, err := kubeletargs.Predict(call, bootOptions.Kubernetes)
	said := fmt.Sprintf("the Node %s with %v %v, but the kubelet gets %q and %q", n.Verdict, n.Spec, n.Findings, call.Args, call.Config)
	switch {
	case n.Verdict == boot.Fails && err != nil, n.Verdict == boot.Unknown && err != nil:
		return ""
	case n.Verdict == boot.Fails || err != nil:
		return fmt.Sprintf("%s (%v)", said, err)
	case n.Verdict == boot.Joins && !isWithin(got.Spec, n.Spec), !isWithin(n.Spec, got.Spec):
		return said
	}
	for _, f := range n.Findings {
		if key := lostTaint.FindStringSubmatch(f.Cause); f.Severity == boot.Error && key != nil && strings.Contains(fmt.Sprint(got.Spec.Taints), "{"+key[1]+" ") {
			return said
		}
	}
	return ""
}
