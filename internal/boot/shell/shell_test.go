package shell_test

import (
	"encoding/base64"
	"strings"
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

func TestShellWords(t *testing.T) {
	CheckRows(t, []Row{
		{Name: "plain command", File: "kubelet --node-labels=a=1 --register-with-taints t:NoSchedule", Want: "kubelet@1 joins a=1 t=:NoSchedule"},
		{Name: "no labels", File: "kubelet --v=2", Want: "kubelet@1 joins"},
		{Name: "no kubelet",
			File: Lines("#!/bin/sh", "kubelet --version", "apt-get install kubelet", "systemctl start kubelet", "# kubelet --node-labels=a=1")},
		{Name: "quotes", File: `kubelet "--node-labels"='a=1',b=\2,c=$'\x33' \` + "\n" + ` --node-\` + "\nlabels=d=4", Want: "kubelet@1 joins a=1,b=2,c=3,d=4"},
		{Name: "variables", File: Lines(`A=a=1; export B="--node-labels=$A"`, `B+=",b=2"`, `export "C=--v=2  $B"`,
			`sudo -u root env X=1 /usr/bin/kubelet $C`), Want: "kubelet@4 joins a=1,b=2"},
		{Name: "arrays", File: Lines(`A=(--v 2)`, `A+=("--node-labels" a=1)`, `L=(b=2)`, `kubelet "${A[@]}" "--node-labels=${L[*]}"`),
			Want: "kubelet@4 joins a=1,b=2"},
		{Name: "defaults", File: Lines(`A=1 E=`, `: "${B:=2}"`, ``,
			`C=; kubelet --node-labels=a=${A:-0},b=$B,c=${C:-3},e=${E-0} ${A:+--v=2 --node-labels=d=4} ${E:+x}`), Want: "kubelet@4 joins a=1,b=2,c=3,d=4,e="},
		{Name: "a dash in a name is no default", File: `kubelet --node-labels=a=1,b=${node-pool}`, Want: "kubelet@1 unknown a=1 [note Unresolved@1]"},
		{Name: "given values win", File: Lines(`Z=$(curl x)`, `kubelet --node-labels=z=$Z,p={{ .pool }}`), Vars: map[string]string{"Z": "1", "pool": "2"},
			Want: "kubelet@2 joins p=2,z=1"},
		{Name: "a command's output", File: Lines(`Z=$(curl -H "Token: `+Secret+`" x)`, `kubelet --node-labels=a=1,z=$Z,y=${Z%%-*},x=$((1+1))`),
			Want: "kubelet@2 unknown a=1,x=2 [note Unresolved@2, note Unresolved@2]", Says: []string{"z=$(…)"}},
		{Name: "known output", File: "kubelet --node-labels=$(echo a=1),`printf '%s=%d' b 2`", Want: "kubelet@1 joins a=1,b=2"},
		{Name: "entries beside a placeholder are judged", File: `kubelet --node-labels=z=$Z,node-role.kubernetes.io/x=`,
			Want: "kubelet@1 fails [error Invalid@1, note Unresolved@1]"},
		{Name: "allowed label", File: `kubelet --node-labels=node-role.kubernetes.io/x=`, Allow: []string{"node-role.kubernetes.io/x"},
			Want: "kubelet@1 joins node-role.kubernetes.io/x="},
		{Name: "quoted arguments are one word", File: Lines(`A="--node-ip=::1 --node-labels=a=1"`, `kubelet "$A" --x=`+Secret),
			Want: "kubelet@2 joins [error Lost@1]"},
		{Name: "second taints flag", File: Lines(`kubelet --register-with-taints=a:NoSchedule \`, ` --register-with-taints=b:NoSchedule`),
			Want: "kubelet@1 joins b=:NoSchedule [error Lost@1]"},
		{Name: "cleared on purpose", File: `kubelet --register-with-taints=a:NoSchedule --register-with-taints= --node-labels=a=1,a=2`,
			Want: "kubelet@1 joins a=2"},
		{Name: "misspelt flag", File: `kubelet --node-lables=a=1`, Want: "kubelet@1 fails [error Invalid@1]"},
		{Name: "a comment breaks a command", File: Lines(`kubelet --v=2 \`, `# why`, ` --node-labels=a=1`), Want: "kubelet@1 joins [error Lost@3]"},
		{Name: "two mentions on a line", File: `kubelet --node-labels=a=1; other --node-labels=b=` + Secret, Want: "kubelet@1 joins a=1; [note Unread@1]"},
		{Name: "one mention used twice hides no other", File: `A=--node-labels=a=1 B=--node-labels=b=2; kubelet $A $A`,
			Want: "kubelet@1 joins a=1; [note Unread@1]"},
		{Name: "not a script", File: Lines(`kubelet --node-labels=a=1`, `if "`+Secret), Want: "[note Unread@1]", Says: []string{"near line 2"}},
		{Name: "another interpreter", File: Lines(`#!/usr/bin/python3`, `kubelet --node-labels=a=1`), Want: "[note Unread@2]"},
		{Name: "a list joined by IFS", File: Lines(`L=(a=1 b=2); join() { local IFS=$1; shift; echo "$*"; }`,
			`A="--v 2"; kubelet $A --node-labels=$(IFS=,; echo "${L[*]}"),$(join , c=3 d=4)`), Want: "kubelet@2 joins a=1,b=2,c=3,d=4"},
		{Name: "local variables", File: Lines(`A=1; f() { local A=0 B=0; C=3; }; f`, `set -- d=4; kubelet --node-labels=a=$A,b=$B,c=$C,$1`),
			Want: "kubelet@2 unknown a=1,c=3,d=4 [note Unresolved@2]"},
		{Name: "forgotten variables", File: Lines(`A=1 B=2 C=3`, `read -r A; unset B; printf -v C x; (D=4)`, `kubelet --node-labels=a=$A,b=$B,c=$C,d=$D`),
			Want: "kubelet@3 unknown b=,c=x [note Unresolved@3, note Unresolved@3]"},
	})
}

func TestShellFlow(t *testing.T) {
	CheckRows(t, []Row{
		{Name: "a condition beside the kubelet", File: Lines(`if [ -f x ]; then rm x; exit 1; fi`, `mkdir -p y && kubelet --node-labels=a=1`),
			Want: "kubelet@2 joins a=1"},
		{Name: "behind a test", File: `[ -f x ] && kubelet --node-labels=a=1`, Want: "kubelet@1 unknown maybe a=1 [note Unresolved@1]"},
		{Name: "an error under a condition", File: `x || kubelet --node-labels=k8s.io/a=1`,
			Want: "kubelet@1 unknown [note Unresolved@1, warning Invalid@1]"},
		{Name: "each branch",
			File: Lines(`if x; then`, ` A=--register-with-taints=a:NoSchedule`, `else`, ` A=--register-with-taints=b:NoSchedule`, `fi`, `kubelet $A`),
			Want: "kubelet@6 unknown maybe b=:NoSchedule,a=:NoSchedule [note Unresolved@2, note Unresolved@4]"},
		{Name: "case", File: Lines(`case $1 in`, `a) kubelet --node-labels=a=1;;`, `*) kubelet --node-labels=b=2;;`, `esac`),
			Want: "kubelet@2 unknown maybe a=1,b=2 [note Unresolved@2, note Unresolved@3]"},
		{Name: "a skipped assignment", File: Lines(`L=a=1`, `if x; then y; else L=b=2; fi`, `kubelet --node-labels=$L`),
			Want: "kubelet@3 unknown maybe a=1,b=2 [note Unresolved@1, note Unresolved@2]"},
		{Name: "words that may be there", File: Lines(`A=`, `if x; then y; else A=--v=2; fi`, `kubelet --node-labels=a=1 $A`),
			Want: "kubelet@3 joins a=1"},
		{Name: "a flag for each taint", File: Lines(`A=`, `for t in $T; do A="$A --register-with-taints=$t"; done`, `kubelet $A`),
			Want: "kubelet@3 unknown [note Unresolved@2, note Unresolved@2, warning TaintsInLoop@2, warning Lost@2, warning Lost@2, note Unresolved@3]"},
		{Name: "a loop that only retries", File: `while :; do kubelet --register-with-taints=a:NoSchedule; done`,
			Want: "kubelet@1 joins a=:NoSchedule"},
		{Name: "functions", File: Lines(`start() { shift; time kubelet --node-labels=$1 "$@"; start; }`, `other() { kubelet --node-labels=b=2; }`,
			`set -e; f() { kubelet "$@"; }; f --node-labels a=1`),
			Want: "kubelet@3 joins a=1; [note Unread@1, note Unread@2]"},
		{Name: "a library", File: `start() { kubelet --node-labels=a=1; }`, Want: "kubelet@1 unknown maybe a=1 [note Unresolved@1]"},
		{Name: "exit", File: Lines(`exit 0`, `kubelet --node-labels=a=1`), Want: "[note Unread@2]"},
		{Name: "other shells", File: Lines(`export A=1; B=2`, `bash -eo pipefail -c 'kubelet --node-labels=a=$A,b=$B,c=$1' sh 3`,
			`echo 'kubelet --node-labels=d=$1' | sh -s - 4`, `eval "kubelet --node-labels=e=\$B"`),
			Want: "kubelet@2 unknown a=1,c=3 [note Unresolved@2]; kubelet@3 joins d=4; kubelet@4 joins e=2"},
	})
}

func TestShellFiles(t *testing.T) {
	taint := "registerWithTaints: [{key: a, effect: NoSchedule}]"
	const joins = " joins a=:NoSchedule"
	blob := base64.StdEncoding.EncodeToString([]byte(Lines(ConfigHeader, taint)))
	CheckRows(t, []Row{
		{Name: "here-document", File: Lines(`K=a; cd /etc; cat <<-END | sudo tee c.yaml >/dev/null`, "\t"+ConfigHeader,
			"\tregisterWithTaints: [{key: $K, effect: NoSchedule}] # \\$", "\tEND", `kubelet --config /etc/c.yaml`), Want: "kubelet@6" + joins},
		{Name: "appended", File: Lines(HereDocument("/c", ConfigHeader), `echo "`+taint+`" >>/c`, `kubelet --config=/c`), Want: "kubelet@6" + joins},
		{Name: "appended to an unseen file", File: Lines(`tee -a /c <<<"`+taint+`"`, `kubelet --config=/c`),
			Want: "kubelet@2 unknown a=:NoSchedule [note Unresolved@1]"},
		{Name: "echo and printf", File: Lines(`{ echo -ne "apiVersion: kubelet.config.k8s.io/v1beta1\n"; printf -- '%s\n' "kind: KubeletConfiguration" "`+
			taint+`"; } >/c`, `kubelet --config=/c`), Want: "kubelet@2" + joins},
		{Name: "base64", File: Lines(`echo `+blob+` | base64 -d >/t`, `mv /t /etc/`, `kubelet --config=/etc/t`), Want: "kubelet@3" + joins},
		{Name: "base64 that is not decoded", File: Lines(`echo ` + blob + ` >/t`), Want: "kubelet-config@1 unknown maybe a=:NoSchedule [note Unresolved@1]"},
		{Name: "input for an inner shell", File: Lines(`sudo sh -c 'cat >/c' <<END`, ConfigHeader, taint, `END`, `kubelet --config=/c`),
			Want: "kubelet@6" + joins},
		{Name: "input for a function", File: Lines(`put() { mkdir /d; cat >c; cp c /d; }; put <<END`, ConfigHeader, taint, `END`, `kubelet --config=/d/c`),
			Want: "kubelet@6" + joins},
		{Name: "the echo of dash", File: Lines(`#!/bin/sh`, `echo "`+strings.ReplaceAll(Lines(ConfigHeader, taint), "\n", `\n`)+`" >/c`,
			`kubelet --config=/c`), Want: "kubelet@3" + joins},
		{Name: "input for an editor", File: Lines(`sed s/k8s.io/x/ <<END | ssh host`, `kubelet --node-labels=k8s.io/a=1`, `END`), Want: "[note Unread@2, warning Invalid@2]"},
		{Name: "an error in a file that nothing uses", File: HereDocument("/c", ConfigHeader, "registerWithTaints: [{key: a, effect: X}]"),
			Want: "kubelet-config@2 unknown [note Unresolved@2, warning Invalid@4]"},
		{Name: "envsubst", File: Lines(HereDocument("/t", ConfigHeader, "registerWithTaints: [{key: $K, effect: NoSchedule}]"), `K=a envsubst </t >/c`,
			`kubelet --config=/c`), Want: "kubelet@7" + joins},
		{Name: "the flag hides the config", File: Lines(HereDocument("/c", ConfigHeader, taint), `kubelet --config=/c --register-with-taints=b:NoSchedule`),
			Want: "kubelet@6 joins b=:NoSchedule [error Lost@4]"},
		{Name: "drop-ins", File: Lines(HereDocument("/d/a.conf", ConfigHeader, taint), `kubelet --config-dir=/d`), Want: "kubelet@6" + joins},
		{Name: "unseen config", File: `kubelet --config=/c --node-labels=a=1`, Want: "kubelet@1 unknown a=1 [note Unresolved@1]"},
		{Name: "sed", File: Lines(HereDocument("/c", ConfigHeader, "registerWithTaints: [{key: _KEY, effect: NoSchedule}]"), `sed -i s/_KEY/`+Secret+`/ /c`,
			`kubelet --config=/c`), Want: "kubelet@7 unknown [warning Invalid@4, note Unresolved@6]"},
		{Name: "sed on another file", File: Lines(`sed -i s/a/b/ /etc/fstab`, `curl -o /usr/bin/kubelet x`, `kubelet --node-labels=a=1`),
			Want: "kubelet@3 joins a=1"},
		{Name: "output of another program", File: Lines(HereDocument("/c", ConfigHeader, taint), `jq . /c >/t && mv /t /c`, `kubelet --config=/c`),
			Want: "kubelet@7 unknown maybe a=:NoSchedule [note Unresolved@4, note Unresolved@6]"},
		{Name: "a script that is written and run", File: Lines(HereDocument("/usr/local/bin/k", "#!/bin/sh", `. /e`, `exec kubelet --node-labels=$L "$@"`),
			`echo L=a=1 >/e`, `k --node-labels=b=2`), Want: "kubelet@4 joins a=1,b=2"},
		{Name: "a script that nothing runs", File: HereDocument("/k", "#!/bin/sh", `kubelet --node-labels=a=1`),
			Want: "kubelet@3 unknown maybe a=1 [note Unresolved@2, note Unresolved@3]"},
		{Name: "standard input", File: Lines(`ssh host <<END`, `kubelet --node-labels=a=1`, `END`), Want: "kubelet@2 joins a=1"},
	})
}
