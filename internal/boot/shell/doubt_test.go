package shell_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

// checkOutlines checks the verdict and the entries of the one Node of each script, which ends in a
// kubelet that gets $L. L starts as a=1.
func checkOutlines(t *testing.T, outlines [][2]string) {
	t.Helper()
	for _, each := range outlines {
		t.Run(each[0], func(t *testing.T) {
			report, err := boot.Predict("f.sh", []byte(Lines("#!/bin/bash", "L=a=1", each[0], `kubelet --node-labels="$L"`)), Row{}.Options())
			check.NoError(t, err)
			CheckLaws(t, report)
			outline, _, _ := strings.Cut(Summary(report), " [")
			_, outline, _ = strings.Cut(outline, " ")
			if outline != each[1] {
				t.Errorf("got  %s\nwant %s\n%s", outline, each[1], Messages(report))
			}
		})
	}
}

func TestKnownValuesAreWorkedOut(t *testing.T) {
	checkOutlines(t, [][2]string{
		{`false; L+=,b=$?$(exit 3)$?`, "joins a=1,b=13"},
		{`T=m5.large; L=f=${T%%.*},s=${T#*.},r=${T/./-},u=${T^},n=${#T},p=${T:3:2},e=${T: -2:-1}`, "joins e=g,f=m5,n=8,p=la,r=m5-large,s=large,u=M5.large"},
		{`N=7; L=a=$((N > 5 ? N << 1 : 0)),b=$((N++ % 4)),c=$N,d=$((0 && N--)),e=$((0x10 + 010)),f=$((N *= -1, -N)),g=$((1 || 0))`, "joins a=14,b=3,c=8,d=0,e=24,f=8,g=1"},
		{`builtin declare -u U=x; builtin let N=2 'N*=3'; L=u=$U,n=$N`, "joins n=6,u=X"},
		{`[ 2 -ge 2 ] && [ a != b ] && [[ 1 -lt 2 && x == [xy] && x != y* ]] && { exec 4>/f 5>&4 4>&-; echo b=2 >&5; } && L+=,$(</f)`, "joins a=1,b=2"},
		{`declare -i N=2; N+=3; declare -u U=x; let "N -= 1" N++; L=n=$N,u=$U`, "joins n=5,u=X"},
		{`A=(p q r); A[1]=x; A[3]=y; B=("${A[@]:1:2}"); L=a=${A[-1]},n=${#A[@]},b=${B[1]},i=$(echo ${!B[@]} >/f; IFS=' ' read -r _ i </f; echo $i)`, "joins a=y,b=r,i=1,n=4"},
		{`declare -A M=([x-y]=1 [z]=2); M[z]+=3; unset 'M[w]'; L=a=${M[x-y]},b=${M[z]},n=${#M[@]}`, "joins a=1,b=23,n=2"},
		{`set -- p q r; shift; V=L; L=${!V},n=$#,l=${@:2}; set +o pipefail`, "joins a=1,l=r,n=2"},
		{`for k in k{1..2}{x,y}; do [[ $k == *y ]] && continue; L+=,$k=v; done`, "joins a=1,k1x=v,k2x=v"},
		{`i=0; while :; do ((++i == 3)) && break; done; until [ $i -ge 5 ]; do i=$((i+1)); done; L=i=$i`, "joins i=5"},
		{`case ab in a) L=no=;; a?) L+=,b=2;& x) L+=,c=3;;& *b) L+=,d=4;; *) L=no=;; esac`, "joins a=1,b=2,c=3,d=4"},
		{`[[ ! -z $L && -z "" || a == b ]] && [[ x1 =~ ^x([0-9])$ ]] && [ -n "$L" -a 1 -ne 2 ] || [[ -v L ]] && L+=,b=2`, "joins a=1,b=2"},
		{`[[ ! ! a == b && x || y ]] && L+=,b=2; [[ ! x && "" || ! ! "" ]] && L=no=`, "joins a=1,b=2"},
		{`[[ m5.large =~ ^(m[0-9])\. ]] && L=f=${BASH_REMATCH[1]}`, "joins f=m5"},
		{"while IFS=: read -r k v; do L+=,$k=$v; done <<E\nb:2\nc:3\nE", "joins a=1,b=2,c=3"},
		{`IFS=, read -ra A <<<"p, q,"; read <<<r; IFS=:; S="x::y"; set -- $S; L=n=${#A[@]},r=$REPLY,m=$#`, "joins m=3,n=2,r=r"},
		{`f() { return 3; }; f; L=s=$?; (exit 2) || L+=,t=$?; false | true; L+=,p=$?; set -o pipefail; false | true || L+=,q=1`, "joins p=0,q=1,s=3,t=2"},
		{`printf -v L 'n=%02d,s=%.0s' 7 2>/dev/null; printf -v L 'n=%02d,s=%1s,p=%b' 7 x 'y'; L+=,e=$(echo -e 'a\x62')`, "joins e=ab,n=07,p=y,s=x"},
		{`T=$(mktemp); exec 3>"$T"; echo b=2 >&3; ln -s "$T" /l; install -m 600 /l /etc/; [ -s /etc/l ] && L+=,$(</etc/l)`, "joins a=1,b=2"},
		{`echo b=2 >/f; rm /f; [ -e /f ] && L=no=; read -r L </f; touch /f; cat /f || L=no=`, "joins a=1"},
		{`set -a; P=x; set +a; export Q=y R=z; export -n R; L=$(env -u Q S=w bash -c 'echo p=$P,q=${Q-none},r=${R-none},s=$S')`, "joins p=x,q=none,r=none,s=w"},
		{`f() { echo "$1"; }; unset -f f; f() { local -a A=(b=2); builtin echo "${A[0]}"; }; L+=,$(command -p echo c=3),$(f)`, "joins a=1,b=2,c=3"},
		{`L=$(trap 'echo ,b=2' EXIT; echo -n c=3); L+=,$(set -e; false; echo d=4)e=5`, "joins b=2,c=3,e=5"},
		{`C=c; case p"${C^^}" in pC) L+=,b=2;; esac`, "joins a=1,b=2"},
		{`--shell=/bin/sh`, "joins a=1"},
		{`A=(p); A[9223372036854775807]=q; L+=,n=${#A[@]}`, "joins a=1,n=2"},
		{`x && L=b=2 || L=b=2`, "joins b=2"},
		{`x || exit 1; y || { echo failed >&2; exit 2; }; : "${TOKEN:?}"; set -e; z`, "joins a=1"},
		{`. /etc/os-release; hash -r; kill 1; umask 022; alias ls=:; trap : INT; shopt -s nullglob; wait`, "joins a=1"},
		{`[ "$R" = x ] && L+=,b=2; [ "$R" = x ] || L+=,b=2; [ "$R" = x ] && [ "$R" = y ] && L=no=`, "joins a=1,b=2"},
	})
}

