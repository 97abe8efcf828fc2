package quote

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

// golden holds joined bytes, which importers hash: add rows, never change one.
var golden = []struct {
	args  []string
	texts [5]string // in the order of formats
}{
	{nil, [5]string{``, ``, `A=""`, `Environment="A="`, ``}},
	{[]string{"--node-labels=a=b,c/d=e", "--register-with-taints=x.io/f_g=h:NoSchedule", "--v=2"}, [5]string{
		`--node-labels=a=b,c/d=e --register-with-taints=x.io/f_g=h:NoSchedule --v=2`,
		`--node-labels=a=b,c/d=e --register-with-taints=x.io/f_g=h:NoSchedule --v=2`,
		`A="--node-labels=a=b,c/d=e --register-with-taints=x.io/f_g=h:NoSchedule --v=2"`,
		`Environment="A=--node-labels=a=b,c/d=e --register-with-taints=x.io/f_g=h:NoSchedule --v=2"`,
		`'--node-labels=a=b,c/d=e' '--register-with-taints=x.io/f_g=h:NoSchedule' --v=2`,
	}},
	{[]string{"-v", "007", "--", "a+b@c", "word"}, [5]string{
		`-v 007 -- a+b@c word`,
		`-v 007 -- a+b@c word`,
		`A="-v 007 -- a+b@c word"`,
		`Environment="A=-v 007 -- a+b@c word"`,
		`'-v' '007' '--' 'a+b@c' word`,
	}},
	{[]string{"", "a b", ";", "#", "*", "~"}, [5]string{
		`'' 'a b' ';' '#' '*' '~'`,
		`"" "a b" \; "#" "*" "~"`,
		`A="'' 'a b' ';' '#' '*' '~'"`,
		`Environment="A='' 'a b' ';' '#' '*' '~'"`,
		`'' 'a b' ';' '#' '*' '~'`,
	}},
	{[]string{`it's`, `"a"`, `C:\k\`}, [5]string{
		`'it'\''s' '"a"' 'C:\k\'`,
		`"it's" "\"a\"" "C:\\k\\"`,
		`A="'it\\'s' '\"a\"' 'C:\\\\k\\\\'"`,
		`Environment="A='it\\'s' '\"a\"' 'C:\\\\k\\\\'"`,
		`'it''s' '"a"' 'C:\k\'`,
	}},
	{[]string{"$a", "${b}", "%H", "`c`"}, [5]string{
		"'$a' '${b}' '%H' '`c`'",
		"\"$$a\" \"$${b}\" \"%%H\" \"`c`\"",
		"A=\"'\\$a' '\\${b}' '%H' '\\`c\\`'\"",
		"Environment=\"A='$a' '${b}' '%%H' '`c`'\"",
		"'$a' '${b}' '%H' '`c`'",
	}},
	{[]string{"a\n\t\r\x7f"}, [5]string{
		"'a\n\t\r\x7f'",
		`"a\n\t\x0d\x7f"`,
		"A=\"'a\n\t\r\x7f'\"",
		`Environment="A='a\n\t\x0d\x7f'"`,
		"'a\n\t\r\x7f'",
	}},
	{[]string{"é", "‘a’“b”", "–c", "\ufffd"}, [5]string{
		"'é' '‘a’“b”' '–c' '\ufffd'",
		"\"é\" \"‘a’“b”\" \"–c\" \"\ufffd\"",
		"A=\"'é' '‘a’“b”' '–c' '\ufffd'\"",
		"Environment=\"A='é' '‘a’“b”' '–c' '\ufffd'\"",
		"'é' '‘‘a’’“b”' '–c' '\ufffd'",
	}},
	{[]string{"--a={{ ds.meta_data.uuid }}"}, [5]string{
		`'--a={{ ds.meta_data.uuid }}'`,
		`"--a={{ ds.meta_data.uuid }}"`,
		`A="'--a={{ ds.meta_data.uuid }}'"`,
		`Environment="A='--a={{ ds.meta_data.uuid }}'"`,
		`'--a={{ ds.meta_data.uuid }}'`,
	}},
	{[]string{`--a={{ b["c"] }},d`}, [5]string{
		`'--a={{ b["c"] }},d'`,
		`"--a="'{{ b["c"] }}'",d"`,
		`A="'--a="'{{ b["c"] }}'",d'"`,
		`Environment="A='--a="'{{ b["c"] }}'",d'"`,
		`'--a={{ b["c"] }},d'`,
	}},
	{[]string{`{{ b['c'] }}$`}, [5]string{
		`"{{ b['c'] }}"'$'`,
		`"{{ b['c'] }}$$"`,
		`A="\"{{ b['c'] }}\"'\$'"`,
		`Environment="A=\"{{ b['c'] }}\"'$'"`,
		"\"{{ b['c'] }}`$\"",
	}},
}

