package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/nodemark/nodemark/nodemeta"
)

// A screen is what the output goes to. The zero one is a file or a pipe.
type screen struct{ isTerminal, hasColour bool }

func screenOf(w io.Writer) screen {
	file, isFile := w.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		return screen{}
	}
	return screen{isTerminal: true, hasColour: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// A style is the parameters of a terminal's escape sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
	cyan   style = "1;36"
)

// paint also keeps the text from starting a line of its own, steering a terminal or acting in a CI log.
func (s screen) paint(st style, text string) string {
	text = nodemeta.Printable(text)
	if !s.hasColour || st == plain || text == "" {
		return text
	}
	return "\x1b[" + string(st) + "m" + text + "\x1b[0m"
}

// startProgress shows on a terminal that a long check is alive. The function that it returns takes that away.
func startProgress(w io.Writer, searched func() int64) (stop func()) {
	if !screenOf(w).isTerminal {
		return func() {}
	}
	ticker := time.NewTicker(time.Second)
	done, cleared := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(cleared)
		showProgress(w, searched, ticker.C, done)
	}()
	return func() {
		ticker.Stop()
		close(done)
		<-cleared
	}
}

// showProgress writes one line anew each second. It uses no escape sequence, so it suits any terminal.
func showProgress(w io.Writer, searched func() int64, seconds <-chan time.Time, done <-chan struct{}) {
	line := ""
	for elapsed := 1; ; elapsed++ {
		select {
		case <-seconds:
			line = fmt.Sprintf("Checking: %s searched, %d s", plural(int(searched()), "file"), elapsed)
			_, _ = io.WriteString(w, "\r"+line)
		case <-done:
			if line != "" {
				_, _ = io.WriteString(w, "\r"+strings.Repeat(" ", len(line))+"\r")
			}
			return
		}
	}
}