func TestWhatIsUnknownCastsDoubt(t *testing.T) {
	checkOutlines(t, [][2]string{
		{`[ "${GPU:-no}" = yes ] && L+=,b=2`, "unknown a=1 maybe b=2"},
		{`x; [ $? -ne 0 ] && L+=,b=2`, "unknown a=1 maybe b=2"},
		{`cd /opt/gpu && L+=,b=2; cat /x >/dev/null && L+=,c=3`, "unknown a=1 maybe b=2,c=3"},
		{`L+=${GPU:+,b=2}; L=${L%,}`, "unknown a=1 maybe b=2"},
		{`for x in $(list); do L+=",b=2"; done`, "unknown a=1 maybe b=2"},
		{`i=0; while x; do i=$((i+1)); [ $i = 9 ] && L=b=2; done`, "unknown maybe a=1,b=2"},
		{`f() { x || return; L+=,b=2; f; }; f`, "unknown maybe a=1,b=2"},
		{`[ -f /done ] && exit 0`, "unknown maybe a=1"},
		{`eval "$(x)"`, "unknown maybe a=1"},
		{`{{ .Values.more }}`, "unknown maybe a=1"},
		{`. /unseen; L=b=2`, "joins b=2"},
		{`export $(x)`, "unknown maybe a=1"},
		{`L+=,b=$(echo 1 1<>/f; echo 2)`, "unknown a=1"},
		{`echo b=2 >/f; exec {fd}>>/f; echo ,c=3 >&$fd; L+=,$(cat /f)`, "unknown maybe a=1,b=2"},
		{`A=(1 2); ((A[1]++)); L+=,b=${A[1]}`, "unknown a=1"},
		{`A=($(x)); L+=,b=${A[9223372036854775807]}`, "unknown a=1"},
		{`read M; declare -A M=x; K=("${!M[@]}"); L+=,b=${K[0]}`, "unknown a=1"},
		{`C=; case p"${C^^}" in ?) ;; p*) L+=,b=2;; esac`, "unknown a=1 maybe b=2"},
		{`C=c; case p in p"${C#c}") ;; *) L+=,b=2;; esac`, "unknown a=1 maybe b=2"},
		{`f() { B=b=2; }; declare -n B=L; B=c=3 f`, "unknown maybe b=2"},
		{`A=(p); N=1; declare -n A=N; L+=,b=$A`, "unknown maybe a=1,b=1"},
		{`A=(p); declare -A A=([k]=q); L+=,b=2`, "unknown maybe a=1,b=2"},
		{`N=1; for A in p q; do declare -n A=N; done; L+=,n=$N`, "unknown maybe a=1,n=q"},
		{`mapfile -t L </x`, "unknown"},
		{`mapfile A </x; A=q; L+=,b=${#A[@]}`, "unknown a=1"},
		{`read -ra A </x; A=q; L+=,b=${#A[@]}`, "unknown a=1"},
		{`read -sa A </x; A=q; L+=,b=${#A[@]}`, "unknown a=1"},
		{`A=(1 2); A[$N]=3; A=q; L+=,b=${#A[@]}`, "unknown a=1"},
		{`declare -a A; A[$N]=3; A=q; L+=,b=${#A[@]}`, "unknown a=1"},
		{`read A </x; A=q; L+=,b=${#A[@]}`, "joins a=1,b=1"},
		{`read -t 1 L`, "unknown"},
		{`select L in b=2; do break; done`, "unknown maybe a=1"},
		{`coproc L { x; }`, "unknown"},
		{`declare -A M=([b]=2 [c]=3); for k in "${!M[@]}"; do L+=",$k=${M[$k]}"; done`, "unknown a=1 maybe b=2,c=3"},
		{`A=(p q); unset 'A[0]'; A[7]=r; L+=,b=${A[1]},c=${L@Q},d=$RANDOM,f=${!B*}`, "unknown a=1"},
		{`echo b=2 >/etc/l; python3 -c "open('/etc/l', 'w')"; L+=,$(cat /etc/l)`, "unknown a=1 maybe b=2"},
		{`echo b=2 >/etc/l; tar -C / -xf x.tar; L+=,$(cat /etc/l)`, "unknown a=1 maybe b=2"},
		{`echo b=2 >/etc/l; echo >"$OUT"; L+=,$(cat /etc/l)`, "unknown a=1 maybe b=2"},
		{`echo b=2 >/etc/l; cp -r /unseen/. /etc; L+=,$(cat /etc/l)`, "unknown a=1 maybe b=2"},
		{`echo b=2 >/etc/l; rm -f /etc/*; L+=,$(cat /etc/l)`, "unknown a=1 maybe b=2"},
		{`echo b=2 >/etc/l; curl -fsSLo /etc/l https://example.com; L+=,$(cat /etc/l)`, "unknown a=1 maybe b=2"},
		{`echo b=2 >/etc/l & L+=,$(cat /etc/l)`, "unknown a=1"},
		{`echo b=2 >/etc/l; cat /etc/l | cat >/etc/l; L+=,$(cat /etc/l)`, "unknown a=1"},
		{`echo b=2 >/etc/l; grep b /etc/l; echo >"$HOME/.profile"; tar -C /opt -xf x.tar; L+=,$(cat /etc/l)`, "joins a=1,b=2"},
		{`echo 2 >/f; ln -s f /l; mv /l /f; L+=,b=$(cat /l)`, "unknown maybe a=1,b="},
		{`echo 2 >/f; ln -s f /l; cp -a /l /m; echo 3 >/f; L+=,b=$(cat /m)`, "unknown maybe a=1,b=2"},
		{`ln /f /l; echo 2 >/l; echo 3 >/f; L+=,b=$(cat /l)`, "unknown maybe a=1,b=2"},
		{`echo 1 >/l; echo 2 >/f; until ! x; do B=p; y || continue; echo 1 >/l; done; ln -sf f /l; L+=,b=$(cat /l)`, "unknown a=1"},
		{`B=1; f() { local B=2; exit; }; (trap 'echo $B >/f' EXIT; f); L+=,b=$(cat /f)`, "joins a=1,b=2"},
		{`B=1; f() { local B=2; false; }; (set -e; trap 'echo $B >/f' EXIT; f); L+=,b=$(cat /f)`, "unknown a=1"},
		{`B=1; f() { : $1; }; (set -u; trap 'echo $B >/f' EXIT; B=2 f); L+=,b=$(cat /f)`, "unknown a=1"},
		{`B=1; f() { : ${1:?}; }; (trap 'echo $B >/f' EXIT; B=2 f); L+=,b=$(cat /f)`, "unknown a=1"},
		{`set -eu; trap 'rm /t' EXIT; f() { local B=2; [ -f /x ]; : $X; L+=,b=$B; }; f`, "unknown maybe a=1,b=2"},
		{`ln -vsf /opt/k3s /usr/bin/kubectl`, "joins a=1"},
		{`L+=,b=$(sh -c 'false; echo $(true)$?')`, "unknown a=1 maybe b=0"},
		{`cd /etc; echo b=2 >l; pushd /opt; L+=,$(cat l)`, "unknown a=1"},
		{`x && exec 3>/l; echo b=2 >&3; L+=,$(cat /l)`, "unknown a=1 maybe b=2"},
		{`trap 'L=b=2' ERR; x`, "unknown maybe a=1,b=2"},
		{`trap x DEBUG`, "unknown maybe a=1"},
		{`shopt -s expand_aliases`, "unknown maybe a=1"},
		{`set -o noclobber`, "unknown maybe a=1"},
		{`enable -n echo`, "unknown maybe a=1"},
		{`A=p.q; declare -i A; A+=1; L+=,b=2`, "unknown maybe a=1,b=2"},
		{`unset X; L+=,b=$( (set -u; : $X) 2>&1),c=$( (: ${X:?}) 2>&1)`, "unknown a=1"},
		{`readonly L; L=b=2`, "unknown maybe a=1"},
		{`: $((1 / 0))`, "unknown maybe a=1"},
		{`kill $$`, "unknown maybe a=1"},
	})
}

