package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

var judgeFiles = flag.Int("judge.files", 100, "how many files to generate for each launcher's own program")

// A ruling is what a launcher's own program makes of one machine.
type ruling struct {
	// refusal says why no Node joins, or is empty.
	refusal string
	// entries has the value of each entry of the Node, by its key as a text.
	entries map[string]string
}

func entriesOf(s nodemeta.Spec) map[string]string {
	entries := map[string]string{}
	for name, value := range s.Labels {
		entries["label "+name] = value
	}
	for name, value := range s.Annotations {
		entries["annotation "+name] = value
	}
	for _, t := range slices.Concat(s.Taints, s.StartupTaints) {
		entries[nodemeta.TaintKey(t).String()] = t.Value
	}
	return entries
}

// rulingOn returns the ruling for a plain file that a judge has made of a generated one. Other
// tests hold the checker to the real kubeadm and kubelet for such files.
func rulingOn(t *testing.T, plainFile string, v version.Minor) ruling {
	t.Helper()
	report, err := boot.Predict("plain.yaml", []byte(plainFile), boot.Options{Kubernetes: v})
	check.NoError(t, err)
	if len(report.Nodes) != 1 || report.Nodes[0].Verdict == boot.Unknown {
		t.Fatalf("no certain Node in %+v from:\n%s", report, plainFile)
	}
	if n := report.Nodes[0]; n.Verdict == boot.Fails {
		return ruling{refusal: fmt.Sprint(n.Findings)}
	}
	return ruling{entries: entriesOf(report.Nodes[0].Spec)}
}

var lostEntry = regexp.MustCompile(`^(label|taint) ([^\s=]+)=([^\s:]*)(:\w+)? is lost`)

// contradiction returns a certain statement about a Node that the ruling shows to be wrong, or "".
func (r ruling) contradiction(n boot.Node) string {
	switch {
	case r.refusal != "" && n.Verdict == boot.Joins:
		return "the verdict is joins, but " + r.refusal
	case r.refusal != "":
		return ""
	case n.Verdict == boot.Fails:
		return fmt.Sprint("a Node joins, despite ", n.Findings)
	}
	certain := entriesOf(n.Spec)
	if !isSubset(certain, r.entries) || n.Verdict == boot.Joins && len(certain) < len(r.entries) {
		return fmt.Sprintf("the Node has %v, and not %v", r.entries, certain)
	}
	for _, f := range n.Findings {
		m := lostEntry.FindStringSubmatch(f.Message)
		if f.Severity == boot.Error && m != nil && isSubset(map[string]string{m[1] + " " + m[2] + m[4]: m[3]}, r.entries) {
			return fmt.Sprintf("the Node has %v, despite %v", r.entries, f)
		}
	}
	return ""
}

func isSubset(part, whole map[string]string) bool {
	for key, value := range part {
		if got, has := whole[key]; !has || got != value {
			return false
		}
	}
	return true
}

// A trial counts what came of the files that one judge has seen.
type trial struct {
	files, contradicted, edited, misedited int
	verdicts                               map[boot.Verdict]int
}

// newTrial also checks, at the end, that the comparison has meant something.
func newTrial(t *testing.T, edits bool) *trial {
	t.Helper()
	tr := &trial{verdicts: map[boot.Verdict]int{}}
	t.Cleanup(func() {
		t.Logf("%d of %d reports are contradicted, and %d of %d edits; verdicts: %v", tr.contradicted, tr.files, tr.misedited, tr.edited, tr.verdicts)
		if tr.verdicts[boot.Joins] < tr.files/3 || edits && tr.edited < tr.files/4 {
			t.Error("too few Nodes join, or too few files are edited")
		}
	})
	return tr
}

// comparePrediction holds the report on a file to each list of rulings, which has one for each
// machine. There are several lists where the releases of a launcher differ.
func (tr *trial) comparePrediction(t *testing.T, name, file string, v version.Minor, outcomes ...[]ruling) {
	t.Helper()
	report, err := boot.Predict(name, []byte(file), boot.Options{Kubernetes: v})
	check.NoError(t, err)
	var wrong []string
	for _, rulings := range outcomes {
		for i, r := range rulings {
			if i < len(report.Nodes) {
				wrong = append(wrong, r.contradiction(report.Nodes[i]))
			} else if r.refusal == "" && slices.ContainsFunc(report.Findings, func(f boot.Finding) bool { return f.Severity == boot.Error }) {
				wrong = append(wrong, fmt.Sprint("a Node joins, despite ", report.Findings))
			}
		}
	}
	tr.files++
	for _, n := range report.Nodes {
		tr.verdicts[n.Verdict]++
	}
	if message := cmp.Or(wrong...); message != "" {
		tr.contradicted++
		t.Errorf("on %s, %s:\n%s", v, message, file)
	}
}

// judgedSource is what each judged edit puts into a file. Generated files may have the keys "same" and "old".
const judgedSource = "labels: added=1.10,same=ours\ntaints: added=true:NoSchedule\nremove: {labels: old, taints: old}"

// compareEdit checks that each Node joins after an edit, with the source over all that it had before.
func (tr *trial) compareEdit(t *testing.T, file, edited string, before, after []ruling) {
	t.Helper()
	isRemoved := func(key, _ string) bool { return key == "label old" || strings.HasPrefix(key, "taint old:") }
	var wrong []string
	for i, got := range after {
		want := map[string]string{}
		maps.Copy(want, before[i].entries)
		maps.Copy(want, entriesOf(check.Merged(t, judgedSource).Spec()))
		maps.DeleteFunc(want, isRemoved)
		left := maps.Clone(got.entries)
		maps.DeleteFunc(left, isRemoved)
		if got.refusal != "" || !isSubset(want, left) || len(left) < len(got.entries) {
			wrong = append(wrong, fmt.Sprintf("the Node should have %v, but the ruling is %+v", want, got))
		}
	}
	tr.edited++
	if len(wrong) > 0 {
		tr.misedited++
		t.Errorf("%s after the edit of\n%s\ninto\n%s", wrong[0], file, edited)
	}
}

// eachJudgedFile calls judge with a source of chance for each file to generate.
func eachJudgedFile(judge func(random *rand.Rand)) {
	for i := range uint64(*judgeFiles) {
		judge(rand.New(rand.NewPCG(*bootSeed, i)))
	}
}
