package quote

import (
	"errors"
	"testing"
)

func TestVariableName(t *testing.T) {
	for name, want := range map[string]error{
		"KUBELET_EXTRA_ARGS": nil, "_a1": nil,
		"": errVariableName, "1A": errVariableName, "A-B": errVariableName, "A=": errVariableName, "É": errVariableName,
	} {
		file, joinFile := JoinEnvironmentFile(name, nil)
		unit, joinUnit := JoinEnvironment(name, nil)
		_, splitFile := SplitEnvironmentFile(name, file)
		_, splitUnit := SplitEnvironment(name, unit)
		for i, err := range []error{joinFile, joinUnit, splitFile, splitUnit} {
			if !errors.Is(err, want) {
				t.Errorf("name %q, function %d: got %v, want %v", name, i, err, want)
			}
		}
	}
}
