package text

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// Encoding is how a file is saved.
type Encoding int

// The encodings. A file is UTF-16 only if it starts with the byte order mark.
const (
	UTF8 Encoding = iota
	UTF16LittleEndian
	UTF16BigEndian
)

// Decode returns a file in UTF-8, and how it is saved. Text in UTF-16 loses its byte
// order mark. Damaged UTF-16 comes back as it is, since to mend it would change bytes
// of the file that an edit must keep.
func Decode(file Text) (Text, Encoding) {
	var saved Encoding
	switch {
	case strings.HasPrefix(file.s, "\xff\xfe"):
		saved = UTF16LittleEndian
	case strings.HasPrefix(file.s, "\xfe\xff"):
		saved = UTF16BigEndian
	default:
		return file, UTF8
	}
	decoded, err := unicode.UTF16(saved.order(), unicode.ExpectBOM).NewDecoder().String(file.s)
	if err != nil || saved.Encode(decoded) != file.s {
		return file, UTF8
	}
	if start := file.Origin(0); start.offset == 0 && start.source != nil && start.source.content != "" {
		return File(file.Place().File, decoded), saved
	}
	return At(file.Place(), decoded), saved
}

// Encode is the reverse of [Decode].
func (e Encoding) Encode(s string) string {
	if e == UTF8 {
		return s
	}
	encoded, _ := unicode.UTF16(e.order(), unicode.UseBOM).NewEncoder().String(s) // UTF-16 holds every character.
	return encoded
}

func (e Encoding) order() unicode.Endianness {
	if e == UTF16BigEndian {
		return unicode.BigEndian
	}
	return unicode.LittleEndian
}
