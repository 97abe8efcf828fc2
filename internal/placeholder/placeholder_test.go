package placeholder

import (
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/text"
)

func TestAll(t *testing.T) {
	for s, want := range map[string]string{
		"a=b, 100% $ { ${ {{":                "",
		"z=${ZONE},$X-y,$1":                  "${ZONE}:ZONE $X:X $1:1 ",
		`$${X}${f("x", {a=1})}`:              `$${X}:X ${f("x", {a=1})}: `,
		"${X:=a,b}${Y-}${var.pool}":          "${X:=a,b}:X=a,b ${Y-}:Y ${var.pool}:var.pool ",
		"$(cat $(ls))%H %s":                  "$(cat $(ls)): %H:H %s:s ",
		"{{- .p -}}{{ a-b }}{{x|lower}}":     "{{- .p -}}:p {{ a-b }}: {{x|lower}}: ",
		"%{ if x }{% endif %}":               "%{ if x }: {% endif %}: ",
		"z=__ZONE__,a__B__,@C@@@D@@":         "__ZONE__:ZONE @C@:C @@D@@:D ",
		"a=<zone>,{b},c=#{d} <e> {f}":        "<zone>:zone {b}:b #{d}:d <e>:e ",
		"<zone>":                             "<zone>:zone ",
		"{key}=v":                            "{key}:key ",
		"<powershell>\n":                     "",
		"a: <%= b %>[[ .c.d ]] [[ -f x ]]":   "<%= b %>: [[ .c.d ]]: ",
		"#@ load(x)\na: #@ data.values.b \n": "#@ data.values.b: ",
		"cat <<'__EOF__'\n__EOF__\nme@HOST":  "",
		"${a{ } ${b}":                        "${a{ }: ${b}:b ",
	} {
		var got strings.Builder
		for p := range All(s) {
			got.WriteString(s[p.Start:p.End] + ":" + p.Name)
			if p.HasDefault {
				got.WriteString("=" + p.Default)
			}
			got.WriteString(" ")
		}
		if got.String() != want || In(s) != (want != "") {
			t.Errorf("%s: got %q, want %q", s, got.String(), want)
		}
	}
}

func FuzzAll(f *testing.F) {
	f.Add("a=${X:=${Y}},{{ b }}$(c")
	f.Fuzz(func(t *testing.T, s string) {
		masked, end := Mask(s), 0
		for p := range All(s) {
			if p.Start < end || masked[end:p.End] != s[end:p.Start]+strings.Repeat("x", p.End-p.Start) {
				t.Fatalf("%+v does not fit %q", p, masked)
			}
			end = p.End
		}
		if masked[end:] != s[end:] {
			t.Errorf("%q became %q", s, masked)
		}
	})
}

func TestRedact(t *testing.T) {
	for s, want := range map[string]string{
		"z=${ZONE},{{ .a }},__B__":  "z=${ZONE},{{ .a }},__B__",
		"${A:-secret} $(cat token)": "${A} $(…)",
		`${f("secret")}{{ f 1 }}`:   "${…}{{ … }}",
	} {
		if got := Redact(Hide(text.Plain(s)).String()); got != want {
			t.Errorf("%s: got %q, want %q", s, got, want)
		}
	}
	if got := Redact(Token("$(cat token)")[:20] + " is cut"); got != "… is cut" {
		t.Errorf("a token that was cut short gives %q", got)
	}
}

func TestConceal(t *testing.T) {
	tokens := map[string]bool{}
	for spelling, want := range map[string]string{
		"{{ .a }}":      "{{ .a }}",
		"${A%secret}":   "${A}",
		"${A#secret}":   "${A}",
		"${#A[secret]}": "${A}",
		"`cat secret`":  "$(…)",
		"$(cat secret)": "$(…)",
		"$(" + strings.Repeat("secret ", 100) + ")": "$(…)",
	} {
		token := Conceal(spelling)
		if got := Redact(token); got != want {
			t.Errorf("%s: got %q, want %q", spelling, got, want)
		}
		if tokens[token] || !IsToken(token) || Mask(token) != strings.Repeat("x", len(token)) {
			t.Errorf("%s: %q is no token of its own", spelling, token)
		}
		if held := Reveal(text.Plain(token)).String(); strings.Contains(held, "secret") {
			t.Errorf("%s: its token holds %q", spelling, held)
		}
		tokens[token] = true
	}
}

func TestConcealSpaced(t *testing.T) {
	got := ConcealSpaced(text.Plain("$A $(b c) ${D} <%= e %>")).String()
	if want := "$A " + Conceal("$(b c)") + " ${D} <%= e %>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInFinal(t *testing.T) {
	for s, want := range map[string]bool{"a=b": false, "a=__B__,c=<d>": false, "a=__B__,c=%H": true, "$A": true} {
		if InFinal(s) != want {
			t.Errorf("%s: want %v", s, want)
		}
	}
}

func FuzzHide(f *testing.F) {
	f.Add("a: ${X:=${Y}}b\n{{ \"c\" }}$(d e)$nodemark41_ $$F__G__")
	f.Fuzz(func(t *testing.T, s string) {
		hidden := Hide(text.File("f", s))
		if got := Reveal(hidden); got.String() != s {
			t.Errorf("%q comes back as %q", s, got)
		}
	})
}

func TestStatementOf(t *testing.T) {
	for want, spellings := range map[Statement][]string{
		NoStatement: {"${if}", "{{ iffy }}", "{{ .end }}", "{% set a = 1 %}", "$(for x; do :; done)"},
		Opens:       {"{{- if .A }}", "{{range .B}}", `{{ define "x" }}`, "{% for a in b %}", "{%+ block a %}", "%{~ if a ~}"},
		Divides:     {"{{ else if .A }}", "{% elif a %}", "%{ else }"},
		Closes:      {"{{- end -}}", "{% endfor %}", "{% endblock %}", "%{ endif ~}"},
	} {
		for _, s := range spellings {
			if got := StatementOf(s); got != want {
				t.Errorf("StatementOf(%q) = %d, want %d", s, got, want)
			}
		}
	}
}
