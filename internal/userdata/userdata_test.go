package userdata_test

import (
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
)

func zipped(s string) string {
	var out strings.Builder
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = io.WriteString(w, s)
	_ = w.Close()
	return out.String()
}

func b64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func TestBlobKeepsItsForm(t *testing.T) {
	for encoded, want := range map[string]string{
		"a: b":                     "longer: text",
		"YTogYg==":                 "bG9uZ2VyOiB0ZXh0",
		"\nYTogYg==\n":             "\nbG9uZ2VyOiB0ZXh0\n",
		"YTogY\r\ng==\r\n\r\n":     "bG9uZ\r\n2VyOi\r\nB0ZXh\r\n0\r\n\r\n",
		zipped("a: b"):             "",
		b64(zipped("a: b")) + "\n": "",
	} {
		var budget userdata.Budget
		blob, err := budget.Open(text.File("f", encoded))
		check.NoError(t, err)
		check.Equal(t, blob.Content.String(), "a: b")
		check.Equal(t, blob.Encode("a: b"), encoded)
		got := blob.Encode("longer: text")
		if want != "" {
			check.Equal(t, got, want)
		}
		again, err := budget.Open(text.File("f", got))
		check.NoError(t, err)
		check.Equal(t, fmt.Sprint(again.Content, again.Base64, again.Gzip), fmt.Sprint(text.Plain("longer: text"), blob.Base64, blob.Gzip))
	}
}

func TestLimitsHoldForTheWholeInput(t *testing.T) {
	var budget userdata.Budget
	half := text.File("f", zipped(strings.Repeat("x", userdata.MaxInflated/2)))
	for range 2 {
		_, err := budget.Open(half)
		check.NoError(t, err)
	}
	_, err := budget.Open(half)
	check.Error(t, err, "f:1: ", "limit of 16 MiB")

	many := userdata.Parse(text.File("f", header+strings.Repeat("--B\n\n", userdata.MaxParts/2+1)))
	_, err = budget.Split(many)
	check.NoError(t, err)
	_, err = budget.Split(many)
	check.Error(t, err, "limit of 1000 MIME parts")

	_, err = new(userdata.Budget).Open(text.File("f", zipped("a")[:12]))
	check.Error(t, err, "f:1: the gzip data is damaged")
}

const header = "Content-Type: Multipart/Mixed;\n boundary=B\n\n"

func TestSplit(t *testing.T) {
	for message, want := range map[string]string{
		header + "before\n--B\nContent-Type: A/b; x=y\n\none\n\n--B \n\ntwo\n--B--\nafter": `6 a/b "one\n"|11  "two"|"--B--\nafter"`,
		header + "--B\r\nContent-Type: a/b\r\n\r\none\r\n--Bx\n--B--":                      `5 a/b "one\r\n--Bx"|"--B--"`,
		header + "--B\nContent-Type: a/b\n#!/bin/sh\n--B\n":                                `5 a/b "#!/bin/sh"|"--B\n"`,
		header + "--B\n\nunclosed\n":                                                       `5  "unclosed"|""`,
		header + "--B--\n":                                                                 `"--B--\n"`,
		"Content-Type: multipart/mixed; boundary=//\n\n--//\n\nx\n--//--":                  `4  "x"|"--//--"`,
	} {
		m, err := new(userdata.Budget).Split(userdata.Parse(text.File("f", message)))
		check.NoError(t, err)
		var got string
		for _, p := range m.Parts {
			got += fmt.Sprintf("%d %s %q|", p.Place.Line, p.Type, message[p.Start:][:p.Body.Len()])
		}
		check.Equal(t, got+fmt.Sprintf("%q", message[m.End:]), want)
	}
}

const quoted = "Content-Transfer-Encoding: Quoted-Printable\n\n"

func TestQuotedPrintable(t *testing.T) {
	p := userdata.Parse(text.File("f", quoted+"a=3D=\nb=63\nlast"))
	content, err := p.Content()
	check.NoError(t, err)
	check.Equal(t, content.String(), "a=bc\nlast")
	check.Equal(t, content.From(2).Place().Line, 4)
	check.Equal(t, p.Encode("a=bc\nx="+strings.Repeat("y", 80)+"\nlast"), "a=3D=\nb=63\nx=3D"+strings.Repeat("y", 71)+"=\nyyyyyyyyy\nlast")

	_, err = userdata.Parse(text.File("f", quoted+"ok\n\x01\n")).Content()
	check.Error(t, err, "f:4: this line is not quoted-printable")
}

func FuzzSplit(f *testing.F) {
	f.Add(header+"--B\nContent-Type: a/b\n\none\n--B\n"+quoted+"a=3Db=\nc\n\n--B--\n", "a=bc\nnew = text \r")
	f.Fuzz(func(t *testing.T, message, content string) {
		m, err := new(userdata.Budget).Split(userdata.Parse(text.File("f", message)))
		if err != nil {
			return
		}
		for _, p := range m.Parts {
			check.Equal(t, message[p.Start:m.End][:p.Body.Len()], p.Body.String())
			if _, err := p.Content(); err != nil {
				continue
			}
			p.Body = text.Plain(p.Encode(content))
			again, err := p.Content()
			check.NoError(t, err)
			check.Equal(t, again.String(), content)
		}
	})
}
