package nodeadm

import (
	"testing"

	"github.com/nodemark/nodemark/internal/text"
)

// FuzzMayBeMultipart holds the quick look at user data to the parser of its headers.
func FuzzMayBeMultipart(f *testing.F) {
	f.Add("Content-Type: multipart/mixed; boundary=b\n\n")
	f.Add("MIME-Version: 1.0\r\ncontent-TYPE:\r\n MULTIPART/mixed;\r\n boundary=\"b\"\r\n\r\n")
	f.Add("kind: NodeConfig\n Content-Type: multipart/mixed; boundary=b\n\n")
	f.Fuzz(func(t *testing.T, content string) {
		_, _, isMultipart := parseHeader(text.Plain(content))
		if isMultipart && !mayBeMultipart(content) {
			t.Errorf("%q is a multipart message", content)
		}
	})
}
