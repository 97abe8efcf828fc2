package quote

import (
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/placeholder"
)

func TestPlaceholdersOfEntries(t *testing.T) {
	const kept = "kept"
	// Each result is the spelling in the joined text, or the reason for a refusal.
	for value, results := range map[string][5]reason{ // in the order of formats
		"${ZONE}":                       {kept, kept, errVariableUnfilled, errVariableUnfilled, kept},
		"$${ZONE}":                      {kept, kept, errVariableUnfilled, errVariableUnfilled, kept},
		"$ZONE":                         {kept, "${ZONE}", errVariableUnfilled, errVariableUnfilled, kept},
		"$V:NoSchedule":                 {kept, "${V}:NoSchedule", errVariableUnfilled, errVariableUnfilled, "${V}:NoSchedule"},
		"${ZONE:-a}":                    {kept, errExecUnfilled, errVariableUnfilled, errVariableUnfilled, errPowerShellUnfilled},
		"${ZONE%%-*}":                   {kept, errExecUnfilled, errVariableUnfilled, errVariableUnfilled, errPowerShellUnfilled},
		"$1":                            {kept, errExecUnfilled, errVariableUnfilled, errVariableUnfilled, errPowerShellUnfilled},
		`$(cat -n "it's")`:              {kept, errExecUnfilled, errVariableUnfilled, errVariableUnfilled, kept},
		`$(echo ")")`:                   {errQuoteInPlaceholder, errExecUnfilled, errVariableUnfilled, errVariableUnfilled, errQuoteInPlaceholder},
		"${env:ZONE}":                   {kept, errExecUnfilled, errVariableUnfilled, errVariableUnfilled, kept},
		"$env:ZONE":                     {kept, "${env}:ZONE", errVariableUnfilled, errVariableUnfilled, kept},
		"$env:ZONE:NoSchedule":          {kept, "${env}:ZONE:NoSchedule", errVariableUnfilled, errVariableUnfilled, errPowerShellUnfilled},
		"%H":                            {errShellSpecifier, kept, errFileSpecifier, kept, errPowerShellUnfilled},
		"${var.zone}":                   {kept, kept, kept, kept, kept},
		"{{ zone }}":                    {kept, kept, kept, kept, kept},
		`{{ f $zone "{{" }}`:            {kept, errPlaceholderEscaped, errPlaceholderEscaped, errPlaceholderEscaped, kept},
		"<%= zone %>":                   {kept, kept, kept, kept, kept},
		"__ZONE__":                      {kept, kept, kept, kept, kept},
		`%{ if a == "b" }c%{ endif }`:   {kept, kept, kept, kept, kept},
		`{% if a == 'b' %}c{% endif %}`: {kept, kept, kept, kept, kept},
		"`hostname`":                    {errStraySign, errStraySign, errStraySign, errStraySign, errStraySign},
		"%ZONE%":                        {errStraySign, errStraySign, errStraySign, errStraySign, errStraySign},
		"${ZONE":                        {errStraySign, errStraySign, errStraySign, errStraySign, errStraySign},
	} {
		list := "a=b,c=" + value
		for _, args := range [][]string{
			{"--node-labels=" + list}, {"--register_with_taints=" + list}, {"--node-labels", list}, {"--node-taint", list},
			{"--kubelet-arg=node-labels=" + list}, {"--kubelet-arg", "node-labels=" + list}, {"--v=2 --node-labels " + list + " --v=3"},
			{"KUBELET_EXTRA_ARGS=--node-labels=" + list},
		} {
			for i, f := range formats {
				want := strings.Replace(string(results[i]), kept, value, 1)
				text, err := f.join(args)
				if !errors.Is(err, results[i]) && !strings.Contains(text, "c="+want) {
					t.Errorf("Join%s(%q) = %q, %v; want %s", f.name, args, text, err, want)
				}
			}
		}
	}
}

