package e2e

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodemetatest"
	"github.com/nodemark/nodemark/version"
)

// A generator makes invocations as careless people and templates would. Each
// oddity is rare enough that about half of the invocations still give a Node.
// Flags and fields that do not bear on registration get only valid values,
// because Predict does not judge them.
type generator struct{ *rand.Rand }

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// kubelet favours the kubelets on either side of a change in behaviour.
func (g generator) kubelet() string {
	if chosen := lab.ChosenKubelets(); chosen != nil {
		return g.pick(chosen...)
	}
	changes := []string{"1.22.4", "1.23.6", "1.24.3", "1.25.3", "1.29.4", "1.29.4", "1.31.4", "1.31.4", "1.32.3", "1.32.3", "1.33.4", newestKubelet, newestKubelet}
	return g.pick(append(changes, lab.Kubelets()...)...)
}

func (g generator) invocation(v version.Minor) kubeletargs.Invocation {
	in := kubeletargs.Invocation{Args: g.args()}
	if !g.oneIn(4) {
		in.Config = g.file()
	}
	alpha := v.Supports(version.AlphaDropIns)
	if (alpha || v.Supports(version.DropIns)) && !g.oneIn(3) || g.oneIn(50) {
		in.DropIns = map[string][]byte{}
		for range 1 + g.IntN(2) {
			in.DropIns[g.pick("10-a.conf", "10-a.conf", "9-b.conf", "9-b.conf", "c.yaml", "10-a/d.conf")] = g.file()
		}
		if alpha && !g.oneIn(20) {
			in.Env = alphaDropIns
		}
	}
	if g.oneIn(40) { // A kubelet with a config file takes these booleans to need a value.
		in.Args = slices.Insert(in.Args, g.IntN(len(in.Args)+1), g.pick("--log-cadvisor-usage", "--storage-driver-secure", "--storage-driver-secure=true", "--logtostderr"))
	}
	return in
}

func (g generator) spec() nodemeta.Spec {
	data := randomBytes(g.Rand, 20)
	switch g.IntN(25) {
	case 0:
		s, _ := nodemetatest.InvalidSpec(data)
		return s
	case 1:
		return nodemetatest.Spec(data)
	}
	return nodemetatest.RegistrableSpec(data)
}

func (g generator) taints() []corev1.Taint {
	s := g.spec()
	return slices.Concat(s.Taints, s.StartupTaints)
}

func (g generator) args() []string {
	var flags [][]string
	for range g.IntN(3) {
		var items []string
		labels := g.spec().Labels
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			items = append(items, key+"="+labels[key])
		}
		flags = append(flags, g.listFlag("node-labels", items))
	}
	for range g.IntN(10) / 7 * (1 + g.IntN(2)) {
		var items []string
		for _, t := range g.taints() {
			items = append(items, t.Key+"="+t.Value+":"+string(t.Effect))
		}
		flags = append(flags, g.listFlag("register-with-taints", items))
	}
	for g.oneIn(4) {
		flags = append(flags, g.otherFlag())
	}
	g.Shuffle(len(flags), func(i, j int) { flags[i], flags[j] = flags[j], flags[i] })
	return slices.Concat(flags...)
}

func (g generator) listFlag(name string, items []string) []string {
	list := strings.Join(items, ",")
	if g.oneIn(6) {
		list = g.pick(list+",", list+"-", `"`+list+`"`, list+","+list, list+",bare", "", "",
			strings.ReplaceAll(list, ",", ", "), strings.ReplaceAll(list, "=:", ":"), strings.Replace(list, "=", " = ", 1))
	}
	word := "--" + name
	switch i := 1 + g.IntN(len(name)-2); {
	case g.oneIn(6):
		word = "--" + strings.ReplaceAll(name, "-", "_")
	case g.oneIn(40):
		word = g.pick("-"+name, "---"+name, "--"+name[:len(name)-1], "--"+name[:i]+name[i+1:], "--"+name[:i+1]+name[i:],
			"--"+name[:i]+name[i+1:i+2]+name[i:i+1]+name[i+2:], "--"+strings.ToUpper(name[:1])+name[1:], "--"+strings.ReplaceAll(name, "-", ""))
	}
	switch {
	case g.oneIn(4):
		return []string{word, list}
	case g.oneIn(100):
		return []string{"--hostname-override", word + "=" + list}
	}
	return []string{word + "=" + list}
}

