package laws

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/binary"
	"io"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/nodemark/nodemark/internal/testing/check"
)

// encoding is a way in which a file is saved. Its decode fails the test if a file is
// not saved in that way.
type encoding struct {
	name   string
	encode func(string) []byte
	decode func(*testing.T, []byte) []byte
}

var (
	plain = encoding{"LF", func(s string) []byte { return []byte(s) }, func(_ *testing.T, data []byte) []byte { return data }}
	crlf  = encoding{"CRLF", func(s string) []byte { return []byte(strings.ReplaceAll(s, "\n", "\r\n")) }, func(t *testing.T, data []byte) []byte {
		check.Equal(t, bytes.Count(data, []byte("\n")), bytes.Count(data, []byte("\r\n")))
		return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}}
	bom = encoding{"BOM", func(s string) []byte { return []byte("\ufeff" + s) }, func(t *testing.T, data []byte) []byte {
		rest, found := bytes.CutPrefix(data, []byte("\ufeff"))
		check.Equal(t, found, true)
		return rest
	}}
	wide = encoding{"UTF-16", func(s string) []byte {
		data, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+s)))
		return data
	}, func(t *testing.T, data []byte) []byte {
		units := make([]uint16, len(data)/2)
		check.NoError(t, binary.Read(bytes.NewReader(data), binary.LittleEndian, units))
		return bom.decode(t, []byte(string(utf16.Decode(units))))
	}}
	inBase64 = encoding{"base64", func(s string) []byte { return base64.StdEncoding.AppendEncode(nil, []byte(s)) }, func(t *testing.T, data []byte) []byte {
		data, err := base64.StdEncoding.AppendDecode(nil, data)
		check.NoError(t, err)
		return data
	}}
	inGzip = encoding{"gzip", func(s string) []byte {
		var data bytes.Buffer
		w, _ := gzip.NewWriterLevel(&data, gzip.NoCompression)
		_, _ = io.WriteString(w, s)
		_ = w.Close()
		return data.Bytes()
	}, func(t *testing.T, data []byte) []byte {
		r, err := gzip.NewReader(bytes.NewReader(data))
		check.NoError(t, err)
		data, err = io.ReadAll(r)
		check.NoError(t, err)
		return data
	}}
)
