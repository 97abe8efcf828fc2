package version

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// The table in docs/versions.md gives, for each feature, the minors that have it.
func TestDocsMatchTable(t *testing.T) {
	page, err := os.ReadFile("../docs/versions.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile("(?m)^\\| `(\\w+)` \\| (1\\.\\d+) \\| (1\\.\\d+|-) \\|").FindAllStringSubmatch(string(page), -1)
	documented := map[Feature]bool{}
	for _, row := range rows {
		f, first, last := Feature(row[1]), MustParse(row[2]), MustParse(strings.Replace(row[3], "-", "1.999", 1))
		documented[f] = true
		for _, m := range append(Known(), MustParse("1.99")) {
			if want := m.Compare(first) >= 0 && m.Compare(last) <= 0; m.Supports(f) != want {
				t.Errorf("%s.Supports(%s) = %t, and the docs say %t", m, f, !want, want)
			}
		}
	}
	for f := range table {
		if !documented[f] {
			t.Errorf("%s is not in the docs", f)
		}
	}
}

func TestUnknownFeature(t *testing.T) {
	if MustParse("1.34").Supports("Teleport") {
		t.Error("an unknown feature is supported")
	}
}
