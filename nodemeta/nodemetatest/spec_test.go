package nodemetatest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
)

// inputs returns bytes that depend on no random number generator.
func inputs(n, length int) [][]byte {
	all := make([][]byte, n)
	for i := range all {
		for len(all[i]) < length {
			sum := sha256.Sum256(fmt.Append(all[i], i))
			all[i] = append(all[i], sum[:]...)
		}
		all[i] = all[i][:length]
	}
	return all
}

// Saved corpora depend on this decoding. The digests cover what the samples do not.
func TestDecodingIsFrozen(t *testing.T) {
	var text strings.Builder
	for _, g := range []struct {
		name     string
		generate func([]byte) nodemeta.Spec
	}{
		{"Spec", Spec},
		{"RegistrableSpec", RegistrableSpec},
		{"InvalidSpec", func(data []byte) nodemeta.Spec { s, _ := InvalidSpec(data); return s }},
	} {
		digest := sha256.New()
		for i, data := range slices.Concat(inputs(6, 14), inputs(500, 31), inputs(20, 300)) {
			spec, err := json.Marshal(g.generate(data))
			check.NoError(t, err)
			if digest.Write(spec); i < 6 && len(spec) < 2000 {
				fmt.Fprintf(&text, "%s(%x) = %s\n", g.name, data, spec)
			}
		}
		fmt.Fprintf(&text, "%s of all inputs: sha256 %x\n", g.name, digest.Sum(nil))
	}
	check.Golden(t, "testdata/decoding.golden", text.String())
}

func FuzzGenerators(f *testing.F) {
	Seed(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		check.Equal(t, nodemeta.Validate(Spec(data), nil), nil)
		check.Equal(t, kubeletargs.Validate(RegistrableSpec(data), nil), nil)
		s, reason := InvalidSpec(data)
		if errs := nodemeta.Validate(s, nil); len(errs) != 1 {
			t.Errorf("%s, but Validate finds: %v", reason, errs)
		}
	})
}

func TestSeedsReachEveryFault(t *testing.T) {
	reasons := map[string]bool{}
	for _, seed := range seeds() {
		_, reason := InvalidSpec(seed)
		reasons[reason] = true
	}
	check.Equal(t, len(reasons), len(faults))
}

func TestOneByteChangesLittle(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, data := range inputs(500, 64) {
		before := check.MergedSpec(t, Spec(data))
		data[random.IntN(len(data))] = byte(random.Uint32())
		changes, err := nodemeta.Diff(before, check.MergedSpec(t, Spec(data)))
		check.NoError(t, err)
		// An entry, and one that borrows its key, may each move to a new key.
		if len(changes) > 4 {
			t.Errorf("%x: %v", data, changes)
		}
	}
}

func TestEdgesComeUpOften(t *testing.T) {
	const specs = 1000
	hits := map[string]int{}
	for _, data := range inputs(specs, 32) {
		s, seen := Spec(data), map[string]bool{}
		entries := check.MergedSpec(t, s).Entries()
		for i, e := range entries {
			_, isLabelToo := s.Labels[e.Key.Name]
			for edge, hit := range map[string]bool{
				"empty value":          e.Value == "",
				"63-character value":   len(e.Value) == 63,
				"253-character prefix": strings.Index(e.Key.Name, "/") == 253,
				"retyped value":        slices.Contains([]string{"true", "yes", "010", "1.20"}, e.Value),
				"several taints":       len(s.Taints) > 1,
				"two effects":          i > 0 && entries[i-1].Key.Kind == nodemeta.Taint && entries[i-1].Key.Name == e.Key.Name,
				"label and taint":      e.Key.Kind == nodemeta.Taint && isLabelToo,
				"restricted":           len(RegistrableSpec(data).Labels) < len(s.Labels),
				"nearly restricted":    e.Key.Kind == nodemeta.Label && strings.HasPrefix(e.Key.Name, "notkubernetes.io/"),
			} {
				seen[edge] = seen[edge] || hit
			}
		}
		for edge, hit := range seen {
			if hits[edge] += 0; hit {
				hits[edge]++
			}
		}
	}
	for edge, n := range hits {
		if n < specs/10 {
			t.Errorf("%s is in only %d of %d specs", edge, n, specs)
		}
	}
}
