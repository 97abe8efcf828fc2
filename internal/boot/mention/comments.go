package mention

import "strings"

// A CommentFinder tells whether bytes of a text are in comments, as YAML, TOML, shells
// and units write them. It is quickest when it is asked in order.
type CommentFinder struct {
	s string
	// The state is that of the line up to the index done.
	done           int
	quote          byte
	begun, comment bool
}

// NewCommentFinder returns the finder for s.
func NewCommentFinder(s string) *CommentFinder { return &CommentFinder{s: s} }

// InComment reports whether the byte at index i is in a comment.
func (c *CommentFinder) InComment(i int) bool {
	if i < c.done && c.done-i <= stride {
		return c.comment // Two terms overlap.
	}
	if i < c.done {
		*c = CommentFinder{s: c.s}
	}
	if n := strings.LastIndexAny(c.s[c.done:i], "\r\n"); n >= 0 {
		*c = CommentFinder{s: c.s, done: c.done + n + 1}
	}
	for ; c.done < i && !c.comment; c.done++ {
		switch b := c.s[c.done]; {
		case b == '\\' && c.done+1 < i:
			c.done++
		case c.quote != 0:
			if b == c.quote {
				c.quote = 0
			}
		case b == '"' || b == '\'':
			c.quote = b
		case b == '#':
			c.comment = !c.begun || c.s[c.done-1] == ' ' || c.s[c.done-1] == '\t'
		case b == ';':
			c.comment = !c.begun
		case b == ' ' || b == '\t':
			continue
		}
		c.begun = true
	}
	c.done = i
	return c.comment
}
