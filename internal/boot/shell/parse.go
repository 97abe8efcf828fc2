package shell

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"strings"
	"unicode/utf8"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// Parse returns the tree of a script, within the limits of a reading. The parser is given masked, which
// is source with its placeholders masked, and has the same offsets. The error is a [finding.Finding].
func Parse(source text.Text, masked string) (*sh.File, error) {
	limits := new(limit.Meter)
	if source.Len() > limit.MaxSize {
		cause := fmt.Sprintf("the script is larger than the limit of %d MiB", limit.MaxSize>>20)
		return nil, finding.Exceeded(source.Place(), cause, "fetch large files at boot instead")
	}
	tree, at := parse(limits, source, masked)
	if limits.Refused() {
		return nil, *limits.Refusal()
	}
	if tree == nil {
		return nil, finding.Fault(at.Place(), "this is not a valid shell script", "check its quotes and brackets")
	}
	return tree, nil
}

// parse returns the tree, or else where the script is at fault. The parser's own words are
// dropped, since they may quote the script.
func parse(limits *limit.Meter, source text.Text, masked string) (tree *sh.File, at text.Text) {
	masked = withoutStrayBytes(masked)
	// The parser lets a comment that ends in a backslash continue its command, which no shell does.
	// Only a parse tells which of them are comments, and mending one may bring another to light.
	for limits.MayParse(source) {
		mayContinue := strings.Contains(masked, "\\\n") && continuedComment.MatchString(masked)
		reader := &shallowReader{script: masked, limits: limits}
		tree, err := sh.NewParser(sh.KeepComments(mayContinue)).Parse(reader, "")
		if mayContinue && !errors.Is(err, errTooDeep) {
			if mended := endComments(masked, tree, err); mended != masked {
				masked = mended
				continue
			}
		}
		if err == nil {
			return tree, source
		}
		at = source.From(min(offsetOf(err), source.Len()))
		if errors.Is(err, errTooDeep) {
			limits.RefuseDepth(at, limit.MaxNesting)
		}
		return nil, at
	}
	return nil, source
}

func offsetOf(err error) int {
	var fault sh.ParseError
	if errors.As(err, &fault) {
		return int(fault.Pos.Offset())
	}
	return 0
}

var (
	continuedComment = regexp.MustCompile(`(?m)#.*\\$`)
	continuedLine    = regexp.MustCompile(`(?m)^((?:[^"'\\\n]*[ \t])?#.*)\\$`)
)

// endComments returns the script with a blank for each backslash that ends a comment. Without a
// whole tree, it takes each word that starts with "#" for a comment, unless its line has a quote before it.
func endComments(script string, tree *sh.File, err error) string {
	if err != nil {
		return continuedLine.ReplaceAllString(script, "$1 ")
	}
	mended, depth := []byte(script), 0
	sh.Walk(tree, func(n sh.Node) bool {
		if n == nil {
			depth--
			return true
		}
		if c, ok := n.(*sh.Comment); ok && strings.HasSuffix(c.Text, "\\\n") {
			start := int(c.Hash.Offset())
			if end := start + strings.IndexByte(script[start:], '\n'); end > start && script[end-1] == '\\' {
				mended[end-1] = ' '
			}
		}
		// A chain of commands is a tree as deep as the chain is long.
		if depth > deepestFrame {
			return false
		}
		depth++
		return true
	})
	return string(mended)
}

// withoutStrayBytes returns the script with [strayByte] for each byte that is not UTF-8. A shell takes
// such bytes as they come, and the parser refuses them.
func withoutStrayBytes(script string) string {
	if utf8.ValidString(script) {
		return script
	}
	mended := []byte(script)
	for i, r := range script {
		if r == utf8.RuneError && !strings.HasPrefix(script[i:], string(utf8.RuneError)) {
			mended[i] = strayByte
		}
	}
	return string(mended)
}

// strayByte is no part of any valid label or taint, as the byte that it stands for is not.
const strayByte = '+'

func withoutCR(t text.Text) text.Text {
	if !strings.Contains(t.String(), "\r\n") {
		return t
	}
	var b text.Builder
	for line := range t.Lines() {
		if n := line.Len(); strings.HasSuffix(line.String(), "\r\n") {
			b.Write(line.Slice(0, n-2))
			line = line.From(n - 1)
		}
		b.Write(line)
	}
	return b.Text()
}

var errTooDeep = errors.New("too deep")

// deepestFrame bounds the parser's stack. One level of a script takes fewer than 32 frames, and
// the callers of the parser get the rest.
const deepestFrame = 128 * limit.MaxNesting

// A shallowReader fails once its caller has recursed too far. The parser has no limit
// of its own, and a stack overflow cannot be recovered from. It reads a little at a
// time, so this bounds every construct that can nest, without a second grammar.
type shallowReader struct {
	script string
	done   int
	limits *limit.Meter
	// comments counts the lines of comments that have been read in a row. The parser takes
	// two frames for each until the next command.
	comments int
}

func (r *shallowReader) Read(p []byte) (int, error) {
	// The stack can bear whatever the first few chunks hold.
	const chunk, chunksPerCheck, unchecked = 1024, 4, 8
	if r.done == len(r.script) {
		return 0, io.EOF
	}
	if chunks := r.done / chunk; chunks > unchecked && chunks%chunksPerCheck == 0 {
		if !r.limits.Charge(limit.Copied, 16*r.comments, text.Text{}) || isStackDeeperThan(deepestFrame+2*r.comments) {
			return 0, errTooDeep
		}
	}
	n := copy(p, r.script[r.done:min(r.done+chunk, len(r.script))])
	for i := r.done; ; {
		next := strings.IndexByte(r.script[i:r.done+n], '\n')
		if next < 0 {
			break
		}
		i += next + 1
		switch line := strings.TrimLeft(r.script[i:], " \t"); {
		case strings.HasPrefix(line, "#"):
			r.comments++
			r.limits.Charge(limit.Record, 1, text.Text{})
		case !strings.HasPrefix(line, "\n"):
			r.comments = 0
		}
	}
	r.done += n
	return n, nil
}

func isStackDeeperThan(frames int) bool { return runtime.Callers(frames, make([]uintptr, 1)) > 0 }
