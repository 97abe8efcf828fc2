package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
)

var (
	githubLevels   = map[boot.Severity]string{boot.Error: "error", boot.Warning: "warning", boot.Note: "notice"}
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// writeGitHub writes workflow commands, which GitHub shows beside the lines of a pull request.
func writeGitHub(w io.Writer, r *result, _ screen) error {
	for _, f := range r.listed() {
		// The log shows only the message, so that has the place and the code too.
		message := fmt.Sprintf("%s: %s [%s]", placeOf(f.File, f.Line), messageOf(f), f.Code)
		rest := fmt.Sprintf("file=%s,line=%d,title=%s::%s", githubProperty.Replace(f.File), f.Line, f.Code, githubMessage.Replace(message))
		if _, err := fmt.Fprintf(w, "::%s %s\n", githubLevels[f.Severity], nodemeta.Printable(rest)); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintln(w, r.summary())
	return err
}
