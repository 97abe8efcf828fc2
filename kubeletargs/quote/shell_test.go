package quote

import "testing"

func TestSplitShell(t *testing.T) {
	shell.checkReadings(t, []reading{
		{" \t\n", nil},
		{`--node-labels="a=b,c=d" --v=2`, []string{"--node-labels=a=b,c=d", "--v=2"}},
		{"a \\\n  b\\\nc \"d\\\ne\" 'f\\\ng'", []string{"a", "bc", "de", "f\\\ng"}},
		{"a#b # c\n\n# d\n", []string{"a#b"}},
		{`a\ b \* "\a\$\"\\" '' a""b`, []string{"a b", "*", `\a$"\`, "", "ab"}},
		{`a$ "b$" $/ c~d ]}!%`, []string{"a$", "b$", "$/", "c~d", "]}!%"}},
	})
}

func TestSplitShellRefuses(t *testing.T) {
	shell.checkRefusals(t, []refusal{
		{"a\x00", "line 1, column 2", errNUL},
		{"é \\\n é\xff", "line 2, column 3", errInvalidUTF8},
		{"a $B", "line 1, column 3", errExpansion},
		{`"a${B}"`, "line 1, column 3", errExpansion},
		{"$(a)", "line 1, column 1", errExpansion},
		{"\"`a`\"", "line 1, column 2", errExpansion},
		{`$'a'`, "line 1, column 1", errExpansion},
		{"$\\\nB", "line 1, column 1", errExpansion},
		{"--a=*", "line 1, column 5", errGlob},
		{"a[b]", "line 1, column 2", errGlob},
		{"~/a", "line 1, column 1", errTilde},
		{"a=b:~", "line 1, column 5", errTilde},
		{"a; b", "line 1, column 2", errOperator},
		{"--a=b<10%", "line 1, column 6", errOperator},
		{"--a={{ b }}", "line 1, column 5", errShellBrace},
		{"a\r\n", "line 1, column 2", errShellCarriageReturn},
		{"a \\\r\nb", "line 1, column 4", errShellCarriageReturn},
		{"a 'b", "line 1, column 3", errUnclosedQuote},
		{`a "b\`, "line 1, column 3", errUnclosedQuote},
		{`a\`, "line 1, column 2", errLastEscape},
		{"a\nb", "line 2, column 1", errAfterLastLine},
		{"a \\\n# b \\\n c", "line 3, column 2", errAfterLastLine},
	})
}