func TestManyConditions(t *testing.T) {
	for name, each := range map[string]string{
		"a word":     `p%[1]d && L="$L,k%[1]d=v"`,
		"a default":  `p%[1]d && L="${L:+$L,}k%[1]d=v"`,
		"an array":   `p%[1]d && A+=(--node-labels k%[1]d=v)`,
		"a file":     `if p%[1]d; then echo -n ,k%[1]d=v >>/l; fi`,
		"arguments":  `p%[1]d && set -- "$@" --node-labels k%[1]d=v; A=("$@")`,
		"a function": `f() { p%[1]d || return; L+=,k%[1]d=v; }; f`,
		"a template": `{%% if p%[1]d %%}L+=,k%[1]d=v{%% endif %%}`,
	} {
		t.Run(name, func(t *testing.T) {
			const conditions = 40
			script := "#!/bin/bash\nL=a=1 A=(); set --; : >/l\n"
			for i := range conditions {
				script += fmt.Sprintf(each, i) + "\n"
			}
			script += `kubelet "${A[@]}" --node-labels="$L$(cat /l)"`
			report, err := boot.Predict("f", []byte(script), Row{}.Options())
			check.NoError(t, err)
			check.Equal(t, len(report.Nodes), 1)
			check.Equal(t, len(report.Nodes[0].Spec.Labels), 0)
			check.Equal(t, len(report.Nodes[0].Maybe.Labels), 1+conditions)

			report, err = boot.Predict("f", []byte(script+",k8s.io/a=1"), Row{}.Options())
			check.NoError(t, err)
			check.Equal(t, report.Nodes[0].Verdict, boot.Fails)
		})
	}
}

