package nodemeta

// Wanted is what a call is to put on a Node: a [Spec], one [Source], or the [*Merged] of
// several. The call validates the first two, so only several sources need a [Merge].
type Wanted interface {
	// Merged returns the entries in their valid, immutable form, or else their faults.
	Merged() (*Merged, error)
}

// specName is what errors and warnings call a Spec that is in no Source.
const specName = "spec"

// Merged makes a Spec a [Wanted]. Errors and warnings call it "spec". To give it
// another name, put it in a [Source].
func (s Spec) Merged() (*Merged, error) { return Merge(Source{Name: specName, Spec: s}) }

// Merged makes a Source a [Wanted].
func (s Source) Merged() (*Merged, error) { return Merge(s) }

// Merged makes m a [Wanted]. It returns m itself, or else [Merged.Err].
func (m *Merged) Merged() (*Merged, error) {
	if err := m.Err(); err != nil {
		return nil, err
	}
	return m, nil
}
