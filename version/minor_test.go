package version_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/version"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"1.33": "1.33", "v1.33": "1.33", "1.33+": "1.33", "v1.33.4-eks-1a2b": "1.33", "v1.33.0-alpha.1": "1.33",
		"Kubernetes v1.33.4+k3s1\n": "1.33", "v1.30.5-gke.1014001": "1.30", "1.16.0": "1.16", "1.99": "1.99",
	} {
		got, err := version.Parse(text)
		check.NoError(t, err)
		check.Equal(t, got.String(), want)
	}
	for _, text := range []string{"", "133", "1", "v1", "2.0", "0.33", "1.x", "latest", "1.99999999999", "1-a.b"} {
		_, err := version.Parse(text)
		check.Error(t, err, `"`+text+`"`)
	}
	_, err := version.Parse("1.3")
	check.Error(t, err, "older than 1.16", "YAML")
}

func TestMustParsePanics(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	version.MustParse("2.0")
}

func TestKnown(t *testing.T) {
	known := version.Known()
	check.Equal(t, []string{known[0].String(), known[len(known)-1].String()}, []string{"1.16", "1.37"})
	check.Equal(t, len(known), 22)
	check.Equal(t, slices.IsSortedFunc(known, version.Minor.Compare), true)
	check.Equal(t, known[21].IsKnown(), true)
	check.Equal(t, version.MustParse("1.38").IsKnown(), false)
}

func TestZero(t *testing.T) {
	var zero version.Minor
	check.Error(t, zero.Err(), "version.Parse")
	check.Equal(t, zero.String(), "unset")
	check.Equal(t, zero.Supports(version.RegisterSchedulableFlag), false)
	_, err := json.Marshal(zero)
	check.Error(t, err, "no Kubernetes version")
}

func TestText(t *testing.T) {
	var m version.Minor
	check.NoError(t, json.Unmarshal([]byte(`"v1.30.2"`), &m))
	data, err := json.Marshal(m)
	check.NoError(t, err)
	check.Equal(t, string(data), `"1.30"`)
	check.Error(t, json.Unmarshal([]byte(`"130"`), &m), "not a Kubernetes version")
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"1.33", "1.33+", "Kubernetes v1.33.4+k3s1", "133"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := version.Parse(text); err == nil {
			check.NoError(t, m.Err())
			check.Equal(t, version.MustParse(m.String()), m)
		}
	})
}
