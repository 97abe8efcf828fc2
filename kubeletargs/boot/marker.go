package boot

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// A marker is a placeholder of sed, of a program's format string or of a rarer template
// engine. No label or taint can hold one, so to take it literally would be a false alarm.
// Its punctuation means other things too, so it counts only where a value can stand.
var (
	marker = regexp.MustCompile(strings.Join([]string{
		`[^\w${](__[A-Z][A-Z0-9_]*__)`,
		`(@@?[A-Z][A-Z0-9_]*@@?)`,
		`(?:[=,:"']|[:-] )(<[A-Za-z][\w-]*>)`,
		`[=,](#?\{[A-Za-z_]\w*\})`,
		`(<%=[^%]*%>)`,
		`(\[\[ \.[\w.]+ \]\])`,
		`[:-] +(#@ .*\S)`, // ytt
	}, "|"))
	// markerSigns spare most lines the cost of the pattern.
	markerSigns = []string{"__", "@", "<", "={", ",{", "#{", "[[ ."}
	markerName  = regexp.MustCompile(`^[_@<#{]+([A-Za-z][\w-]*?)[_@>}]+$`)
)

// maskMarkers replaces each marker by its value from Vars, or else by a token. On a
// machine's root nothing is left to fill a marker in, so there it stays as it is.
func (r *reading) maskMarkers(t text.Text) text.Text {
	if r.final || !mayHaveMarker(t.String()) {
		return t
	}
	var b text.Builder
	done, next := 0, 0
	for line := range strings.Lines(t.String()) {
		offset := next
		// The word that ends a here-document often looks like a marker, and so may any bytes
		// of gzip in a data URL.
		if next += len(line); !mayHaveMarker(line) || strings.Contains(line, "<<") || strings.Contains(line, "%1F%8B") || !strings.ContainsAny(line, "=:-") {
			continue
		}
		for _, groups := range marker.FindAllStringSubmatchIndex(line, -1) {
			span := groups[2+slices.IndexFunc(groups[2:], func(i int) bool { return i >= 0 }):]
			spelling := t.Slice(offset+span[0], offset+span[1])
			value := r.markerValue(spelling.String())
			if !r.within(&r.counts.steps, 2, spelling) || !r.within(&r.counts.unpacked, len(value), spelling) {
				return t
			}
			b.Write(t.Slice(done, offset+span[0]))
			b.WriteAt(spelling, value)
			done = offset + span[1]
		}
	}
	if done == 0 {
		return t
	}
	b.Write(t.From(done))
	return b.Text()
}

func mayHaveMarker(s string) bool {
	return slices.ContainsFunc(markerSigns, func(sign string) bool { return strings.Contains(s, sign) })
}

func (r *reading) markerValue(spelling string) string {
	var p placeholder.Placeholder
	if m := markerName.FindStringSubmatch(spelling); m != nil {
		if value, known := r.Vars[m[1]]; known {
			return value
		}
		p.Name = m[1]
	}
	return r.token(p, spelling)
}
