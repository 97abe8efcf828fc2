package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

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
		f.body, f.template, f.Problem = nil, nil, invalidAt(at)
	}
	return f
}

func invalidAt(at text.Text) *finding.Finding {
	return &finding.Finding{
		Code: finding.Unread, Severity: finding.Note, Place: at.Place(),
		Cause: "this file is not read, because it is not valid HCL here", Remedy: "terraform validate says what is wrong",
	}
}
