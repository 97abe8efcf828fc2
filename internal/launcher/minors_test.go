package launcher_test

import (
	"testing"

	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/version"
)

func TestMinors(t *testing.T) {
	tried := []version.Minor{{}, version.MustParse("1.16"), version.MustParse("1.22"), version.MustParse("1.24"), version.MustParse("1.25"), version.MustParse("1.99")}
	for name, c := range map[string]struct {
		minors launcher.Minors
		want   []string
	}{
		"zero":    {launcher.Minors{}, nil},
		"since":   {launcher.Since("1.24"), []string{"1.24", "1.25", "1.99"}},
		"until":   {launcher.Until("1.24"), []string{"1.16", "1.22", "1.24"}},
		"between": {launcher.Between("1.22", "1.24"), []string{"1.22", "1.24"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, v := range tried {
				if c.minors.Has(v) {
					got = append(got, v.String())
				}
			}
			check.Equal(t, got, c.want)
		})
	}
}
