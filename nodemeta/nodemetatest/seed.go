package nodemetatest

import (
	"crypto/sha256"
	"testing"
)

// Seed adds inputs for a fuzz function that takes one []byte. They reach every
// edge that [Spec] knows and every fault of [InvalidSpec], so that plain go test
// finds the usual mistakes without fuzzing.
func Seed(f *testing.F) {
	f.Helper()
	for _, seed := range seeds() {
		f.Add(seed)
	}
}

func seeds() [][]byte {
	const a, b, pool, gpu, web = 0, 1, 2, 3, 6 // indexes into names and values
	all := [][]byte{
		{},
		{shapeLabel, 0, pool, web},
		{shapeTaint, 0, gpu, 0},
		{shapeStartup, 0, gpu, web},
		{shapeLabel, 0, b, web, shapeLabel, 0, a, 0, shapeLabel, 0, pool, web},
		{shapeTaint, 0, b, web, shapeTaint, 0, a, 0},
		{shapeTaint, 0, gpu, web, shapeTaint | 1<<effectShift, 0, gpu, web, shapeTaint | 2<<effectShift, 0, gpu, 0},
		{shapeLabel, 0, pool, web, shapeTaint, 0, pool, web},
	}
	// One seed for each edge, so that a failure shows no more than its cause.
	for i := range byte(len(prefixes)) {
		all = append(all, []byte{shapeLabel, i, pool, 0, shapeTaint, i, pool, 0})
	}
	for i := range byte(len(names)) {
		all = append(all, []byte{shapeLabel, 0, i, web, shapeTaint, 0, i, web})
	}
	for i := range byte(len(values)) {
		all = append(all, []byte{shapeLabel, 0, a, i, shapeTaint, 0, b, i, shapeAnnotation, 0, a, i})
	}
	// Mixed specs, whose first bytes also choose each fault.
	for i := range byte(len(faults)) {
		mixed := sha256.Sum256([]byte{i})
		mixed[0] = i
		all = append(all, mixed[:])
	}
	return all
}
