package launcher

import "github.com/nodemark/nodemark/version"

// Minors is the range of Kubernetes minors on which a launcher behaves in some way. The
// zero Minors is empty.
type Minors struct {
	// last is the zero Minor if the range has no end.
	first, last version.Minor
}

// Since returns the minors from first on.
func Since(first string) Minors { return Minors{first: version.MustParse(first)} }

// Until returns the minors up to and including last.
func Until(last string) Minors { return Minors{version.Known()[0], version.MustParse(last)} }

// Between returns the minors from first to last, both included.
func Between(first, last string) Minors {
	return Minors{version.MustParse(first), version.MustParse(last)}
}

// Has reports whether v is in the range.
func (m Minors) Has(v version.Minor) bool {
	var unset version.Minor
	return m.first != unset && m.first.Compare(v) <= 0 && (m.last == unset || v.Compare(m.last) <= 0)
}
