package edge

import "github.com/nodemark/nodemark/nodemeta"

// Merged returns what is wanted, or else its faults. A nil of any type is refused as a nil
// Merged is, and is never taken for "nothing".
func Merged(want nodemeta.Wanted) (*nodemeta.Merged, error) {
	switch want {
	case nil, (*nodemeta.Spec)(nil), (*nodemeta.Source)(nil):
		want = (*nodemeta.Merged)(nil)
	}
	return want.Merged()
}
