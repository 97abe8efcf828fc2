package e2e

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// A grammar has the productions of each name. In a production, ‹name› stands for one of that
// name's, § for a number that is new with each production, and ¶ for one of the switches.
// The first production of a name is the one that ends a recursion.
type grammar map[string][]string

// generate expands a production, with the productions of g and of more, which may be nil.
func (g grammar) generate(random *rand.Rand, start string, more grammar) string {
	numbers := 0
	var expand func(production string) string
	expand = func(production string) string {
		numbers++
		return reference.ReplaceAllStringFunc(strings.ReplaceAll(production, "§", fmt.Sprint(numbers)), func(name string) string {
			name = strings.Trim(name, "‹›")
			choices := slices.Concat(g[name], more[name])
			return expand(choices[random.IntN(len(choices))])
		})
	}
	return expand(start)
}

// switches is the number of things that a script can ask of its machine. Each is a program's
// status, a program's output, a file and a variable at once, and the test turns it on and off.
const switches = 3

// closedGrammar has what the reader models, on values that a script sets itself.
var closedGrammar = grammar{
	"var":  {"A", "B", "C"},
	"file": {"one", "two", "./one", "‹dir›/two"},
	"text": {"p", "q§", "p.q", "Rs-t", "7", "pqp"},
	"word": {
		"‹text›", "‹text›", "'‹text›'", `"‹part›"`, `"‹part›"`, `"‹part›‹part›"`, `‹text›"‹part›"`, `\p`, `$'p\x71'`, `$"p"`, `""`, `"‹text› ‹text›"`,
	},
	"part": {
		"${‹var›}", "${‹var›}", "${‹var›}", "‹text›", "${‹var›:-‹text›}", "${‹var›-‹text›}", "${‹var›:+‹text›}", "${‹var›+‹text›}", "${‹var›:=‹text›}",
		"${‹var›:-${‹var›}}", "${‹var›#‹glob›}", "${‹var›##‹glob›}", "${‹var›%‹glob›}", "${‹var›%%‹glob›}", "${‹var›/‹inner›/z}", "${‹var›//‹inner›/‹text›}",
		"${‹var›^^}", "${‹var›,}", "${#‹var›}", "${‹var›:1}", "${‹var›:1:2}", "${‹var›: -2}", "${!P}", "${R[0]}", "${R[1]:-n}", "${#R[@]}", "${M[k]}",
		"${N}", "$((‹sum›))", "$[‹sum›]", "$(echo ‹word›)", "$(printf '%s.' ‹word› ‹word›)", "$(printf %02d $N)", "$(cat ‹file›)", "$(<‹file›)",
		"$(‹list›; echo ‹word›)", "$(IFS=-; echo \"${R[*]}\")", "$(‹call›; echo e)", "`echo ‹text›`", "${1:-n}", "$#",
	},
	"input": {"‹text›", `"${‹var›}"`, `"${‹var›} ‹text›"`, `‹text›."$(echo ‹word›)"`},
	"glob":  {"p", "*.", ".*", "?", "[pq]", "'*'", "q*", "*p"},
	"inner": {"p", ".", "[pq]", "q?"},
	"sum": {
		"N", "2", "‹sum› + ‹sum›", "N * 3", "(‹sum›) % 4", "(N += 1)", "N++ + 0", "!N", "(N > 1 ? 4 : N--)", "(N && (N = 5))", "(N < 2 || N--)", "010", "0x1f",
		"-(‹sum›)", "(1, 2)", "2 ** 3", "${#‹var›}",
	},
	"test": {
		`[ "$‹var›" = ‹word› ]`, `[ "$‹var›" != p ]`, `[ -z "$‹var›" ]`, `test -n "$‹var›"`, `[ "$N" -gt 1 ]`, `[ ! "$‹var›" ]`, `[ "$A" = p -o "$B" = p ]`,
		"[[ ‹expr› ]]", "[[ ‹expr› ]]", "(( ‹sum› ))", "true", "false", "! ‹plain›", "‹test› && ‹test›", "‹test› || ‹test›", "‹call›", "[ -f ‹file› ]",
		"( ‹list› )", "{ ‹list›; }",
	},
	"plain": {"false", `[ -n "$‹var›" ]`, "‹call›"},
	"expr": {
		"$‹var› == ‹glob›", `$‹var› != "p"`, "-z $‹var›", "$‹var›", "$N -le 2", "! ‹expr›", "‹expr› && ‹expr›", "‹expr› || ‹expr›", "( ‹expr› )", "-v ‹var›",
	},
	"call": {"f", "f ‹word›", "f ‹word› ‹word›", "‹var›=‹word› f"},
	"list": {"‹stmt›", "‹stmt›; ‹stmt›", "‹stmt›\n‹stmt›"},
	"stmt": {
		"‹var›=‹word›", "‹assign›", "‹assign›", "‹assign›", "‹assign›", "‹entry›", "‹entry›", "‹write›", "‹compound›", "‹compound›", "‹compound›", "‹other›", "‹call›",
	},
	"assign": {
		"‹var›=‹word›", "‹var›=‹word›", "‹var›+=‹word›", "‹var›=‹word› ‹var›=‹word›", "export ‹var›=‹word›", "declare ‹var›=‹word›", "typeset -x ‹var›=‹word›",
		"unset ‹var›", "N=$((‹sum›))", "(( N = ‹sum› ))", "let N+=2", `let "N = N + 1"`, "R=(‹word› ‹word›)", "R+=(‹word›)", "R[0]=‹word›", "R=(x{a,b} {1..2})",
		"R=($‹var› \"${R[@]}\")", "M[k]=‹word›", "P=‹var›", "printf -v ‹var› %s ‹word›", "read -r ‹var› <<<‹input›", "IFS=. read -r A B <<<‹input›",
		"read -ra R <<<‹input›", "read -r ‹var› <‹file›", `eval "‹var›=\$‹var›"`, "{ echo ‹var›=‹text› >vars; . ./vars; }", "source <(echo ‹var›=‹text›)",
		"set -- ‹word› ‹word›", "shift", "‹var›=$(bash -c 'echo \"${1}‹text›\"' sh ‹word›)", "‹var›=$(A=‹word› sh -c 'echo \"$A\"')", "false; N=$?",
		"{ append() { local -n to=$1; to+=$2; }; append ‹var› ‹word›; }",
	},
	"entry": {
		`L="$L,k§=v"`, `L+=",k§=x‹part›x"`, `L="${L:+$L,}k§=v"`, "L=k§=v", `T="--register-with-taints=t§:NoSchedule"`, `T+=" --node-labels=k§=v"`, "T=",
		"echo '- {key: t§, effect: NoSchedule}' >>config",
	},
	"write": {
		"echo ‹word› >‹file›", "echo -n ‹word› >>‹file›", "printf %s ‹word› >|‹file›", "cat <<<‹input› >‹file›", "echo ‹word› | tee ‹file› >/dev/null",
		"cp one two", "cp two draft; mv draft one", ": >‹file›", "{ echo -n ‹word›; echo ‹word› >&2; } >‹file›", "{ echo ‹word› >&2; } 2>‹file›",
		"{ cat >‹file› <<END\n‹text›${‹var›}\nEND\n}", "{ cat <<-'END' >‹file›\n\t‹text›\n\tEND\n}", "exec 3>‹file›; echo \"${‹var›}\" >&3; exec 3>&-",
		"echo cHE= | base64 -d >‹file›", "rm -f one; echo ‹word› >>one", "echo ‹word› &>‹file›",
	},
	"compound": {
		"{ ‹list›; }", "( ‹list› )", "if ‹test›; then ‹list›; fi", "if ‹test›; then ‹list›; fi", "if ‹test›; then ‹list›; else ‹list›; fi",
		"if ‹test›; then ‹list›; elif ‹test›; then ‹list›; else ‹list›; fi", "‹test› && ‹assign›", "‹test› || ‹entry›", "‹test› && ‹entry› || ‹assign›",
		"case ‹word› in ‹glob›) ‹list›;; p*|7) ‹list›;; esac", "case ‹word› in p*) ‹list›;& ‹glob›) ‹list›;;& *) ‹list›;; esac",
		"for ‹var› in ‹word› ‹word›; do ‹body›; done", `for ‹var› in "${R[@]}"; do ‹body›; done`, "for ‹var›; do ‹body›; done",
		"for ((i§ = 0; i§ < 3; i§++)); do ‹body›; done", "i§=0; while (( i§++ < 2 )); do ‹body›; done", `i§=0; until [ "$i§" = 2 ]; do i§=$((i§+1)); ‹body›; done`,
		"while read -r ‹var›; do ‹entry›; done <‹file›", "echo \"${‹var›}\" | { read -r ‹var›; ‹list›; }", "‹call› | cat >/dev/null", "time ‹call›",
	},
	"body":  {"‹list›", "‹list›", "‹test› && break; ‹list›", "‹list›; ‹test› || continue; ‹stmt›"},
	"other": {":", "set -e", "set +e", "set -o pipefail", "set -a", "command true", "builtin echo", "mkdir -p sub", "cd ‹dir›", "trap 'echo >&2' EXIT", "‹test› || exit 1"},
	"function": {
		"‹var›=‹word›", "local ‹var›=‹word›; ‹inside›", "‹inside›", "‹var›=$1; ‹inside›", "‹inside›; echo ‹word›",
		`[ "$‹var›" = p ] || return 0; ‹inside›`, `if [ -z "$1" ]; then return 3; fi; ‹inside›`,
	},
	"inside": {"‹var›=‹text›", "‹var›+=$‹var›", `L="$L,k§=v"`, "echo -n ‹text› >>one", "shift; A=$1", "N=$((N+1))", "‹inside›; ‹inside›", `[ "$A" ] && B=‹text›`},
	"start": {
		"‹kubelet›", "‹kubelet›", "‹kubelet›", "start() { kubelet \"$@\"; }; start ‹args›", "exec env X=1 ‹kubelet›", "command ‹kubelet›",
		"‹kubelet›\n‹list›", "X=(‹args›); kubelet \"${X[@]}\" | cat", "bash -c 'kubelet \"$@\"' sh ‹args›",
	},
	"kubelet": {"kubelet ‹args›"},
	"args": {
		`--config=‹dir›/config --node-labels="a=x${A}x,b=x${B}x" --node-labels "c=x${C}x,n=x${N}x" --node-labels="$L" $T --node-labels="r=x${R[0]}x,o=x$(cat one)x"`,
	},
}