func (g generator) otherFlag() []string {
	switch g.IntN(8) {
	case 0, 1: // These take any text, and so also the next flag.
		return []string{g.pick("--provider-id", "--provider_id", "--cluster-domain", "--volume-plugin-dir")}
	case 2, 3, 4:
		name := g.pick("--register-node", "--register-node", "--register_node", "--register-schedulable", "--serialize-image-pulls", "--contention-profiling")
		if g.oneIn(4) {
			return strings.Fields(name + g.pick("=banana", "=yes", "=", "=tRUE", `="true"`, " true", " false"))
		}
		return []string{name + g.pick("", "", "=true", "=1", "=T", "=True", "=false", "=0", "=F", "=FALSE")}
	case 5:
		return strings.Split(g.pick("stray", "", "--", "-", "--help", "-h", "--help=false", "--version", "--version=false", "--version=raw", "--=x"), " ")
	}
	return strings.Fields(g.pick("--cloud-provider=external", "--cloud-provider external", "--cloud-provider=", "-v=1", "-v 1", "-v1", "--v 1",
		"--max-pods 50", "--provider-id=x", "--provider-id -x", "--provider-id --"))
}

// A datum is a YAML or JSON value before a style is chosen for it.
type datum struct {
	scalar string   // as it is written, if the value is neither a list nor an object
	items  []datum  // not nil in a list
	fields []member // not nil in an object
	anchor string
}

type member struct {
	name string
	datum
}

func stringOf(s string) datum { return datum{scalar: strconv.Quote(s)} }

func listOf(items ...datum) datum { return datum{items: append([]datum{}, items...)} }

func objectOf(fields ...member) datum { return datum{fields: append([]member{}, fields...)} }

// file returns a config or a drop-in.
func (g generator) file() []byte {
	root, text := g.root(), ""
	switch style := g.IntN(20); {
	case style < 11:
		text = strings.TrimPrefix(root.block(""), "\n") + "\n"
	case style < 16:
		text = g.flow(root, true, g.oneIn(10)) + "\n"
	case style < 18:
		text = "---\n" + g.flow(root, true, g.oneIn(3)) + "\n"
	default: // KYAML, whose first line keeps it from being taken for JSON.
		text = g.pick("---\n", "---\n", "---\n", "--- ", "# KYAML\n", "") + g.flow(root, false, true) + "\n"
	}
	if g.oneIn(10) {
		text = g.pick("---\n", "---\n---\n", "# comment\n", "# comment\n---\n", "---\n# comment\n---\n", "\n\n", "%YAML 1.1\n---\n", "null\n---\n", "{}\n---\n", configHeader+"---\n") + text
	}
	if g.oneIn(12) {
		text += g.pick("---\n", "...\n", "# comment\n", "---\nregisterNode: false\n", "---\nregisterWithTaints: [{key: second, effect: NoExecute}]\n", "---\nbroken: [\n", "{}\n")
	}
	if g.oneIn(150) {
		text = g.pick("", "\n", "# comment\n", "{}", "[]", "null")
	}
	return g.encode(text)
}

func (g generator) encode(text string) []byte {
	if g.oneIn(12) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	switch g.IntN(24) {
	case 0:
		return []byte("\ufeff" + text)
	case 1:
		return utf16Bytes(text, binary.LittleEndian)
	case 2:
		return utf16Bytes(text, binary.BigEndian)
	}
	return []byte(text)
}

