package launcher

import (
	"fmt"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
)

// MaxSize is the size in bytes of the largest file that is edited.
const MaxSize = userdata.MaxInflated

// An Envelope is a file with the encodings that it came in: base64, gzip and UTF-16.
type Envelope struct {
	File
	blob userdata.Blob
}

// Open takes a file out of its envelopes. The error is a [finding.Finding].
func Open(name string, data []byte) (Envelope, error) {
	if len(data) > MaxSize {
		cause := fmt.Sprintf("larger than the limit of %d MiB for a file that is edited", MaxSize>>20)
		return Envelope{}, finding.Exceeded(text.Place{File: name}, cause, "fetch large files at boot instead")
	}
	budget := new(userdata.Budget)
	blob, err := budget.Open(text.File(name, string(data)))
	if err != nil {
		return Envelope{}, err
	}
	content, encoding := text.Decode(blob.Content)
	return Envelope{File{Text: content, Encoding: encoding, Budget: budget}, blob}, nil
}

// Bare returns text that can have no envelope, such as the value of an argument.
func Bare(t text.Text) Envelope {
	return Envelope{File: File{Text: t, Budget: new(userdata.Budget)}}
}

// close returns new content in the envelopes of the old.
func (e Envelope) close(content string) []byte {
	return []byte(e.blob.Encode(e.Encoding.Encode(content)))
}