// openGrammar adds what only the machine knows, and the rest of the language.
var openGrammar = grammar{
	"word": {"‹part›", "~", "on?", "tw[o]", "@(p|q)"},
	"part": {
		"$(fact¶)", "$(fact¶)", "${SWITCH¶}", "${SWITCH¶:+s}", "$(echo ‹word› | rev)", "$(cat ‹dir›/flag¶)", "${‹var›@Q}", "${‹var›/#p/z}", "${!R[*]}", "${!SW*}",
		"${R[-1]}", "${R[*]:1}", "${‹var›:?}", "$?", "$-", "${‹var›:1:-1}", "${!M[*]}", "$*", "$(printf %x 26)", "${BASH_REMATCH[0]}", "${‹var›^^p}", "$(seq 1 1)",
	},
	"input": {"‹word›"},
	"sum":   {"$(fact¶ | wc -c)", "A", "R[0]++", "2#11", "N / N"},
	"test": {
		"probe¶", "probe¶", "probe¶", "probe¶", "! probe¶", "[ -e ‹dir›/flag¶ ]", `[ "$SWITCH¶" = on ]`, `[ -n "${SWITCH¶:-}" ]`, `[ "${SWITCH¶:-off}" = on ]`,
		`[ "$(fact¶)" = on ]`, "[ $SWITCH¶ = on ]", "grep -q p ‹file›", "cat ‹dir›/flag¶", "fact¶ | grep -q on", "cd sub", "[ $‹var› = p ]", "[ $? -eq 0 ]",
		"bash -c 'probe¶ || exit 2'", "{ probe¶; [ $? != 0 ]; }", "‹var›=$(probe¶)", "command -v nothing",
	},
	"plain": {"probe¶"},
	"expr":  {"$SWITCH¶ == on", "-f ‹dir›/flag¶", "$(fact¶) == o[n]", "$‹var› =~ ^(p|q)", "$‹var› < $‹var›", "one -nt two"},
	"assign": {
		"‹var›=$(fact¶)", "source ‹dir›/unseen¶", `eval "$(cat ‹dir›/unseen¶)"`, "export $(cat ‹dir›/unseen¶)", "mapfile -t R <‹file›", "readarray R <<<‹input›",
		"getopts p: ‹var› -p q", "read -n1 ‹var› <<<‹input›", "readonly ‹var›", "declare -i ‹var›", "declare -u ‹var›", "declare -n ‹var›=N", "unset 'R[0]'", "R[4]=‹word›",
		"M[‹text›]=‹word›", "IFS=‹word›", "unset IFS", "export -n ‹var›", "‹var›=(‹word› ‹word›)", "R=(*)", "R=($(fact¶) ‹word›)", "set ‹text›", "unset -f f",
		"f() { ‹function›; }", "function f { ‹function›; }", "‹var›=$(sh -c 'echo \"${B:-none}\"')",
	},
	"entry": {"L=$L,k8s.io/k§=v", `T+=" --register-with-taints=t§:NoExecute"`, "L=$(echo $L | tr v w)", "sed -i s/NoSchedule/NoExecute/ config"},
	"write": {
		"sed -i s/p/z/ ‹file›", "fact¶ >‹file›", "fact¶ >>‹file›", "truncate -s 0 ‹file›", "echo ‹word› | dd of=one status=none", "cp -n one two", "rm -f ‹file›",
		// The word may write a file that the rest has open, or writes beside it.
		"exec 3>‹file›; echo ‹word› >&3; exec 3>&-", "echo ‹word› | { read -r ‹var›; ‹list›; }",
		"sed -i s/q/y/ o*", "ln -sf two one", "ln -f two one", "echo ‹word› 1<>‹file›", "echo ‹word› >\"$(echo eno | rev)\"", "cp ‹dir›/flag¶ ‹file›", "mv one two",
		"exec {fd}>one; echo ‹word› >&$fd", "echo ‹word› > >(cat >one); wait", "echo ‹word› >one & wait", "touch ‹file›", "tr p z <one >two", "sort -o one two",
	},
	"compound": {
		"for ‹var› in $(facts¶); do ‹body›; done", "while tick¶ §; do ‹body›; done", "until ! tick¶ §; do ‹body›; done", "facts¶ | while read -r ‹var›; do ‹body›; done",
		"while read -r ‹var›; do ‹body›; done < <(facts¶)", "select ‹var› in p q; do ‹list›; break; done <<<1", "coproc { ‹var›=‹word›; }; wait", "{ ‹list›; } & wait",
		"case $(fact¶) in on) ‹list›;; *) ‹list›;; esac", "case $SWITCH¶ in o?) ‹list›;; esac", "for i§ in 1 2; do for j§ in 1 2; do probe¶ && continue 2; ‹list›; done; done",
		"r§() { tick¶ § || return 0; ‹inside›; r§; }; r§", "‹call› |& cat >‹file›",
	},
	"function": {"probe¶ || return; ‹inside›", "probe¶ && local ‹var›=‹text›; ‹inside›", "unset ‹var›; ‹inside›", "local ‹var›; ‹inside›", "declare -g C=‹text›"},
	"other": {
		"‹builtin›", "‹builtin›", "‹builtin›", "probe¶", "probe¶ && exit 0", "probe¶ || exit 1", "set -u", "set -f", "set -C", "trap '‹var›=‹text›' ERR", "trap 'A=d' DEBUG",
		"trap '‹var›=‹text›' RETURN", "shopt -s nocasematch", "shopt -s lastpipe", "shopt -s expand_aliases; alias echo=:\n:", `export -f f; [ "$INNER" ] || INNER=1 bash -c f`,
	},
	"start": {
		"if ‹test›; then ‹kubelet›; fi", "if ‹test›; then ‹kubelet›; else ‹kubelet› --node-labels=k§=v; fi", "until ‹kubelet›; do sleep 1; done",
		"‹kubelet› &\n‹list›; wait", "trap '‹kubelet›' EXIT\n‹list›", "for try in 1 2 3; do ‹kubelet› && break; done", "timeout 5 ‹kubelet›",
	},
	// builtin has a harmless use of each builtin that no other production has.
	"builtin": {
		"alias", "bg", "bind -l", "caller", "compgen -v A", "complete -p", "compopt", "dirs", "disown -a", "enable -n echo", "fc -l", "fg", "hash -r", "help cd",
		"history", "jobs", "kill -0 $$", "logout", "pushd sub", "popd", "pwd", "suspend --help", "times", "type f", "ulimit -n", "umask 022", "unalias -a",
	},
}

