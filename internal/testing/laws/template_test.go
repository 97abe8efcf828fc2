package laws

import (
	"fmt"
	"slices"
	"strings"
)

// A file is drawn with tokens, which any parser takes for words or numbers. They are spelt as
// placeholders once the file has its style, and the oracle fills those in.

// valueSpellings stand for the value of a label or a taint. Each is filled in with a number,
// which is no string in a place that has lost its quotes.
var valueSpellings = []string{
	"${A}", "$${B}", "$C", "$(cat /d)", "${E:=e}", `${lookup(m, "f")}`, "{{g}}", "{{ .H }}", `{{ index .M "i" }}`, "{{ j | default('j') }}",
	"%H", "__K__", "@L@", "@@M@@", "<n>", "{o}", "#{p}", "<%= q %>", "[[ .r ]]",
}

// numberSpellings stand for a setting that is a number, and so have no quotes round them.
var numberSpellings = []string{"${pods}", "{{ .Pods }}", `${max(1, var["pods"])}`, "$PODS", "__PODS__", "@PODS@", "<%= pods %>"}

// conditions are the lines that open and close a condition.
var conditions = [][2]string{{"%{ if a ~}", "%{ endif ~}"}, {"{{- if .A }}", "{{- end }}"}, {"{% if a %}", "{% endif %}"}}

const (
	// labelsToken stands for whole labels, and flagsToken for a whole flag.
	labelsToken = "LABELSTOKEN"
	flagsToken  = "FLAGSTOKEN"
)

func valueToken(i int) string { return fmt.Sprint("V", 100+i, "V") }

func numberToken(i int) string { return fmt.Sprint(7700 + i) }

func (d *dice) valueToken() string { return valueToken(d.roll(len(valueSpellings))) }

// number returns a number, or the token of one.
func (d *dice) number() string {
	if d.placeholders && d.flip() {
		return numberToken(d.roll(len(numberSpellings)))
	}
	return "10"
}

// underCondition returns a line that the template leaves out at times.
func (d *dice) underCondition(line string) string {
	d.mayRefuse(movesCondition, wholeLine, lineInRegistration, lineMayHoldTaints, lineInValue)
	condition := pick(d, conditions...)
	return condition[0] + "\n" + line + condition[1] + "\n"
}

var speller, filler = func() (*strings.Replacer, *strings.Replacer) {
	spell := []string{labelsToken, "${labels}", flagsToken, "${flags}"}
	fill := []string{"${labels}", "p=1", "${flags}", "--node-labels=o=1", "${NAME}", "name"}
	for i, spelling := range valueSpellings {
		spell, fill = append(spell, valueToken(i), spelling), append(fill, spelling, fmt.Sprint(100+i))
	}
	for i, spelling := range numberSpellings {
		spell, fill = append(spell, numberToken(i), spelling), append(fill, spelling, fmt.Sprint(200+i))
	}
	return strings.NewReplacer(spell...), strings.NewReplacer(fill...)
}()

// spell puts a placeholder in the place of each token.
func (s *scene) spell(file string) string { return speller.Replace(file) }

// fill does what the engines of a template do.
func (s *scene) fill(file []byte) []byte {
	var filled strings.Builder
	skips := false
	for line := range strings.Lines(string(file)) {
		statement := strings.TrimSpace(line)
		switch {
		case slices.ContainsFunc(conditions, func(c [2]string) bool { return c[0] == statement }):
			skips = !s.condition
		case slices.ContainsFunc(conditions, func(c [2]string) bool { return c[1] == statement }):
			skips = false
		case !skips:
			filled.WriteString(filler.Replace(line))
		}
	}
	return []byte(filled.String())
}
