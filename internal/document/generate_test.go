package document

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/nodemark/nodemark/internal/placeholder"
)

// spellings has each spelling of a placeholder, with N where its number goes. All but
// those that start with a sign can be a whole value.
var spellings = []string{
	"${vN}", "$${vN}", "$vN_", "${vN:=a, b}", `${f(vN, "x")}`, "$(echo N)", "{{ vN }}", "{{ .vN | f 'a: b' }}", "{{- vN -}}",
	"__VN__", "@VN@", "@@VN@@", "<%= vN %>", "[[ .vN ]]", "=<vN>", "={vN}", "=#{vN}", "=%H",
}

// generator writes random files. Each word, key and comment has a number of its own.
type generator struct {
	*rand.Rand
	count int
	// values has each placeholder, and then what fills it in.
	values              []string
	templated, hasHoles bool
	// In JSON, unit is one level of indentation, or empty for a file on one line.
	json         bool
	unit, spaced string
}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) name(prefix string) string {
	g.count++
	return fmt.Sprint(prefix, g.count, "e")
}

func (g *generator) placeholder() string {
	g.count++
	spelling := strings.ReplaceAll(g.pick(spellings...), "N", fmt.Sprint(g.count))
	if spelling[0] == '=' {
		g.values = append(g.values, spelling, "=filled")
		return "a" + spelling
	}
	g.values = append(g.values, spelling, fmt.Sprint(g.count))
	return spelling
}

var condition = regexp.MustCompile(`(?ms)^[ \t]*\{\{ if c \}\}\r?\n(.*?)^[ \t]*\{\{ end \}\}(\r?\n|\z)`)

// fill does what a template engine would, with all conditions true or all false.
func (g *generator) fill(file string, conditions bool) string {
	body := ""
	if conditions {
		body = "$1"
	}
	return strings.NewReplacer(g.values...).Replace(condition.ReplaceAllString(file, body))
}

func (g *generator) file() string {
	g.templated = g.oneIn(2)
	var file string
	switch g.IntN(6) {
	case 0, 1:
		g.json, g.unit, g.spaced = true, g.pick("", "  ", "    ", "\t"), g.pick("", " ")
		file = g.jsonValue(0, "") + "\n"
	case 2:
		file = g.pick("---\n", "--- ", "# top\n") + g.flowCollection(0, "", true) + g.comment() + "\n"
	default:
		file = g.pick("", "", "---\n", "# top\n\n") + g.blockCollection(0, "", true, false)
		if g.oneIn(4) {
			file += g.pick("---\n", "...\n---\n") + g.blockCollection(0, "", true, false)
		}
	}
	if g.oneIn(6) && !strings.HasSuffix(file, "{{ end }}\n") {
		file = strings.TrimRight(file, "\n")
	}
	if g.oneIn(6) {
		file = strings.ReplaceAll(file, "\n", "\r\n")
	}
	if g.oneIn(10) {
		file = bom + file
	}
	return file
}

func (g *generator) comment() string {
	if !g.oneIn(5) {
		return ""
	}
	return g.pick(" ", "   ") + g.name("# note") + g.pick("", ": [it's, ")
}

// between returns the lines between two entries.
func (g *generator) between(indent string) string {
	switch g.IntN(10) {
	case 0:
		return "\n"
	case 1:
		return indent + g.name("# note") + "\n"
	case 2:
		return g.name("\n# note") + "\n"
	}
	return ""
}

func (g *generator) key() string {
	return fmt.Sprintf(g.pick("%s", "%s", "%s", "%s", `"%s"`, "'%s'", "é%s"), g.name("k"))
}

func (g *generator) scalar(indent string) string {
	if g.templated && g.oneIn(3) {
		return fmt.Sprintf(g.pick("%s", `"%s"`, "'%s'", "x-%s"), g.placeholder())
	}
	if g.oneIn(5) {
		return g.pick("1", "true", "null", "~", "1.50", "[]", "{}", "[ ]", `""`, "!!str 1")
	}
	form := g.pick("W", "W", "W", "W", `"W"`, "'W'", `"W \" # é"`, "'W '' ]'", "W a#b", "W\n"+indent+"  more", "\"W\n\n"+indent+"  more\"")
	return strings.ReplaceAll(form, "W", g.name("w"))
}

// blockCollection returns lines. If afterDash is set, the first has no indentation.
func (g *generator) blockCollection(depth int, indent string, isMapping, afterDash bool) string {
	var out strings.Builder
	for i := range 1 + g.IntN(4) {
		head := "-"
		if isMapping {
			head = g.key() + g.pick(":", ":", ":", " :")
		}
		switch {
		case i == 0 && afterDash:
			out.WriteString(head + g.blockValue(depth, indent, isMapping))
		case i > 0 && g.templated && g.oneIn(10):
			g.hasHoles = true
			margin := g.pick("", indent)
			out.WriteString(indent + head + " " + g.name("w") + "\n")
			if isMapping {
				head = g.key() + ":"
			}
			out.WriteString(margin + "{{ if c }}\n" + indent + head + " " + g.name("w") + "\n" + margin + "{{ end }}\n")
		default:
			out.WriteString(g.between(indent) + indent + head + g.blockValue(depth, indent, isMapping))
		}
	}
	return out.String()
}