func TestTextBesideAPlaceholderStaysText(t *testing.T) {
	for _, row := range []struct {
		format
		args []string
		want string
	}{
		{shell, []string{"--node-labels=a=${A}", "--b=${B}"}, `"--node-labels=a=${A}" '--b=${B}'`},
		{shell, []string{`--node-labels=a=$A,b={{ c["d"] }}`}, `"--node-labels=a=$A,b="'{{ c["d"] }}'`},
		{shell, []string{`--b="$B" --node-labels=a=$A --c=10%`}, `"--b=\"\$B\" --node-labels=a=$A --c=10%"`},
		{shell, []string{"--kubelet-extra-args", "--node-labels=a=%H"}, `--kubelet-extra-args '--node-labels=a=%H'`},
		{shell, []string{"-c", "A=1; kubelet --node-labels=a=$A"}, `-c 'A=1; kubelet --node-labels=a=$A'`},
		{shell, []string{"--node-labels=", "$A", "--no-node-labels=$A"}, `--node-labels= '$A' '--no-node-labels=$A'`},
		{shell, []string{"--note=see node-labels in $A"}, `'--note=see node-labels in $A'`},
		{execStart, []string{"--node-labels=a=${A},h=%H", "--b=${B}%H"}, `"--node-labels=a=${A},h=%H" "--b=$${B}%%H"`},
		{environment, []string{"--node-labels=h=%H", "--b=%H"}, `Environment="A='--node-labels=h=%H' '--b=%%H'"`},
		{environment, []string{"{{", `{{ b["c"] }}`}, `Environment="A='{{' '"'{{ b["c"] }}'"'"`},
		{powerShell, []string{"--node-labels=a=$env:A --b=$B"}, "\"--node-labels=a=$env:A --b=`$B\""},
	} {
		if got, err := row.join(row.args); got != row.want {
			t.Errorf("Join%s(%q) = %s, %v; want %s", row.name, row.args, got, err, row.want)
		}
	}
}

func TestAShellFillsInAnEntry(t *testing.T) {
	text, err := JoinShell([]string{`--node-labels=a=${A},b=$A-x,c=${UNSET:-d},e=$(echo "f")`, "--register-with-taints", "g=$A:NoSchedule", "--h=$A"})
	if err != nil {
		t.Fatal(err)
	}
	got, err := exec.Command("sh", "-c", "A=1; UNSET=; printf '%s|' "+text).Output()
	if want := "--node-labels=a=1,b=1-x,c=d,e=f|--register-with-taints|g=1:NoSchedule|--h=$A|"; string(got) != want {
		t.Errorf("sh reads %s as %s, %v; want %s", text, got, err, want)
	}
}

// FuzzEntries holds that a joined list of labels has each of its placeholders, with no
// sign escaped, or else is refused with a reason.
func FuzzEntries(f *testing.F) {
	for _, seed := range []string{"a=${A},b=%H", `a=$(b "c"),d={{ e['f'] }}`, "$A:{% b %}$${C}", "a=<%= b %>'", `0{{{"}}`, `a={{ f $b "{{" }}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		for _, format := range formats {
			text, err := format.join([]string{"--node-labels", list})
			if err != nil {
				if !errors.As(err, new(reason)) {
					t.Fatalf("Join%s(%q): %v", format.name, list, err)
				}
				continue
			}
			if strings.Contains(text, standIn) || strings.Count(text, "$") != strings.Count(list, "$") || strings.Count(text, "%") != strings.Count(list, "%") {
				t.Fatalf("Join%s(%q) = %q", format.name, list, text)
			}
			for p := range placeholder.All(list) {
				spelling := list[p.Start:p.End]
				if strings.HasPrefix(spelling, "#@") {
					continue // ytt fills one in only as a comment of YAML, and not in an argument.
				}
				if strings.HasPrefix(spelling, "{{") {
					spelling = spelling[strings.LastIndex(spelling, "{{"):] // An earlier {{ has no end of its own.
				}
				if !strings.Contains(text, spelling) && !strings.Contains(text, "${"+p.Name+"}") {
					t.Fatalf("Join%s(%q) = %q, which lacks %s", format.name, list, text, spelling)
				}
			}
		}
	})
}
