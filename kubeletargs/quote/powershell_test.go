package quote

import "testing"

func TestSplitPowerShell(t *testing.T) {
	powerShell.checkReadings(t, []reading{
		{" # a\r\n", nil},
		{`--node-labels=a=b,x.io/c=d,1e=f --cpus=0,1,4-7`, []string{"--node-labels=a=b,x.io/c=d,1e=f", "--cpus=0,1,4-7"}},
		{`--a="b,c d" --e=C:\k\f.yaml -v=2 –g 007`, []string{"--a=b,c d", `--e=C:\k\f.yaml`, "-v=2", "–g", "007"}},
		{"a `\r\n b `\n\tc <# d\n#> e#f # g\n\n# h", []string{"a", "b", "c", "e#f"}},
		{`'it''s' "a""b" '' “c d” ‘e'’f’`, []string{"it's", `a"b`, "", "c d", "e’f"}},
		{"\"`\"a`t`$b\" c` d 'e`t' `\"f", []string{"\"a\t$b", "c d", "e`t", `"f`}},
		{`a$ "b$" c@d --e=f<10% '*' "~"`, []string{"a$", "b$", "c@d", "--e=f<10%", "*", "~"}},
	})
}

func TestSplitPowerShellRefuses(t *testing.T) {
	powerShell.checkRefusals(t, []refusal{
		{"a\xff", "line 1, column 2", errInvalidUTF8},
		{"a \"b`0\"", "line 1, column 3", errNUL},
		{"--a=$b", "line 1, column 5", errExpansion},
		{`“$env:B”`, "line 1, column 2", errExpansion},
		{"a @b", "line 1, column 3", errExpansion},
		{"a | b", "line 1, column 3", errOperator},
		{"a 2>b", "line 1, column 4", errOperator},
		{"--a={{ b }}", "line 1, column 5", errOperator},
		{"a --b='*'", "line 1, column 3", errGlob},
		{"~/a", "line 1, column 1", errTilde},
		{"a --% b", "line 1, column 3", errPowerShellStopParsing},
		{"'--%'", "line 1, column 1", errPowerShellStopParsing},
		{"'a'b", "line 1, column 4", errPowerShellAfterQuote},
		{"-a.b", "line 1, column 1", errPowerShellDash},
		{"—a:b", "line 1, column 1", errPowerShellDash},
		{".'a'", "line 1, column 1", errPowerShellMixed},
		{"'a','b'", "line 1, column 4", errPowerShellComma},
		{`--a="b c",d`, "line 1, column 10", errPowerShellComma},
		{"a, b", "line 1, column 2", errPowerShellComma},
		{"a,007", "line 1, column 2", errPowerShellComma},
		{"a\u00a0b", "line 1, column 2", errPowerShellBlank},
		{"a`\nb", "line 1, column 2", errPowerShellBacktick},
		{"a ` \nb", "line 1, column 3", errPowerShellBacktick},
		{"\"`u{e9}\"", "line 1, column 2", errPowerShellEscape},
		{"a`", "line 1, column 2", errLastEscape},
		{"a ‘b", "line 1, column 3", errUnclosedQuote},
		{"a <# b", "line 1, column 3", errPowerShellComment},
		{"a\r\nb", "line 2, column 1", errAfterLastLine},
	})
}
