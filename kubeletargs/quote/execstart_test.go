package quote

import "testing"

func TestSplitExecStart(t *testing.T) {
	execStart.checkReadings(t, []reading{
		{" \n\n", nil},
		{`--a="b c" 'd'"e" "" f\sg`, []string{"--a=b c", "de", "", "f g"}},
		{"\\\n a \\\r\n# b \\\n ; c\n \"d\\\ne\"\n\n# f\n", []string{"a", "d e"}},
		{"a \\\n\n", []string{"a"}},
		{`a\\`, []string{`a\`}},
		{`# a`, []string{"#", "a"}},
		{`\; ";" a; "\;"`, []string{";", ";", "a;", `\;`}},
		{`\x41\101\u00e9\U0001F600\xc3\xa9 '\t\''`, []string{"AAé😀é", "\t'"}},
		{`a\.b c\ d \é`, []string{`a\.b`, `c\ d`, `\é`}},
		{`10%,15% %%H $$a a$b $${c} d$`, []string{"10%,15%", "%H", "$a", "a$b", "${c}", "d$"}},
		{`{{a}} {{ {{ b } {{`, []string{"{{a}}", "{{", "{{", "b", "}", "{{"}},
	})
}

func TestSplitExecStartRefuses(t *testing.T) {
	execStart.checkRefusals(t, []refusal{
		{"a \\\n  $B", "line 2, column 3", errExecVariable},
		{`'$B'`, "line 1, column 2", errExecVariable},
		{`$`, "line 1, column 1", errExecVariable},
		{`--a=${B}`, "line 1, column 5", errExecVariable},
		{`\x24B`, "line 1, column 1", errExecVariable},
		{`--a="%%%H"`, "line 1, column 8", errSpecifier},
		{`a ; b`, "line 1, column 3", errExecSemicolon},
		{"a\nRestart=always", "line 2, column 1", errAfterLastLine},
		{"a \\\n\nb", "line 3, column 1", errAfterLastLine},
		{"a \\\n", "line 1, column 3", errUnitContinued},
		{"a \\ \n", "line 1, column 3", errLastEscape},
		{"a\rb", "line 1, column 2", errUnitCarriageReturn},
		{"a \\\n\ufeffb", "line 2, column 1", errUnitByteOrderMark},
		{`a "b`, "line 1, column 3", errUnclosedQuote},
		{`--a={{ b }}`, "line 1, column 5", errPlaceholderCut},
		{`a\x00`, "line 1, column 2", errNumericEscape},
		{`\x4`, "line 1, column 1", errNumericEscape},
		{`\ud800`, "line 1, column 1", errNumericEscape},
		{`\400`, "line 1, column 1", errNumericEscape},
		{`a\xff`, "line 1, column 2", errInvalidUTF8},
		{"a\ufffe", "line 1, column 2", errNoncharacter},
	})
}