func TestASampleHasThePathOnWhichNothingIsAdded(t *testing.T) {
	checkOutlines(t, [][2]string{
		{`while x; do L+=,k8s.io/b=2; y || continue; if z; then L+=,c=3; fi; w && L+=,d=4; done`, "unknown maybe a=1,c=3,d=4"},
	})
}

func TestPathsAreJoined(t *testing.T) {
	CheckRows(t, []Row{
		{Name: "two kubelets are one Node", File: Lines(`if x; then`, `kubelet --node-labels=a=1,b=2`, `else`, `kubelet --node-labels=a=1`, `fi`),
			Want: "kubelet@2 unknown a=1 maybe b=2 [note Unresolved@2]"},
		{Name: "each value has a note", File: Lines(`P=cpu`, `x && P=gpu`, `kubelet --node-labels=p=$P`),
			Want: "kubelet@3 unknown maybe p=gpu [note Unresolved@1, note Unresolved@2]", Says: []string{"p=cpu", "p=gpu"}},
		{Name: "every arm fails", File: Lines(`x && L=k8s.io/a= ||`, `L=k8s.io/b=`, `kubelet --node-labels=$L`),
			Want: "kubelet@3 fails [error Invalid@1, error Invalid@2]"},
		{Name: "a loss on every path", File: Lines(`x && V=--v=2 || V=--v=3`, `kubelet $V --register-with-taints=a:NoSchedule --register-with-taints=b:NoSchedule`),
			Want: "kubelet@2 joins b=:NoSchedule [error Lost@2]"},
		{Name: "a known loop loses for certain", File: Lines(`for t in a b; do A+=(--register-with-taints=$t:NoSchedule); done`, `kubelet "${A[@]}"`),
			Want: "kubelet@2 joins b=:NoSchedule [error Lost@1, warning TaintsInLoop@1]"},
		{Name: "a retry is one Node", File: `for i in {1..60}; do kubelet --node-labels=a=1 && break; sleep 5; done`, Want: "kubelet@1 joins a=1"},
		{Name: "an arm that never runs", File: Lines(`if false; then kubelet --node-labels=a=1; fi`), Want: "[note Unread@1]", Says: []string{"never runs"}},
		{Name: "a script that fails before its kubelet", File: Lines(HereDocument("/a.sh", "#!/bin/sh -e", "x", "kubelet --node-labels=a=1"), "/a.sh"),
			Want: "kubelet@4 joins a=1"},
		{Name: "a script that fails before the kubelet of its caller",
			File: Lines(`: >/l`, HereDocument("/a.sh", "#!/bin/sh -e", "x", "echo b=2 >/l"), "/a.sh", `kubelet --node-labels=a=1,$(cat /l)`),
			Want: "kubelet@8 unknown a=1 maybe b=2 [note Unresolved@5]"},
		{Name: "a wrapper that may be none", File: `$SUDO kubelet --node-labels=a=1`, Want: "kubelet@1 unknown maybe a=1 [note Unresolved@1]"},
		{Name: "a line of flags after a placeholder", File: Lines(`{{ command }}`, `--node-labels=a=1`), Want: "[note Unread@2]"},
		{Name: "a comment after a word", File: Lines(`kubelet --v=2 # why \`, `--node-labels=a=1`), Want: "kubelet@1 joins [error Lost@2]"},
		{Name: "a comment before a keyword", File: Lines(`if true # why \`, `then kubelet --node-labels=a=1; fi`), Want: "kubelet@2 joins a=1"},
	})
}

// In each script one path of thousands lacks z=1, and no single arm shows that.
func TestNothingIsCertainUnlessEveryCombinationIsTried(t *testing.T) {
	const conditions = 12
	var copies, counts string
	for i := range conditions / 2 {
		copies += fmt.Sprintf(`if x%[1]d; then L=$L,$Z; else L=$L,k=1; fi; if y%[1]d; then L=$L,k=1; else L=$L,$Z; fi; `, i)
		counts += fmt.Sprintf(`x%[1]d && N+=1 || N+=0; y%[1]d && N+=1 || N+=0; `, i)
	}
	checkOutlines(t, [][2]string{
		{`Z=z=1; ` + copies + `:`, "unknown maybe a=1,k=1,z=1"},
		{`N=; ` + counts + `L+=,z=${N/011010011100/odd}; L=${L/z=[01]*/z=1}`, "unknown maybe a=1,z=1"},
	})
}

func TestSixConditionsAreAllTried(t *testing.T) {
	checkOutlines(t, [][2]string{
		{`for k in b c d e f g; do "has-$k" && L+=",$k=1"; done`, "unknown a=1 maybe b=1,c=1,d=1,e=1,f=1,g=1"},
	})
}
