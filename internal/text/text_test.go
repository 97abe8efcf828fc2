package text

import (
	"slices"
	"strings"
	"testing"
)

func placeOf(t Text, word string) string { return t.From(strings.Index(t.s, word)).Place().String() }

func TestPlacesSurviveCutsAndJoins(t *testing.T) {
	file := File("f", "one\r\n  two \nthree")
	lines := slices.Collect(file.Lines())
	before, after, _ := file.Cut("two")
	_, nothing, _ := file.Cut("?")
	joined := Join([]Text{lines[2], At(Place{"blob", 9}, "four\nfive"), Plain("six"), Join(lines[:2], "")}, ",")
	for got, want := range map[*Text]string{&before: "f:1", &after: "f:2", &nothing: "f:3"} {
		if got.Place().String() != want {
			t.Errorf("%q is at %s, want %s", got, got.Place(), want)
		}
	}
	for word, want := range map[string]string{"three": "f:3", "five": "blob:9", "six": "", "one": "f:1", "two": "f:2"} {
		if got := placeOf(Join([]Text{joined.From(0)}, ""), word); got != want {
			t.Errorf("%s is at %q, want %q", word, got, want)
		}
	}
	if two := lines[1].TrimSpace(); two.s != "two" || two.Origin(0) != file.Origin(7) || two.Origin(0) == two.Origin(1) {
		t.Errorf("%q has the origin %v", two, two.Origin(0))
	}
	if got := placeOf(File("f", "a\rb"), "b"); got != "f:2" {
		t.Errorf("the line after a carriage return is at %s", got)
	}
	if got := (Place{Line: 3}).String(); got != "line 3" {
		t.Errorf("a line without a file is %q", got)
	}
}

func TestAlign(t *testing.T) {
	for _, tc := range []struct{ name, spelling, value, place string }{
		{"verbatim", "a\nlabel and more", "a\nlabel", "f:2"},
		{"quoted", `"a label"`, "a label", "f:1"},
		{"indented", "\n    {\n    }\n\n    label\n", "{\n}\n\nlabel\n", "f:5"},
		{"folded", "a\n   b\n   label", "a b label", "f:3"},
		{"escaped", `"x\u003d\"y\"\n\` + "\n" + `  \ label"`, "x=\"y\"\n label", "f:2"},
		{"an escaped word", "\\x61\\x62 c\n label", "ab c label", "f:2"},
	} {
		file := File("f", tc.spelling)
		got := Align(tc.value, file)
		exact := got.Origin(strings.Index(tc.value, "label")) == file.Origin(strings.Index(tc.spelling, "label"))
		if got.s != tc.value || placeOf(got, "label") != tc.place || !exact {
			t.Errorf("%s: %q has its label at %s (exactly: %t), want %s", tc.name, got, placeOf(got, "label"), exact, tc.place)
		}
	}
}

func FuzzAlign(f *testing.F) {
	f.Add("a=\"b\"\n!", `"a\u003d\"b\"\n"`)
	f.Fuzz(func(t *testing.T, value, spelling string) {
		got, line := Align(value, File("f", spelling)), 1
		if got.s != value {
			t.Fatalf("got %q, want %q", got, value)
		}
		for i := range got.Len() {
			next := got.Origin(i).Place().Line
			if next < line || next > 1+strings.Count(spelling, "\n")+strings.Count(spelling, "\r") {
				t.Fatalf("byte %d is on line %d, after one on line %d", i, next, line)
			}
			line = next
		}
	})
}

func TestDecode(t *testing.T) {
	for saved, want := range map[string]string{
		"a\nb":                     "a\nb",
		"\xff\xfea\x00\n\x00b\x00": "a\nb",
		"\xfe\xff\x00a\x00\n\x00b": "a\nb",
		"\xff\xfe\nb\x00":          "\xff\xfe\nb\x00",
	} {
		got, encoding := Decode(File("f", saved))
		blob, _ := Decode(At(Place{"f", 7}, saved))
		if got.s != want || encoding.Encode(want) != saved || placeOf(got, "b") != "f:2" || placeOf(blob, "b") != "f:7" {
			t.Errorf("%q is read as %q, with b at %s or %s, and saved as %q", saved, got, placeOf(got, "b"), placeOf(blob, "b"), encoding.Encode(want))
		}
	}
}