func (g *generator) blockValue(depth int, indent string, inMapping bool) string {
	gap := g.pick(" ", " ", " ", "   ")
	switch choice := g.IntN(14); {
	case choice < 4 && depth < 3 && !inMapping && !g.oneIn(5):
		return gap + g.blockCollection(depth+1, indent+" "+gap, choice < 3, true)
	case choice < 2 && depth < 3:
		return g.comment() + "\n" + g.blockCollection(depth+1, indent+g.pick("  ", "    "), true, false)
	case choice < 4 && depth < 3 && inMapping:
		return g.comment() + "\n" + g.blockCollection(depth+1, indent+g.pick("", "  "), false, false)
	case choice == 4:
		return gap + g.flowCollection(depth+1, indent+" ", g.oneIn(2)) + g.comment() + "\n"
	case choice == 5:
		return g.comment() + "\n"
	case choice == 6 && g.oneIn(2):
		lines := strings.ReplaceAll(g.pick("\n>W\n", "\n>W\n\n>  # text\n", "\n>W\n># text\n\n"), ">", indent+"   ")
		return gap + g.pick("|", "|-", "|+", ">", ">-") + g.comment() + strings.ReplaceAll(lines, "W", g.name("w"))
	case choice == 7 && g.templated && g.oneIn(3):
		spelling := "#@ data.values." + g.name("v")
		g.values = append(g.values, spelling, "7")
		return " " + spelling + "\n"
	case choice == 8 && g.oneIn(3):
		return gap + g.name("&a") + " " + g.name("w") + "\n"
	case choice == 9 && g.oneIn(3):
		return gap + g.name("w") + "\n" + indent + g.name("    # note") + "\n"
	}
	return gap + g.scalar(indent) + g.comment() + "\n"
}

func (g *generator) flowCollection(depth int, indent string, isMapping bool) string {
	opener, closer := "[", "]"
	if isMapping {
		opener, closer = "{", "}"
	}
	lined, pad, count := g.oneIn(3), g.pick("", "", " "), 1+g.IntN(3)
	out := opener
	for i := range count {
		item := g.scalar(indent)
		if depth < 3 && g.oneIn(4) {
			item = g.flowCollection(depth+1, indent+"  ", g.oneIn(2))
		}
		if isMapping {
			item = g.key() + ": " + g.pick(item, item, item, item, item, "")
		} else if lined || i > 0 || count > 1 {
			item = notAlone(item)
		}
		if i < count-1 || g.oneIn(4) {
			item += ","
		}
		switch {
		case lined:
			out += g.comment() + "\n" + g.between(indent+"  ") + indent + "  " + item
		case i == 0:
			out += pad + item
		case g.oneIn(6):
			out += g.comment() + "\n" + indent + " " + item
		default:
			out += " " + item
		}
	}
	if lined && !g.oneIn(5) {
		return out + g.comment() + "\n" + indent + closer
	}
	return out + pad + closer
}

// notAlone quotes an item that is one placeholder. On a line of its own it would be no
// item, but stand for any number of them.
func notAlone(item string) string {
	for p := range placeholder.All(item) {
		if p.Start == 0 {
			return `"` + item + `"`
		}
	}
	return item
}

func (g *generator) jsonValue(depth int, indent string) string {
	switch {
	case depth == 0, depth < 4 && g.oneIn(3):
	case g.templated && g.oneIn(3):
		p := g.placeholder()
		if p[0] == 'a' || g.oneIn(2) {
			return `"` + p + `"`
		}
		return p
	default:
		return g.pick("1", "true", "null", "-1.5e3", "[]", "{}", `"`+g.name("w")+`"`, `"é\"\u0041 # `+g.name("w")+`"`)
	}
	opener, closer := "[", "]"
	if depth == 0 || g.oneIn(2) {
		opener, closer = "{", "}"
	}
	inner, items := indent+g.unit, make([]string, 1+g.IntN(3))
	lined := g.unit != "" && !g.oneIn(5)
	if !lined {
		inner = indent
	}
	for i := range items {
		items[i] = g.jsonValue(depth+1, inner)
		if opener == "{" {
			items[i] = `"` + g.name("k") + `":` + g.spaced + items[i]
		} else if lined {
			items[i] = notAlone(items[i])
		}
	}
	if lined {
		return opener + "\n" + inner + strings.Join(items, ",\n"+inner) + "\n" + indent + closer
	}
	return opener + strings.Join(items, ","+g.spaced) + closer
}