func TestJoinGolden(t *testing.T) {
	for _, row := range golden {
		for i, f := range formats {
			if got, err := f.join(row.args); err != nil || got != row.texts[i] {
				t.Errorf("Join%s(%q) = %q, %v; want %q", f.name, row.args, got, err, row.texts[i])
			}
			f.checkReadings(t, []reading{{row.texts[i], row.args}})
		}
	}
}

func TestJoinRefuses(t *testing.T) {
	variables := []format{environmentFile, environment}
	for _, test := range []struct {
		arg  string
		in   []format // every other format must hold arg
		want reason
	}{
		{"a\x00", formats, errNUL},
		{"a\xff", formats, errInvalidUTF8},
		{"\ufffe", variables, errNoncharacter},
		{"\ufdd0", variables, errNoncharacter},
		{"--%", []format{powerShell}, errPowerShellStopParsing},
		{`{{ a["b"]['c'] }}`, formats, errPlaceholderEscaped},
		{`{{ a % 2 }}`, []format{execStart, environment}, errPlaceholderEscaped},
		{"{{\ta }}", []format{execStart, environment}, errPlaceholderEscaped},
		{`{{ $a }}`, []format{execStart}, errPlaceholderEscaped},
		{`{{ a\b }}`, []format{execStart, environmentFile, environment}, errPlaceholderEscaped},
		{strings.Repeat("a", 128<<10), variables, errVariableTooLong},
	} {
		for _, f := range formats {
			args := []string{"--first", test.arg, "--last"}
			text, err := f.join(args)
			if !slices.ContainsFunc(test.in, func(g format) bool { return g.name == f.name }) {
				if got, _ := f.split(text); err != nil || !slices.Equal(got, args) {
					t.Errorf("%s: %.20q came back as %.20q, %v", f.name, args, got, err)
				}
			} else if text != "" || !errors.Is(err, test.want) || !strings.HasPrefix(err.Error(), "args[1] ") || strings.Contains(err.Error(), "args[2]") {
				t.Errorf("Join%s(%.20q) = %.20q, %v; want args[1] alone: %v", f.name, args, text, err, test.want)
			}
		}
	}
}

func TestJoinReportsEveryArgument(t *testing.T) {
	_, err := JoinShell([]string{"\x00", "a", "\xff"})
	want := `args[0] "\x00": ` + string(errNUL) + "\n" + `args[2] "\xff": ` + string(errInvalidUTF8)
	if err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestJoinLimits(t *testing.T) {
	for _, test := range []struct {
		format
		longest int
		want    reason
	}{
		{execStart, 1044469, errExecTooLong},
		{environmentFile, 131069, errVariableTooLong},
		{environment, 131069, errVariableTooLong},
	} {
		arg := strings.Repeat("a", test.longest)
		if _, err := test.join([]string{arg}); err != nil {
			t.Errorf("%s, %d bytes: %v", test.name, len(arg), err)
		}
		if _, err := test.join([]string{arg + "a"}); !errors.Is(err, test.want) {
			t.Errorf("%s, %d bytes: got %v, want %v", test.name, len(arg)+1, err, test.want)
		}
	}
}
