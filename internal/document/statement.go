package document

import (
	"sort"

	"github.com/nodemark/nodemark/internal/placeholder"
)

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
		statement := placeholder.StatementOf(f.content.String()[p.start:p.end])
		switch last := len(open) - 1; {
		case statement == placeholder.NoStatement:
		case statement == placeholder.Opens:
			open = append(open, nesting{depth: last + 1, body: i + 1})
		case last == 0:
		case statement == placeholder.Divides:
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
