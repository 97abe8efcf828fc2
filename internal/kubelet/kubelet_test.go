package kubelet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

var target = Target{Minor: version.MustParse("1.34")}

// words returns an invocation with one word on each line of the file f.
func words(file string) Invocation {
	in := Invocation{Templated: true}
	for line := range text.File("f", file).Lines() {
		in.Args = append(in.Args, line.TrimSpace())
	}
	return in
}

func TestFindings(t *testing.T) {
	for file, want := range map[string]string{
		"--node-labels=a=1\n--node-labels=a=2":                                       "",
		"--register-with-taints=a:NoSchedule\n--register-with-taints=":               "",
		"--register-with-taints=a=1:NoSchedule\n--register-with-taints=a:NoSchedule": "",
		"--register-with-taints=a:NoSchedule\n--register-with-taints=b:NoSchedule":   "f:1 error Lost",
		"--register-with-taints=a:NoSchedule\n--register-with-taints=$MORE":          "f:2 note Unresolved f:1 warning Lost",
		"--v=2\n--node-labels\nk8s.io/a=$A":                                          "f:3 error Invalid f:3 note Unresolved",
		"--node-labels=beta.kubernetes.io/os=linux":                                  "f:1 warning DeprecatedKey",
		"$FLAGS\n--register-node=$ON\n--config=/k":                                   "f:1 note Unresolved f:2 note Unresolved f:3 note Unresolved",
		"--node-labels=a=b --token=SECRET":                                           "f:1 error Invalid",
		"--register-with-taints\nTOKEN=SECRET":                                       "f:2 error Invalid",
		"--register-with-taints= --token=SECRET":                                     "f:1 error Invalid",
		"--node-labels\n--token=SECRET":                                              "f:2 error Invalid",
		"--node-labels=a, TOKEN=SECRET+":                                             "f:1 error Invalid",
		"--node-labels=a --token SECRET":                                             "f:1 error Invalid",
		"--register-with-taints=a:NoSchedule --token=SECRET":                         "f:1 error Invalid",
		"--node-labels=a\nSECRET\n--node-lables=SECRET":                              "f:2 error Invalid f:3 error Invalid",
	} {
		var got []string
		for _, f := range Read(words(file)).Outcome(target).Findings() {
			got = append(got, fmt.Sprint(f.Place, " ", f.Severity, " ", f.Code))
			if strings.Contains(f.Error()+f.Key, "SECRET") {
				t.Errorf("a finding quotes the text beside an entry: %v", f)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %q, want %q", file, got, want)
		}
	}
}

func TestALauncherHandsOverItsPieces(t *testing.T) {
	file, err := document.Read(text.File("f", "- registerWithTaints: [{key: a, effect: NoSchedule}]\n- registerWithTaints: [{key: b, effect: NoSchedule}]\n"), document.Kubernetes)
	check.NoError(t, err)
	configs, item := document.Items(file.Roots[0]), func(s string) text.Text { return text.File("g", s) }
	r := Read(Invocation{
		Layers: []*Layer{Embedded(Part{file, configs[0]}, Part{}, Part{file, configs[1]})},
		Hidden: []Hidden{
			{Word: syntax.Flag(syntax.LabelsFlag, item("hidden=1")), Reason: "a later file replaces it"},
			{Word: syntax.Flag(syntax.LabelsFlag, item("cleared=1")), Reason: "a later file clears it", Cleared: true},
		},
		Later: []Entry{NewEntry(nodemeta.Taint, item("later:NoExecute"), false), NewEntry(nodemeta.Taint, item("a=later:NoSchedule"), false)},
	})
	outcome := r.Outcome(target)
	check.Equal(t, outcome.Spec().Taints, check.Taints(t, "b:NoSchedule"))
	check.Equal(t, fmt.Sprint(outcome.Findings()), "[g:1: label hidden=1 is lost: a later file replaces it f:1: taint a=:NoSchedule is lost: the registerWithTaints at f:2 replaces the whole list]")
	check.Equal(t, r.TaintRoute(), Route{Config: true})

	plan, faults := r.Plan(check.Merged(t), Options{}, Rules{Target: target})
	check.Equal(t, len(faults), 0)
	check.Equal(t, plan.LabelList+" "+TaintList(plan.Taints), "hidden=1 a=later:NoSchedule,b=:NoSchedule,later=:NoExecute")
}

func TestPlanDefersWhatALauncherCannotCarry(t *testing.T) {
	rules := Rules{Target: target, LabelRoom: len("a=1,d=4,z=new"), Refuses: func(key string) string {
		return map[string]string{"b": "no room for b"}[key]
	}}
	m := check.Merged(t, "labels: a=1,b=2,c=too-long,d=4,e=5,z=new")
	plan, _ := Read(words("--node-labels=z=1")).Plan(m, Options{Defer: true}, rules)
	check.Equal(t, plan.LabelList, "a=1,d=4,z=new")
	check.Equal(t, plan.Deferred.Labels, map[string]string{"b": "2", "c": "too-long", "e": "5"})

	_, faults := Read(Invocation{}).Plan(m, Options{}, rules)
	check.Equal(t, fmt.Sprint(faults), "[a.yaml:1: labels[b]: Forbidden: no room for b; apply it to the Node once that has joined]")
	check.Equal(t, faults[0].Code, finding.Unregistrable)
}
