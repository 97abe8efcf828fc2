package main

import (
	"bytes"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nodemark/nodemark/kubeletargs/boot"
)

// sources have the text of the files that are checked, by the names that findings give them.
// Only [sources.visit] is safe for concurrent use.
type sources struct {
	searched atomic.Int64

	mutex sync.Mutex
	// stdin cannot be read again.
	stdin    []byte
	comments map[string]*comments
	// visited has the comments of the files of the present search. Those of a file that is only
	// referred to may be for another caller, so they never count as unused.
	visited []*comments
}

func newSources() *sources { return &sources{comments: map[string]*comments{}} }

// visit takes in a file of a search, and keeps its comments.
func (s *sources) visit(name string, content []byte) {
	s.searched.Add(1)
	c := commentsIn(name, content)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if name == stdinName {
		s.stdin = bytes.Clone(content)
	}
	s.comments[name] = c
	if len(c.all) > 0 {
		s.visited = append(s.visited, c)
	}
}

var noComments = &comments{}

func commentsIn(name string, content []byte) *comments {
	content = decode(content)
	if !bytes.Contains(content, []byte(ignoreMarker)) || bytes.IndexByte(content, 0) >= 0 {
		return noComments
	}
	return parseComments(name, splitLines(content))
}

func (s *sources) commentsOf(name string) *comments {
	if s.comments[name] == nil {
		s.comments[name] = commentsIn(name, s.read(name))
	}
	return s.comments[name]
}

// takeUnusedComments ends a search.
func (s *sources) takeUnusedComments() (warnings []boot.Finding) {
	for _, c := range s.visited {
		warnings = append(warnings, c.unused()...)
	}
	s.visited = nil
	return warnings
}

// read returns nil for a file that cannot be read again.
func (s *sources) read(name string) []byte {
	if name == stdinName {
		return s.stdin
	}
	content, _ := readRegular(name, boot.MaxSize)
	return content
}

// decode returns content in UTF-8, without a byte order mark.
func decode(content []byte) []byte {
	// Each mark starts with such a byte, and a search is quicker if it copies no other file.
	if len(content) == 0 || content[0] < 0xef {
		return content
	}
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content) // It replaces what is not valid.
	return decoded
}

func splitLines(content []byte) []string {
	return strings.Split(strings.ReplaceAll(string(content), "\r\n", "\n"), "\n")
}
