package text

import "math"

// Set is a set of bytes, known by their origins. It recognises a text again after
// it has been unquoted, cut or joined. Its zero value is empty.
type Set struct {
	// pages are by the origins of their first bytes.
	pages map[Origin]*page
}

// A page has a bit for each of pageSize bytes.
type page [pageSize / 64]uint64

const pageSize = 1024

// A stretch is the bytes of a page from one index up to another.
type stretch struct{ from, to int }

// words yields the index and the bits of each word of a page that s covers.
func (s stretch) words(yield func(int, uint64) bool) {
	for at := s.from; at < s.to; {
		n := min(s.to-at, 64-at%64)
		if !yield(at/64, uint64(math.MaxUint64)>>(64-n)<<(at%64)) {
			return
		}
		at += n
	}
}

// stretches yields the part of each page that t covers. Plain text covers none.
func (t Text) stretches(yield func(Origin, stretch) bool) {
	if len(t.runs()) == 0 {
		return
	}
	for i, r := 0, t.runAt(0); i < len(t.s); {
		end := len(t.s)
		if r+1 < len(t.runs()) {
			end = min(end, t.runs()[r+1].start-t.base)
		}
		from := t.runs()[r].from
		offset := from.offset + t.base + i - t.runs()[r].start
		at := offset % pageSize
		n := min(end-i, pageSize-at)
		if from.source != nil && !yield(Origin{from.source, offset - at}, stretch{at, at + n}) {
			return
		}
		i += n
		if i == end {
			r++
		}
	}
}

// Add puts the bytes of t into the set.
func (s *Set) Add(t Text) {
	for first, covered := range t.stretches {
		p := s.page(first)
		for i, bits := range covered.words {
			p[i] |= bits
		}
	}
}

// Clone returns a set with the same bytes.
func (s *Set) Clone() Set {
	var clone Set
	for first, p := range s.pages {
		*clone.page(first) = *p
	}
	return clone
}

// Take moves the bytes of another set into the set. The other must not be used afterwards.
func (s *Set) Take(other Set) {
	if len(s.pages) < len(other.pages) {
		s.pages, other.pages = other.pages, s.pages
	}
	for first, more := range other.pages {
		p := s.page(first)
		for i, bits := range more {
			p[i] |= bits
		}
	}
}

func (s *Set) page(first Origin) *page {
	if s.pages == nil {
		s.pages = map[Origin]*page{}
	}
	p := s.pages[first]
	if p == nil {
		p = new(page)
		s.pages[first] = p
	}
	return p
}

// Overlaps reports whether any byte of t is in the set.
func (s *Set) Overlaps(t Text) bool {
	if len(s.pages) == 0 {
		return false
	}
	for first, covered := range t.stretches {
		if p := s.pages[first]; p != nil {
			for i, bits := range covered.words {
				if p[i]&bits != 0 {
					return true
				}
			}
		}
	}
	return false
}
