// Package version says which Kubernetes minor can do what.
//
// Each behaviour of the kubelet that depends on the minor is a [Feature].
package version

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
)

const (
	oldest, newest = 16, 37
	// oldestSupported is the oldest minor that still gets patch releases.
	oldestSupported = 35
)

// Minor is a Kubernetes minor release, such as 1.33. Minors are comparable
// with ==. The zero Minor names no release, and has no [Feature]. Pass it where
// you have no version: the call must then be right for all of [Supported].
type Minor struct {
	number int
}

// Parse reads the minor from a version as Kubernetes and its distributions
// print it: "1.33", "1.33+", "v1.33.4-eks-1a2b" or "Kubernetes v1.33.4+k3s1".
// A minor newer than those [Known] is accepted and gets the newest rules. An
// older one is an error.
func Parse(s string) (Minor, error) {
	text := strings.TrimPrefix(strings.TrimSpace(s), "Kubernetes ")
	// Managed clusters report their minor as "33+".
	text = strings.TrimSuffix(text, "+")
	v, err := semver.NewVersion(text)
	if err != nil || v.Major() != 1 || v.Minor() > math.MaxInt32 || !strings.Contains(text, ".") {
		return Minor{}, fmt.Errorf("%q is not a Kubernetes version; write it like 1.33 or v1.33.4", s)
	}
	if v.Minor() < oldest {
		return Minor{}, fmt.Errorf("version %q is older than 1.%d, the oldest Kubernetes that nodemark has rules for; use a newer one, and quote versions in YAML, which reads 1.30 as 1.3", s, oldest)
	}
	return Minor{int(v.Minor())}, nil
}

// MustParse is [Parse] for constants. It panics if s is not a version.
func MustParse(s string) Minor {
	m, err := Parse(s)
	if err != nil {
		panic(err)
	}
	return m
}

// Known returns the minors whose rules are in the table, oldest first.
func Known() []Minor { return since(oldest) }

// Supported returns those of [Known] that upstream supports at this release of
// nodemark, oldest first. A later release may drop the oldest and add newer ones.
func Supported() []Minor { return since(oldestSupported) }

func since(first int) []Minor {
	minors := make([]Minor, 0, newest-first+1)
	for n := first; n <= newest; n++ {
		minors = append(minors, Minor{n})
	}
	return minors
}

// IsKnown reports whether m is one of [Known].
func (m Minor) IsKnown() bool { return oldest <= m.number && m.number <= newest }

// Err returns an error if m is the zero Minor.
func (m Minor) Err() error {
	if m == (Minor{}) {
		return errors.New("no Kubernetes version given; get one from version.Parse")
	}
	return nil
}

// Equal reports whether m and other are the same minor.
func (m Minor) Equal(other Minor) bool { return m == other }

// Compare returns -1 if m is older than other, +1 if it is newer, and else 0.
func (m Minor) Compare(other Minor) int { return cmp.Compare(m.number, other.number) }

// String returns the minor as in "1.33", and "unset" for the zero Minor.
func (m Minor) String() string {
	if m == (Minor{}) {
		return "unset"
	}
	return "1." + strconv.Itoa(m.number)
}

// MarshalText returns the minor as in "1.33". The zero Minor is an error.
func (m Minor) MarshalText() ([]byte, error) {
	if err := m.Err(); err != nil {
		return nil, err
	}
	return []byte(m.String()), nil
}

// UnmarshalText accepts what [Parse] accepts.
func (m *Minor) UnmarshalText(text []byte) error {
	parsed, err := Parse(string(text))
	if err != nil {
		return err
	}
	*m = parsed
	return nil
}
