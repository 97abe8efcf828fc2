package syntax

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/text"
)

func TestLists(t *testing.T) {
	list := text.File("f", "'a=1, ${X:-b,c},,\n d'")
	var strict, templated, forgiving []string
	for item := range Split(list, false) {
		strict = append(strict, item.String())
	}
	for item := range Split(list, true) {
		templated = append(templated, item.String())
	}
	for item := range Items(list, true) {
		forgiving = append(forgiving, fmt.Sprint(item, "@", item.Place().Line))
	}
	got := fmt.Sprintf("%q\n%q\n%q", strict, templated, forgiving)
	want := `["'a=1" " ${X:-b" "c}" "" "\n d'"]` + "\n" + `["'a=1" " ${X:-b,c}" "" "\n d'"]` + "\n" + `["a=1@1" "${X:-b,c}@1" "d@2"]`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestItems(t *testing.T) {
	for item, want := range map[string]corev1.Taint{
		"a = b : E":            {Key: "a", Value: "b", Effect: "E"},
		"a:E":                  {Key: "a", Effect: "E"},
		"${K:=k}=${V:-v}:E":    {Key: "${K:=k}", Value: "${V:-v}", Effect: "E"},
		"${TAINTS:=a=b:NoSch}": {Key: "${TAINTS:=a=b:NoSch}"},
	} {
		if got := CutTaint(item); got != want {
			t.Errorf("%s: got %v, want %v", item, got, want)
		}
	}
	word := Flag("node_labels", text.File("f", JoinLabels(map[string]string{"b": "", "a": "1"})+" "+JoinTaints(CutTaint("t:E"))))
	if name, value, _ := CutFlag(word.String()); name != LabelsFlag || value != "a=1,b= t=:E" || word.Place().String() != "f:1" {
		t.Errorf("got %q and %q at %s", name, value, word.Place())
	}
}
