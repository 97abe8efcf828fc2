package laws

import (
	"fmt"
	"strings"
)

// dice draws choices from a fuzzer's bytes. Past their end every choice is the first.
type dice struct {
	data []byte
	// labels are the keys that a base may have, and placeholders lets it have those.
	labels       []string
	placeholders bool
	// wholeItems lets a placeholder stand for whole labels, and statements lets an item
	// of a list depend on a condition.
	wholeItems, statements bool
	// listsCloudTaint says that a base has that taint.
	listsCloudTaint bool
	comments        int
	// refusals has those that are right for what has been drawn.
	refusals []refusal
}

func (d *dice) roll(sides int) int {
	if len(d.data) == 0 {
		return 0
	}
	n := int(d.data[0]) % sides
	d.data = d.data[1:]
	return n
}

func (d *dice) flip() bool { return d.roll(2) == 1 }

func (d *dice) rarely() bool { return d.roll(5) == 4 }

func pick[T any](d *dice, choices ...T) T { return choices[d.roll(len(choices))] }

// The keys are few, so that a base and its sources often name the same one.
var (
	labelKeys = []string{"a", "b", "example.com/c", "node.kubernetes.io/d"}
	taintKeys = []string{"t:NoSchedule", "t:NoExecute", "example.com/u:NoSchedule", "v:PreferNoSchedule", cloudTaint}
)

const (
	restricted = "node-role.kubernetes.io/worker"
	cloudTaint = "node.cloudprovider.kubernetes.io/uninitialized:NoSchedule"
)

func (d *dice) value() string { return pick(d, "x", "", "1.10", "true") }

func (d *dice) baseValue() string {
	if d.placeholders && d.rarely() {
		return d.valueToken()
	}
	return d.value()
}

// some returns some of the keys, from any of them on.
func (d *dice) some(keys []string) (chosen []string) {
	first := d.roll(len(keys))
	for i := range keys {
		if d.roll(3) == 2 {
			chosen = append(chosen, keys[(first+i)%len(keys)])
		}
	}
	return chosen
}

// labelItems returns items of a base's --node-labels.
func (d *dice) labelItems() (items []string) {
	for _, key := range d.some(d.labels) {
		items = append(items, key+"="+d.baseValue())
	}
	if d.wholeItems && d.placeholders && d.rarely() {
		items = append(items, labelsToken)
	}
	return items
}

// taintItems returns items of a base's --register-with-taints.
func (d *dice) taintItems() (items []string) {
	for _, key := range d.some(taintKeys) {
		value := d.baseValue()
		if key == cloudTaint {
			value = "true"
			d.listsCloudTaint = true
		}
		items = append(items, strings.Replace(key, ":", "="+value+":", 1))
	}
	return items
}

// comment sometimes returns a new comment for the end of a line.
func (d *dice) comment() string {
	if !d.rarely() {
		return ""
	}
	d.comments++
	return fmt.Sprintf(" # remark %d.", d.comments)
}

// flags returns the kubelet's arguments as name=value, each name perhaps more than once.
func (d *dice) flags(most int) (flags []string) {
	for range d.roll(most + 1) {
		switch labels := d.labelItems(); {
		case d.rarely():
			flags = append(flags, fmt.Sprint("max-pods=", 10+len(flags)))
		case d.flip() && len(labels) > 0:
			flags = append(flags, "node-labels="+strings.Join(labels, ","))
		default:
			flags = append(flags, "register-with-taints="+strings.Join(d.taintItems(), ","))
		}
	}
	return flags
}

// list returns a field of YAML whose value is a list of the items, in block or flow style.
func (d *dice) list(key string, items []string) string {
	if len(items) == 0 || d.rarely() {
		return key + ": [" + strings.Join(items, ", ") + "]" + d.comment() + "\n"
	}
	field, indent := key+":\n", pick(d, "  ", "")
	for i, item := range items {
		line := indent + "- " + item + d.comment() + "\n"
		if i > 0 && d.statements && d.rarely() {
			line = d.underCondition(line)
		}
		field += line
	}
	return field
}

// strings returns a field of YAML whose value is a list of strings.
func (d *dice) strings(key string, items []string) string {
	quote, quoted := pick(d, `"`, `'`), make([]string, len(items))
	for i, item := range items {
		quoted[i] = quote + item + quote
	}
	return d.list(key, quoted)
}

// taintObjects returns a field of YAML whose value is a list of taints.
func (d *dice) taintObjects(key string) string {
	var items []string
	for _, item := range d.taintItems() {
		name, value, effect := cutTaint(item)
		items = append(items, fmt.Sprintf("{key: %q, value: %q, effect: %s}", name, value, effect))
	}
	return d.list(key, items)
}

// under returns fields of YAML below a path of keys, or nothing if there are none.
func under(fields string, path ...string) string {
	for i := len(path) - 1; i >= 0 && fields != ""; i-- {
		fields = path[i] + ":\n" + indent(fields, "  ")
	}
	return fields
}

func indent(text, by string) string {
	return by + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+by) + "\n"
}
