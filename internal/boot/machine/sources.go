package machine

import (
	"strings"

	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// sources are the texts that a Node is made from.
type sources struct {
	texts []text.Text
	// words has the last occurrence of each word, and of each key=value. It is nil until [mark.text] needs it.
	words map[word]text.Text
}

// A word is a part of a source. A label and a taint often have the same key and value.
type word struct {
	spelling string
	ofTaint  bool
}

// text returns the mark as its Node's sources have it, or else its key. It is empty for a mark
// that is the launcher's own.
func (m mark) text() text.Text {
	s := m.from
	if s.words == nil {
		s.words = map[word]text.Text{}
		for _, t := range s.texts {
			s.index(t)
		}
	}
	isTaint := m.key.Kind == nodemeta.Taint
	for _, ofTaint := range []bool{isTaint, !isTaint} {
		for _, spelling := range []string{m.key.Name + "=" + m.value, m.key.Name} {
			if item, ok := s.words[word{spelling, ofTaint}]; ok {
				return item
			}
		}
	}
	return text.Text{}
}

// place returns the place of the last byte of [mark.text], which is in its value.
func (m mark) place() text.Place {
	t := m.text()
	return t.From(max(0, t.Len()-1)).Place()
}

// index adds the words of t to s.words.
func (s *sources) index(t text.Text) {
	for previous := ""; t.Len() > 0; {
		end := strings.IndexAny(t.String(), ",: \t\r\n\"'[]{}")
		if end < 0 {
			end = t.Len()
		}
		item, rest := t.Slice(0, end), t.String()[end:]
		ofTaint := previous == "key" || strings.HasPrefix(rest, ":No") || strings.HasPrefix(rest, ":PreferNo")
		if end > 0 {
			previous = item.String()
		}
		// The item may be a flag with its first entry.
		for item.Len() > 0 && strings.Count(item.String(), "=") <= 2 {
			s.words[word{item.String(), ofTaint}] = item
			var name text.Text
			name, item, _ = item.Cut("=")
			s.words[word{name.String(), ofTaint}] = name
		}
		t = t.From(min(end+1, t.Len()))
	}
}

// Files returns the names of the files that the Node is made from. They may repeat.
func (n *Judged) Files() []string {
	files, seen := append([]string{n.Place.File}, n.Through...), map[*sources]bool{nil: true}
	add := func(from *sources) {
		if seen[from] {
			return
		}
		seen[from] = true
		for _, t := range from.texts {
			for origin := range t.Origins() {
				if file := origin.File(); file != "" && file != files[len(files)-1] {
					files = append(files, file)
				}
			}
		}
	}
	add(n.from)
	for _, m := range n.marks {
		add(m.from)
	}
	return files
}
