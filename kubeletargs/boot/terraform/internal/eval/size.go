package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

const (
	// mostOperators bounds the depth that no bracket shows, since the parser and each walk recurse on those.
	mostOperators = 10_000
	// mostCopied bounds the bytes that the parser copies to put strings together. Each line and each $ or % is
	// a piece, for which it copies the string so far, and moves the other pieces at pieceWeight for each.
	mostCopied  = 10_000_000_000
	pieceWeight = 4
	// mostRescanned bounds the bytes that the lexer may pass in search of the ends of comments.
	mostRescanned = 20_000_000
)

// checkSize returns the problem of a text that would take the parser too much time, memory or stack.
func checkSize(content text.Text, isTemplate bool) *finding.Finding {
	var meter limit.Meter
	if !meter.MayParse(content) || isPlainlySmall(content.String()) {
		return meter.Refusal()
	}
	lex := hclsyntax.LexConfig
	if isTemplate {
		lex = hclsyntax.LexTemplate
	}
	// The added end closes the first comment that has none. The parser reports any other fault.
	tokens, _ := lex([]byte(content.String()+"\n*/"), "", hcl.InitialPos)
	var size tokenCount
	for _, token := range tokens {
		size.add(token)
		at := content.From(min(token.Range.Start.Byte, content.Len()))
		switch {
		case token.Type == hclsyntax.TokenComment && token.Range.End.Byte > content.Len()+1:
			return invalidAt(at)
		case token.Range.Start.Byte >= content.Len():
			return nil
		case len(size.open) > mostDepth:
			meter.RefuseDepth(at, mostDepth)
		case size.operators > mostOperators:
			meter.Refuse(finding.Exceeded(at.Place(), fmt.Sprintf("more than the limit of %d conditions and operators in one file", mostOperators), "split it"))
		case size.copied > mostCopied:
			const cause = "this string or template is past the limit of about 15,000 lines"
			meter.Refuse(finding.Exceeded(at.Place(), cause, "split it, or read its fixed text with file()"))
		}
		if meter.Refused() {
			break
		}
	}
	return meter.Refusal()
}

// isPlainlySmall reports whether a text has too few marks to pass a bound, wherever those stand. Most have.
func isPlainlySmall(s string) bool {
	count := func(marks string) (n int64) {
		for _, mark := range marks {
			n += int64(strings.Count(s, string(mark)))
		}
		return n
	}
	length, pieces := int64(len(s)), 2*count("\n$%")
	unclosed := int64(strings.Count(s[max(0, strings.LastIndex(s, "*/")):], "/*"))
	return count("([{") <= mostDepth && count("?!-%*+/&|") <= mostOperators &&
		pieces*(length+pieceWeight*pieces) <= mostCopied && unclosed*length <= mostRescanned
}

// A tokenCount is what the tokens so far would cost the parser.
type tokenCount struct {
	// open has the token that closes each open bracket.
	open      []hclsyntax.TokenType
	operators int
	// run is the length of the present string, and pieces counts those that are added to any.
	run, pieces, copied int64
}

func (c *tokenCount) add(token hclsyntax.Token) {
	if closer, opens := closers[token.Type]; opens {
		c.open = append(c.open, closer)
	} else if last := len(c.open) - 1; last >= 0 && c.open[last] == token.Type {
		c.open = c.open[:last]
	}
	if slices.Contains(recursive, token.Type) {
		c.operators++
	}
	if token.Type != hclsyntax.TokenStringLit && token.Type != hclsyntax.TokenQuotedLit {
		c.run = 0
		return
	}
	if c.run > 0 {
		c.pieces++
		c.copied += c.run + pieceWeight*c.pieces
	}
	c.run += int64(len(token.Bytes))
}

var (
	closers = map[hclsyntax.TokenType]hclsyntax.TokenType{
		hclsyntax.TokenOBrace: hclsyntax.TokenCBrace, hclsyntax.TokenOBrack: hclsyntax.TokenCBrack, hclsyntax.TokenOParen: hclsyntax.TokenCParen,
		hclsyntax.TokenTemplateInterp: hclsyntax.TokenTemplateSeqEnd, hclsyntax.TokenTemplateControl: hclsyntax.TokenTemplateSeqEnd,
	}
	recursive = []hclsyntax.TokenType{
		hclsyntax.TokenQuestion, hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenTemplateControl, hclsyntax.TokenStar,
		hclsyntax.TokenPlus, hclsyntax.TokenSlash, hclsyntax.TokenPercent, hclsyntax.TokenAnd, hclsyntax.TokenOr,
	}
)