// A scriptWriter makes one random script.
type scriptWriter struct {
	*rand.Rand
	dir string
	// open says that it uses the open grammar too.
	open       bool
	inFunction bool
	// substitutions counts those that the present production is inside.
	substitutions int
	numbers       int
}

var reference = regexp.MustCompile(`‹[\w ]+›|¶`)

func (w *scriptWriter) script() string {
	start := "#!/bin/bash\nshopt -s extglob\ncd ‹dir›\nset -- p\nA=p B=q.r C= N=1 P=A L=base=v T= R=(p q)\ndeclare -A M=([k]=m)\necho -n p >one; echo q >two\n" +
		"printf '%s\\n' 'apiVersion: kubelet.config.k8s.io/v1beta1' 'kind: KubeletConfiguration' 'registerWithTaints:' >config\nf() { ‹function›; }\n"
	return w.expand(start+strings.Repeat("‹stmt›\n", 1+w.IntN(5))+"‹start›\n", 0)
}

func (w *scriptWriter) expand(production string, depth int) string {
	const deepest = 7
	w.numbers++
	production = strings.ReplaceAll(production, "§", fmt.Sprint(w.numbers))
	return reference.ReplaceAllStringFunc(production, func(name string) string {
		name = strings.Trim(name, "‹›")
		choices := closedGrammar[name]
		switch {
		case name == "¶":
			return fmt.Sprint(w.IntN(switches))
		case name == "call" && w.inFunction:
			return "true" // A function that called itself might never end.
		case name == "function" && !w.inFunction:
			w.inFunction = true
			defer func() { w.inFunction = false }()
			return w.expand("‹function›", depth)
		case name == "dir":
			return w.dir
		case depth >= deepest && choices != nil && name != "var" && name != "text":
			choices = choices[:1]
		case choices == nil, w.open && openGrammar[name] != nil && w.IntN(openOdds[name]+4) == 0:
			choices = openGrammar[name]
		}
		choice := choices[w.IntN(len(choices))]
		// bash 5.2 prints the commands of $(…) anew before it runs them, and can garble them after a here-document.
		if w.substitutions > 0 && strings.Contains(choice, "END") {
			choice = choices[0]
		}
		if strings.HasPrefix(choice, "$(") {
			w.substitutions++
			defer func() { w.substitutions-- }()
		}
		return w.expand(choice, depth+1)
	})
}

// openOdds shifts how seldom a name takes a production of the open grammar.
var openOdds = map[string]int{"word": 12, "part": 2, "test": -2, "other": -2}
