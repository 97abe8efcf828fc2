package nodeadm

import (
	"strings"

	"github.com/nodemark/nodemark/internal/userdata"
)

// replace returns a message with a new text for each of its NodeConfigs, in the
// encodings that they came in. All else stays byte for byte.
func (u *UserData) replace(texts []string) string {
	var out strings.Builder
	message, done := u.blob.Content.String(), 0
	for i, c := range u.Configs {
		if texts[i] != c.blob.Content.String() {
			out.WriteString(message[done:c.part.Start] + c.part.Encode(c.blob.Encode(texts[i])))
			done = c.part.Start + c.part.Body.Len()
		}
	}
	return u.blob.Encode(out.String() + message[done:])
}

// Append returns the user data with one more NodeConfig as its last part. What is not
// a MIME message becomes the first part of one.
func (u *UserData) Append(config string) string {
	content := u.blob.Content.String()
	if m := u.message; m != nil {
		newline := userdata.Newline(content[strings.LastIndex(content[:m.End], "\n--"+m.Boundary)+1:])
		if newline != userdata.Newline(config) {
			config = strings.ReplaceAll(strings.ReplaceAll(config, "\r\n", "\n"), "\n", newline)
		}
		rest := content[m.End:]
		if rest == "--"+m.Boundary {
			rest += "--" + newline
		}
		return u.blob.Encode(content[:m.End] + formatPart(m.Boundary, MediaType, config, newline) + rest)
	}
	boundary := "//"
	for strings.Contains(content+config, "--"+boundary) {
		boundary += boundary
	}
	message := "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"" + boundary + "\"\n\n"
	switch {
	case len(u.Configs) > 0:
		message += formatPart(boundary, MediaType, content, "\n")
	case len(u.Others) > 0:
		// cloud-init tells the kind of such a part from its first line.
		message += formatPart(boundary, "text/x-shellscript", content, "\n")
	}
	return u.blob.Encode(message + formatPart(boundary, MediaType, config, "\n") + "--" + boundary + "--\n")
}

func formatPart(boundary, mediaType, body, newline string) string {
	return "--" + boundary + newline + "Content-Type: " + mediaType + newline + newline + body + newline
}
