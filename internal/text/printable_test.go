package text

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestPlaceQuotesANameThatWouldAct(t *testing.T) {
	for name, want := range map[string]string{
		"dir/größe 1.yaml":  "dir/größe 1.yaml:7",
		`C:\pools\a.yaml`:   `C:\pools\a.yaml:7`,
		"a\n::error::b":     `"a\n::error::b":7`,
		"\x1b[2Ja":          `"\x1b[2Ja":7`,
		"a\u202eb\u0085\r":  `"a\u202eb\u0085\r":7`,
		"a\x9b":             `"a\x9b":7`,
		" ::stop-commands:": `" ::stop-commands:":7`,
		"a##[error]b":       `"a##\u005berror]b":7`,
		"##vso[task.x]":     `"##vso\u005btask.x]":7`,
		`"a"`:               `"\"a\"":7`,
		":":                 `":":7`,
	} {
		if got := (Place{File: name, Line: 7}).String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzPrintable(f *testing.F) {
	for _, seed := range []string{"plain", ":::a", "###[[", "a\xff\ufffd\x7f\U000e0001", "\t::a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		got := Printable(s)
		acts := strings.ContainsAny(got, "\n\r\x1b") || strings.Contains(got, "##[") || strings.HasPrefix(strings.TrimSpace(got), "::")
		if acts || Printable(got) != got {
			t.Errorf("%q becomes %q", s, got)
		}
		line, _ := json.Marshal(s)
		var back string
		if err := json.Unmarshal([]byte(Printable(string(line))), &back); err != nil || back != string([]rune(s)) {
			t.Errorf("the JSON %s reads back as %q, %v", line, back, err)
		}
	})
}
