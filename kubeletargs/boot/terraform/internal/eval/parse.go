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

// A File is a file of HCL, or a template.
type File struct {
	// Content has the name that reports give the file.
	Content text.Text
	body    *hclsyntax.Body
	// template is set in place of body for a template.
	template hclsyntax.Expression
	// Problem is a note on why the file is not read, or the refusal of one that is past a limit.
	Problem *finding.Finding
}

// at returns the text of the file from the start of a range.
func (f *File) at(r hcl.Range) text.Text { return f.Content.From(min(r.Start.Byte, f.Content.Len())) }

// parse reads a file of blocks and attributes, or a template.
func parse(content text.Text, isTemplate bool) *File {
	return parseSource(content, []byte(content.String()), isTemplate)
}

// parseSource is given the bytes of the content, of which some may have been blanked.
func parseSource(content text.Text, source []byte, isTemplate bool) *File {
	f := &File{Content: content}
	f.Problem = checkSize(content, isTemplate)
	if f.Problem != nil {
		return f
	}
	var diagnostics hcl.Diagnostics
	if isTemplate {
		f.template, diagnostics = hclsyntax.ParseTemplate(source, "", hcl.InitialPos)
	} else {
		var parsed *hcl.File
		parsed, diagnostics = hclsyntax.ParseConfig(source, "", hcl.InitialPos)
		f.body, _ = parsed.Body.(*hclsyntax.Body)
	}
	if diagnostics.HasErrors() {
		// The parser's own words may quote the file.
		at := content
		if subject := diagnostics[0].Subject; subject != nil {
			at = f.at(*subject)
		}
		f.body, f.template, f.Problem = nil, nil, &finding.Finding{
			Code: finding.Unread, Severity: finding.Note, Place: at.Place(),
			Cause: "this file is not read, because it is not valid HCL here", Remedy: "terraform validate says what is wrong",
		}
	}
	return f
}

// mostOperators bounds the depth that no bracket shows, since the parser and each walk recurse on those.
const mostOperators = 10_000

// checkSize returns the refusal of a text that would take the parser too much memory or stack.
func checkSize(content text.Text, isTemplate bool) *finding.Finding {
	var meter limit.Meter
	if !meter.MayParse(content) {
		return meter.Refusal()
	}
	count := func(marks string) (n int) {
		for _, mark := range marks {
			n += strings.Count(content.String(), string(mark))
		}
		return n
	}
	// Most files have too few such marks, wherever those stand.
	if count("([{") <= mostDepth && count("?!-%*+/&|") <= mostOperators {
		return nil
	}
	lex := hclsyntax.LexConfig
	if isTemplate {
		lex = hclsyntax.LexTemplate
	}
	tokens, _ := lex([]byte(content.String()), "", hcl.InitialPos) // The parser reports the same faults.
	var open []hclsyntax.TokenType
	operators := 0
	for _, token := range tokens {
		if closer, opens := closers[token.Type]; opens {
			open = append(open, closer)
		} else if last := len(open) - 1; last >= 0 && open[last] == token.Type {
			open = open[:last]
		}
		if slices.Contains(recursive, token.Type) {
			operators++
		}
		at := content.From(min(token.Range.Start.Byte, content.Len()))
		if len(open) > mostDepth {
			meter.RefuseDepth(at, mostDepth)
			break
		}
		if operators > mostOperators {
			meter.Refuse(finding.Exceeded(at.Place(), fmt.Sprintf("more than the limit of %d conditions and operators in one file", mostOperators), "split it"))
			break
		}
	}
	return meter.Refusal()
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
