// Package userdata opens and closes the envelopes that a machine's user data
// comes in: base64, gzip, MIME and quoted-printable. What it takes out keeps its
// place in the user's file, and what it puts back keeps the form it came in.
package userdata

import (
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// The limits of one [Budget].
const (
	MaxInflated = 16 << 20
	MaxParts    = 1000
	MaxDepth    = 8
)

// Budget counts what one input has unpacked to, so that the limits hold for all
// of its envelopes together. Its zero value has spent nothing.
type Budget struct{ inflated, parts int }

// Base64 decodes t, and reports whether it is padded standard base64. Line breaks
// may stand anywhere in it.
func Base64(t text.Text) (text.Text, bool) {
	// Most text fails within a few bytes, and then no buffer is needed.
	if start := t.String()[:min(t.Len(), 64)]; strings.ContainsAny(start, " #:{") {
		return t, false
	}
	data, err := base64.StdEncoding.DecodeString(t.String())
	if err != nil || len(data) == 0 {
		return t, false
	}
	return text.At(t.TrimSpace().Place(), string(data)), true
}

// IsGzip reports whether t starts as gzip does.
func IsGzip(t text.Text) bool { return strings.HasPrefix(t.String(), "\x1f\x8b") }

// Gunzip decompresses t. Its error is a [finding.Finding].
func (b *Budget) Gunzip(t text.Text) (text.Text, error) {
	content, err := b.Inflate(t.String())
	if errors.Is(err, ErrTooLarge) {
		cause := fmt.Sprintf("gzip data unpacks to more than the limit of %d MiB", MaxInflated>>20)
		return t, finding.Exceeded(t.Place(), cause, "fetch large files at boot instead")
	}
	if err != nil {
		return t, finding.Fault(t.Place(), fmt.Sprintf("the gzip data is damaged (%v)", err), "compress it again, and keep it as bytes or as base64")
	}
	return text.At(t.Place(), content), nil
}

// ErrTooLarge says that gzip data unpacks to more than is left of a [Budget].
var ErrTooLarge = errors.New("gzip data is past the limit")

// Inflate decompresses as much of s as it can. Its error is [ErrTooLarge], or that of
// package gzip.
func (b *Budget) Inflate(s string) (string, error) {
	var content strings.Builder
	r, err := gzip.NewReader(strings.NewReader(s))
	if err == nil {
		_, err = io.Copy(&content, io.LimitReader(r, int64(MaxInflated-b.inflated)+1))
	}
	b.inflated += content.Len()
	if b.inflated > MaxInflated {
		return "", ErrTooLarge
	}
	return content.String(), err
}

// Blob is content that was in base64, in gzip, in base64 of gzip, or in neither.
type Blob struct {
	Content      text.Text
	Base64, Gzip bool
	encoded      string
}

// Open undoes base64 and then gzip, each at most once and only where it applies.
// That is what nodeadm does. The error is a [finding.Finding].
func (b *Budget) Open(t text.Text) (blob Blob, err error) {
	blob.encoded = t.String()
	blob.Content, blob.Base64 = Base64(t)
	blob.Gzip = IsGzip(blob.Content)
	if blob.Gzip {
		blob.Content, err = b.Gunzip(blob.Content)
	}
	return blob, err
}

// Encode returns content in the blob's encodings, with base64 wrapped as the
// blob's was. Content that has not changed gives the blob's own bytes, so that
// they do not depend on whose compressor made them.
func (b Blob) Encode(content string) string {
	if content == b.Content.String() && (b.Base64 || b.Gzip) {
		return b.encoded
	}
	if b.Gzip {
		var packed strings.Builder
		// The level is valid and a Builder takes every write, so nothing can fail.
		w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
		_, _ = io.WriteString(w, content)
		_ = w.Close()
		content = packed.String()
	}
	if b.Base64 {
		content = wrapLike(b.encoded, base64.StdEncoding.EncodeToString([]byte(content)))
	}
	return content
}

// wrapLike breaks digits into lines as long as the first of old, and keeps the
// line breaks that old has at its ends.
func wrapLike(old, digits string) string {
	const breaks = "\r\n"
	start, end := len(old)-len(strings.TrimLeft(old, breaks)), len(strings.TrimRight(old, breaks))
	var out strings.Builder
	out.WriteString(old[:start])
	if width := strings.IndexAny(old[start:end], breaks); width > 0 {
		for newline := Newline(old[start:]); len(digits) > width; digits = digits[width:] {
			out.WriteString(digits[:width] + newline)
		}
	}
	return out.String() + digits + old[end:]
}

// Newline returns the line break that ends the first line of s, or "\n" if none does.
func Newline(s string) string {
	if line, _, found := strings.Cut(s, "\n"); found && strings.HasSuffix(line, "\r") {
		return "\r\n"
	}
	return "\n"
}
