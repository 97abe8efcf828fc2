package machine

import (
	"strings"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/text"
)

const definitionKind = "\nkind: CustomResourceDefinition"

// withoutSchemas returns a file less the spec of each CustomResourceDefinition. A schema sets
// nothing, though it may speak of taints, and such files are the largest that repositories have.
func withoutSchemas(file text.Text) text.Text {
	if !strings.Contains(file.String(), definitionKind) {
		return file
	}
	var kept []text.Text
	done, isDefinition := 0, false
	for section := range document.Outline(file.String()) {
		switch head := section.Head; {
		case head == definitionKind[1:]:
			isDefinition = true
		case head == "spec:" && isDefinition && !hasStatement(file.String()[section.Start:section.End]):
			kept, done = append(kept, file.Slice(done, section.Start)), section.End
		case head != "metadata:" && !strings.HasPrefix(head, "apiVersion:"):
			isDefinition = false
		}
	}
	return text.Join(append(kept, file.From(done)), "")
}

// hasStatement reports whether a line starts with what may be a template's condition, whose other end may be elsewhere.
func hasStatement(field string) bool {
	for line := range strings.Lines(field) {
		line = strings.TrimLeft(line, " ")
		if strings.HasPrefix(line, "{{") || strings.HasPrefix(line, "{%") || strings.HasPrefix(line, "%{") {
			return true
		}
	}
	return false
}