func utf16Bytes(text string, order binary.AppendByteOrder) []byte {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

func (g generator) root() datum {
	fields := []member{{"apiVersion", stringOf("kubelet.config.k8s.io/v1beta1")}, {"kind", stringOf("KubeletConfiguration")}}
	if i := g.IntN(2); g.oneIn(15) {
		other := member{fields[i].name, datum{scalar: g.pick(`"v1"`, `"Other"`, `"kubelet.config.k8s.io/v1"`, `"a/b/c"`, `""`, "null", "1")}}
		miscased := member{g.miscase(fields[i].name), fields[i].datum}
		odd := [][]member{{}, {other}, {miscased}, {miscased}, {miscased, other}, {other, fields[i]}, {fields[i], other}, {fields[i], {miscased.name, other.datum}}}
		fields = slices.Replace(fields, i, i+1, odd[g.IntN(len(odd))]...)
	}
	for more := !g.oneIn(6); more; more = g.oneIn(6) {
		fields = append(fields, member{g.name("registerWithTaints", 7), g.taintList()})
	}
	for g.oneIn(7) {
		text := g.pick("true", "true", "true", "false", "false", "null")
		if g.oneIn(4) {
			text = g.pick(`"true"`, `"false"`, "yes", "No", "off", "ON", "y", "tRUE", "0", "1", `""`, "[]", "~", "!!bool true")
		}
		fields = append(fields, member{g.name("registerNode", 3), datum{scalar: text}})
	}
	if g.oneIn(5) {
		others := []member{{"maxPods", datum{scalar: "50"}}, {"noSuchField", stringOf("x")}, {"nodeLabels", objectOf(member{"a", stringOf("b")})}}
		fields = append(fields, others[g.IntN(len(others))])
	}
	if g.oneIn(5) {
		g.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	}
	if g.oneIn(15) {
		fields = g.merge(fields, member{"registerWithTaints", g.taintList()}, member{"registerNode", datum{scalar: g.pick("true", "false")}})
	}
	return objectOf(fields...)
}

// merge adds a merge key, before or after the fields that it competes with.
func (g generator) merge(fields []member, a, b member) []member {
	choices := []datum{objectOf(a), objectOf(a), objectOf(b), objectOf(a, b), listOf(objectOf(a), objectOf(a, b)), listOf(objectOf(b), objectOf(member{b.name, datum{scalar: "null"}})), objectOf(), stringOf("x")}
	return slices.Insert(fields, g.IntN(len(fields)+1), member{"<<", choices[g.IntN(len(choices))]})
}

// name returns a field's name, which one time in n is in the wrong case.
func (g generator) name(name string, n int) string {
	if g.oneIn(n) {
		return g.miscase(name)
	}
	return name
}

func (g generator) miscase(name string) string {
	capital := strings.ToUpper(name[:1]) + name[1:]
	return g.pick(capital, capital, strings.ToLower(name), strings.ToUpper(name))
}

func (g generator) taintList() datum {
	switch g.IntN(40) {
	case 0, 1, 2:
		return listOf()
	case 3, 4, 5:
		return datum{scalar: "null"}
	case 6:
		return datum{scalar: g.pick(`"a:NoSchedule"`, `["a:NoSchedule"]`, `""`, "{}", `{"key": "a", "effect": "NoSchedule"}`, "false", "[null]", "[[]]", "[{}]")}
	}
	taints := listOf()
	for _, t := range g.taints() {
		taints.items = append(taints.items, g.taint(t))
	}
	if len(taints.items) > 0 && g.oneIn(25) {
		// An anchor may be defined again, so every list can use the same name.
		taints.items[0].anchor = "first"
		taints.items = append(taints.items, objectOf(member{"<<", datum{scalar: "*first"}}, member{"key", stringOf("alias")}))
	}
	return taints
}

func (g generator) taint(t corev1.Taint) datum {
	fields := []member{{g.name("key", 60), stringOf(t.Key)}, {g.name("effect", 60), stringOf(string(t.Effect))}}
	switch {
	case g.oneIn(30):
		fields = append(fields, member{"value", datum{scalar: g.pick("null", "~", "true", "yes", "yEs", "010", "1e3", "1_000", "0x1F", "0o7", "1.2.3", "2024-01-01", "plain", "!!str 1", "'1'", "[]")}})
	case t.Value != "" || g.oneIn(5):
		fields = append(fields, member{g.name("value", 20), stringOf(t.Value)})
	}
	if t.TimeAdded != nil || g.oneIn(80) {
		fields = append(fields, member{g.name("timeAdded", 4), datum{scalar: g.pick(`"2024-01-01T00:00:00Z"`, "null", "null", `"today"`, `""`)}})
	}
	other := []member{{"effect", stringOf("NoExecute")}, {"value", stringOf("other")}, {"value", datum{scalar: "null"}}, {"key", stringOf("other")}, {"operator", stringOf("Equal")}}
	switch f := other[g.IntN(len(other))]; g.IntN(50) {
	case 0, 1:
		fields = slices.Insert(fields, g.IntN(len(fields)+1), member{g.name(f.name, 2), f.datum})
	case 2, 3:
		fields = g.merge(fields, other[0], other[1])
	case 4:
		fields = slices.Delete(fields, len(fields)-1, len(fields))
	}
	return objectOf(fields...)
}

// block writes v as block YAML, to follow a colon or a dash.
func (v datum) block(indent string) string {
	var text strings.Builder
	if v.anchor != "" {
		text.WriteString(" &" + v.anchor)
	}
	for _, item := range v.items {
		text.WriteString("\n" + indent + "-" + item.block(indent+"  "))
	}
	for _, f := range v.fields {
		text.WriteString("\n" + indent + f.name + ":" + f.block(indent+"  "))
	}
	if len(v.items)+len(v.fields) == 0 {
		text.WriteString(" " + v.bracket(""))
	}
	return text.String()
}

// flow writes v in brackets. That is JSON if the names are quoted, there is no
// trailing comma, and v has no anchor and no scalar that only YAML reads.
func (g generator) flow(v datum, quoteNames, trailingComma bool) string {
	var parts []string
	for _, item := range v.items {
		parts = append(parts, g.flow(item, quoteNames, trailingComma))
	}
	for _, f := range v.fields {
		if quoteNames {
			f.name = strconv.Quote(f.name)
		}
		parts = append(parts, f.name+": "+g.flow(f.datum, quoteNames, trailingComma))
	}
	text := strings.Join(parts, g.pick(", ", ",\n  "))
	if trailingComma && text != "" {
		text += ","
	}
	if v.anchor != "" {
		return fmt.Sprintf("&%s %s", v.anchor, v.bracket(text))
	}
	return v.bracket(text)
}

func (v datum) bracket(content string) string {
	switch {
	case v.items != nil:
		return "[" + content + "]"
	case v.fields != nil:
		return "{" + content + "}"
	}
	return v.scalar
}
