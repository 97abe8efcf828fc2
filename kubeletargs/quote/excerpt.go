package quote

// An excerpt is what is left of a part of source once some layers of syntax
// have been removed. systemd has up to four, and an error in the innermost must
// still point into the text that a person wrote.
type excerpt struct {
	source  string
	bytes   []byte
	offsets []int // bytes[i] comes from source[offsets[i]]
}

func (e *excerpt) String() string { return string(e.bytes) }

// add appends s, all of which comes from one offset of the source.
func (e *excerpt) add(s string, offset int) {
	e.bytes = append(e.bytes, s...)
	for range len(s) {
		e.offsets = append(e.offsets, offset)
	}
}

// addSource appends source[from:to] as it is.
func (e *excerpt) addSource(from, to int) {
	for i := from; i < to; i++ {
		e.add(e.source[i:i+1], i)
	}
}

// slice returns the bytes from one index up to another.
func (e *excerpt) slice(from, to int) *excerpt {
	return &excerpt{e.source, e.bytes[from:to:to], e.offsets[from:to:to]}
}

// fail blames the place that byte i comes from.
func (e *excerpt) fail(i int, err error) error {
	return errorAt(e.source, e.offsets[i], err)
}
