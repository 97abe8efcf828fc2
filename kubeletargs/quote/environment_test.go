package quote

import "testing"

func TestSplitEnvironment(t *testing.T) {
	environment.checkReadings(t, []reading{
		{`Environment=A=`, nil},
		{`Environment=A="--a --b" B=%H`, []string{"--a", "--b"}},
		{`Environment='A=--a="b c" $B 10%%'`, []string{"--a=b c", "$B", "10%"}},
		{"\ufeff[Service]\r\n# a\r\n Environment = B=b \\\r\n; c\r\n \"A=--d \\\r\n --e\"\r\nNice=1\r\n", []string{"--d", "--e"}},
		{"Environment=A=%H\nEnvironment=A=b A=c AA=d\n[Unit]\nEnvironment=A=e", []string{"c"}},
		{`Environment="A=a\\ b c\td"`, []string{"a b", "c", "d"}},
	})
}

func TestSplitEnvironmentRefuses(t *testing.T) {
	environment.checkRefusals(t, []refusal{
		{"", `variable "A"`, errVariableAbsent},
		{"A=a", `variable "A"`, errVariableAbsent},
		{"Environment=A=a\nEnvironment=", `variable "A"`, errVariableAbsent},
		{"Environment=A=--a --b=c", "line 1, column 19", errNotAssignment},
		{`Environment=A=a ""`, "line 1, column 17", errNotAssignment},
		{"[Service]\nEnvironment=\"A=a \\\n %H\"", "line 3, column 2", errSpecifier},
		{`Environment=A=a\.b`, "line 1, column 16", errUnknownEscape},
		{`Environment="A=a`, "line 1, column 13", errUnclosedQuote},
		{`Environment="A=it's"`, "line 1, column 18", errUnclosedQuote},
		{`Environment="A=--a={{ b }}"`, "line 1, column 20", errPlaceholderCut},
		{`Environment=A=\xef\xbf\xbe`, "line 1, column 15", errNoncharacter},
		{`Environment=A=a \`, "line 1, column 17", errUnitContinued},
	})
}
