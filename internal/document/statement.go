package document

import (
	"regexp"
	"sort"
)

// statement matches the start of a statement of Go's templates, Jinja or Terraform.
// Its groups are the words that open a body, divide it, and close it.
var statement = regexp.MustCompile(`^(?:\{\{|\{%|%\{)[-~+]?\s*(?:(if|range|with|define|block|for)|(else|elif)|(end|endif|endfor|endblock))\b`)

// nesting says where in a template's conditions and loops a place is.
type nesting struct {
	// depth is the number of bodies that are open.
	depth int
	// body tells the innermost of them from all others. It is 0 outside any.
	body int
}

// nestings returns the nesting after each of the file's placeholders.
func (f *File) nestings() []nesting {
	after := make([]nesting, len(f.placeholders))
	open := []nesting{{}}
	for i, p := range f.placeholders {
		words := statement.FindStringSubmatch(f.content.String()[p.start:p.end])
		switch last := len(open) - 1; {
		case words == nil:
		case words[1] != "":
			open = append(open, nesting{depth: last + 1, body: i + 1})
		case last == 0:
		case words[2] != "":
			open[last].body = i + 1
		default:
			open = open[:last]
		}
		after[i] = open[len(open)-1]
	}
	return after
}

// nestingAt returns the nesting at an offset.
func (l *layout) nestingAt(offset int) nesting {
	before := sort.Search(len(l.nestings), func(i int) bool { return l.file.placeholders[i].end > offset })
	if before == 0 {
		return nesting{}
	}
	return l.nestings[before-1]
}
