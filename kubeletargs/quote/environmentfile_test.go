package quote

import "testing"

func TestSplitEnvironmentFile(t *testing.T) {
	environmentFile.checkReadings(t, []reading{
		{`A=--node-labels="a=b,c=d" --v=2`, []string{"--node-labels=a=b,c=d", "--v=2"}},
		{"A=\"--a=b --c=d\"\n", []string{"--a=b", "--c=d"}},
		{"A=a\nA=", nil},
		{`A="--a=\"b c\" \$d \e"`, []string{"--a=b c", "$d", "e"}},
		{`A="a" 'b' c # d`, []string{"abc", "#", "d"}},
		{"# a\r\n; b\r\nB='c\r\nA=d'\r\n A = e f  \r\nexport A=g\r\nh\r\n=A=i", []string{"e", "f"}},
		{"A=a \\\n b\\\nc \\", []string{"a", "bc"}},
		{"A=\"a \\\n b\n c\"", []string{"a", "b", "c"}},
		{"#A=a \\\n# b \\\n\nA=c\n# d \\\r\nB=e \\\r\n# f \\", []string{"c"}},
		{"B=a\nA=$B ${B} %H a\\ b c\\\\ d", []string{"$B", "${B}", "%H", "a", "b", "c d"}},
	})
}

func TestSplitEnvironmentFileRefuses(t *testing.T) {
	environmentFile.checkRefusals(t, []refusal{
		{"AA=a\n#A=b\nexport A=c", `variable "A"`, errVariableAbsent},
		{"A=a\nB=\xff", "line 2, column 3", errInvalidUTF8},
		{"A=a\nB=\"b\nA=c", "line 2, column 3", errUnclosedQuote},
		{"A=a \\\n it's b", "line 2, column 4", errUnclosedQuote},
		{"A=a\\\\  \n", "line 1, column 5", errLastEscape},
		{"A=a \\\r\n b\r\n", "line 1, column 5", errFileContinuedCRLF},
		{"A=\"a \\\r\n b\"\r\n", "line 1, column 6", errFileContinuedCRLF},
		{"# a \\\nA=b", "line 1, column 5", errFileContinuedComment},
		{`A="--a={{ b }}"`, "line 1, column 8", errPlaceholderCut},
	})
}
