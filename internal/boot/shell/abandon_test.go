package shell_test

import (
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

func TestAFailedExpansionAbandonsItsLine(t *testing.T) {
	checkOutlines(t, [][2]string{
		{`A=(p q); f() { L+=,b=2; }; f "${A[@]:0:-1}"`, "joins a=1"},
		{`C=p; L+=,b=2; X=${C:1:-1}; L+=,c=3`, "joins a=1,b=2"},
		{"set -e; C=p\nX=${C:1:-1}\nL+=,s=$?", "joins a=1,s=1"},
		{"C=p; f() { local L=x; X=${C:1:-1}; }\nfor i in 1 2; do f; L+=,b=2; done", "joins a=1"},
		{"C=p; eval 'X=${C:1:-1}; L+=,b=2\nL+=,c=3'; L+=,d=4", "joins a=1,c=3,d=4"},
		{"C=p; L+=,b=$(eval 'X=${C:1:-1}\necho 1'; echo 2); L+=,c=3", "joins a=1,b=,c=3"},
		{"C=p; cat <<E; L+=,b=2\n${C:1:-1}\nE", "unknown a=1 maybe b=2"},
		{"C=p; { X=${C:1:-1}; } 2>/f\nL+=,b=$(cat /f)", "unknown a=1"},

		{`REGION=${ZONE::-1}`, "joins a=1"},
		{`REGION=${ZONE::-1}; L+=,b=2`, "unknown a=1 maybe b=2"},
		{`C=$(x); X=${C:0:${#C}-1}; L+=,b=2`, "unknown a=1 maybe b=2"},
		{`getopts p: C -p q; f() { L+=,b=2; }; f "${C:1:-1}"`, "unknown a=1 maybe b=2"},
		{`C=é; X=${C::-2}; L+=,b=2`, "unknown a=1 maybe b=2"},
		{`C=$(x),; X=${C::-1}; L+=,b=2`, "joins a=1,b=2"},
		{`C=$(x); X=${C: -3:-1} Y=${C:1:2} Z=${C:$N}; L+=,b=2`, "joins a=1,b=2"},
		{`X=$(echo "${ZONE::-1}"); L+=,b=2`, "joins a=1,b=2"},
	})
}

func TestAnAbandonedLastLineFailsLoudly(t *testing.T) {
	script := []string{"#!/bin/bash", "main() { REGION=${ZONE::-1}; kubelet --node-labels=a=1; }", "main"}
	CheckRows(t, []Row{
		{Name: "in user data", File: Lines(script...), Want: "kubelet@2 joins a=1"},
		{Name: "in a script that it runs", File: Lines("#!/bin/bash", HereDocument("/a.sh", script...), "/a.sh"), Want: "kubelet@4 joins a=1"},
	})
}
