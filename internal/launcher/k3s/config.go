// Package k3s reads the labels and taints in the config files and the arguments of
// k3s and RKE2 with their places, and changes single items of a config file.
package k3s

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// The three lists that bear on labels and taints. Each is a key and a flag.
const (
	labelKey = "node-label"
	taintKey = "node-taint"
	argKey   = "kubelet-arg"
)

// Two more keys and flags bear on the Node.
const (
	agentlessKey = "disable-agent"
	dataDirKey   = "data-dir"

	agentlessCause  = "a server with " + agentlessKey + " starts no kubelet, and has no Node"
	agentlessRemedy = "take " + agentlessKey + " out, or the labels and taints"
)

// Config is what k3s makes of its files and its command line. Its zero value has
// neither.
type Config struct {
	// Templated says that placeholders are filled in before k3s starts. It must be
	// set before anything is added.
	Templated bool
	// Used has each key and flag that names one of the three lists, and each of their
	// items that names labels or taints.
	Used []text.Text

	files []*document.File
	// lists are in the order in which k3s reads them, and standing has those that
	// no later one has replaced so far.
	lists    []*list
	standing map[string][]*list
	cloud    cloud
	// agentless is the key or flag that turns the kubelet off, or is empty. So is dataDir if it is not set.
	agentless text.Text
	dataDir   string
	// valued has the items of kubelet-arg to which an edit gives a value.
	valued map[cellID]bool
}

// list is one key of a file, or one flag of the command line.
type list struct {
	name  string
	place text.Place
	items []text.Text
	// faults has the items that are not text.
	faults []finding.Finding
	// hidden is why k3s does not use the list, or "".
	hidden string
	// cleared says that an explicit empty list follows it, and clears that it is such
	// a list, and follows another.
	cleared, clears bool

	// file and field are unset for a flag, and for a key that k3s does not read.
	file  *document.File
	field document.Pair
}

// HasList reports whether the file has one of the three lists at its top.
func HasList(f *document.File) bool { return hasKey(f, labelKey, taintKey, argKey) }

func hasKey(f *document.File, keys ...string) bool {
	return len(f.Roots) > 0 && document.Get(f.Roots[0], "kind") == nil && slices.ContainsFunc(document.Pairs(f.Roots[0]), func(p document.Pair) bool {
		return slices.Contains(keys, strings.TrimSuffix(p.Key.Value, "+"))
	})
}

// AddFile reads config.yaml, or the next drop-in. The error is a [finding.Finding].
func (c *Config) AddFile(file text.Text) error {
	f, err := document.Read(file, c.dialect())
	if err != nil {
		return err
	}
	return c.AddDocument(f)
}

func (c *Config) dialect() document.Dialect {
	if c.Templated {
		return document.Templated
	}
	return document.Standard
}

// AddDocument is [Config.AddFile] for a file that is parsed already.
func (c *Config) AddDocument(f *document.File) error {
	c.files = append(c.files, f)
	for i, root := range f.Roots {
		ignored := ""
		switch {
		case i > 0 || f.StartsEmpty:
			ignored = "k3s reads only the first document of a file"
		case !document.IsMapping(root):
			return finding.Fault(f.Place(root), "this is not a mapping, so k3s will not start", "write each flag as name: value")
		}
		own := 0
		for pair := range slices.Chunk(root.Content, 2) {
			if pair[0].Tag != "!!merge" {
				own++
			}
		}
		for n, pair := range document.Pairs(root) {
			if n == own && ignored == "" {
				ignored = "k3s does not follow a merge key"
			}
			c.addField(f, pair, ignored)
		}
	}
	return nil
}

var (
	fold   = strings.NewReplacer("-", "", "_", "")
	folded = map[string]string{"nodelabel": labelKey, "nodetaint": taintKey, "kubeletarg": argKey}
)

// listName returns the list that a key is meant for, however it is spelled, or "".
func listName(key string) string {
	return folded[strings.TrimSuffix(fold.Replace(strings.ToLower(key)), "s")]
}

func (c *Config) noteSetting(name string, at text.Text, value string, isOn bool) {
	switch {
	case name == agentlessKey && isOn:
		c.agentless = at
	case name == agentlessKey:
		c.agentless = text.Text{}
	case name == dataDirKey || name == "d":
		c.dataDir = value
	}
}

func (c *Config) addField(f *document.File, pair document.Pair, ignored string) {
	key, appends := strings.CutSuffix(pair.Key.Value, "+")
	if ignored == "" {
		c.cloud.note(f, key, pair)
		isOn, _ := document.Bool(pair.Value.Value)
		c.noteSetting(key, f.Text(pair.Key), document.Text(pair.Value), isOn)
	}
	l := &list{name: listName(key), hidden: ignored}
	if l.name == "" {
		return
	}
	l.place = f.Place(pair.Key)
	if key != l.name {
		l.hidden = fmt.Sprintf("k3s has no flag %s, only %s", key, l.name)
	}
	nodes := []*yaml.Node{pair.Value}
	// A key with no value is one empty item, unless a line of placeholders may be its list.
	if document.IsSequence(pair.Value) || document.IsNull(pair.Value) && len(f.Holes) > 0 {
		nodes = document.Items(pair.Value)
	}
	for _, n := range nodes {
		l.items = append(l.items, f.Text(n).TrimSpace())
		if !document.IsScalar(n) && len(l.faults) < finding.MaxFaults {
			cause := "an item of " + l.name + " is not a string, and no kubelet starts with what k3s makes of it"
			l.faults = append(l.faults, finding.Fault(f.Place(n), cause, `write it as - "key=value", with no space after a colon`))
		}
	}
	if l.hidden != "" && len(l.faults) > 0 {
		return // Nothing can be said of what it holds.
	}
	c.use(f.Text(pair.Key), l)
	if l.hidden != "" {
		c.lists = append(c.lists, l)
		return
	}
	l.file, l.field = f, pair
	if !appends {
		c.replace(l)
	}
	if earlier := c.standing[l.name]; len(earlier) > 0 {
		earlier[0].dropBlank()
		l.dropBlank()
	}
	c.add(l)
}

// dropBlank takes the empty item from a key with no value. Such a key has that item only for as
// long as it is not joined with another.
func (l *list) dropBlank() {
	if document.IsNull(l.field.Value) {
		l.items = nil
	}
}

// replace hides the lists of its name that stand before l.
func (c *Config) replace(l *list) {
	for _, earlier := range c.standing[l.name] {
		earlier.hidden = fmt.Sprintf("the %s at %s replaces the list, which %[1]s+ would add to", l.name, l.place)
	}
	delete(c.standing, l.name)
	if len(l.items) > 0 && !document.IsNull(l.field.Value) {
		return
	}
	for _, earlier := range slices.Backward(c.lists) {
		if earlier.name != l.name {
			continue
		}
		l.clears = true
		if earlier.cleared {
			return // An earlier empty list has seen to the rest.
		}
		earlier.cleared = true
	}
}

func (c *Config) add(l *list) {
	if c.standing == nil {
		c.standing = map[string][]*list{}
	}
	c.lists, c.standing[l.name] = append(c.lists, l), append(c.standing[l.name], l)
}

// addUses takes in the flags of the command line. Their lists add to those of the files,
// which must all have been added.
func (c *Config) addUses(uses []use) {
	for _, u := range uses {
		isOn, _ := strconv.ParseBool(u.value.String())
		c.noteSetting(u.name, u.flag, u.value.String(), isOn)
		if listName(u.name) != "" {
			l := &list{name: u.name, place: u.flag.Place(), items: []text.Text{u.value}}
			c.use(u.flag, l)
			c.add(l)
		}
	}
}

func (c *Config) use(name text.Text, l *list) {
	c.Used = append(c.Used, name)
	cells, _ := l.cells()
	for _, each := range cells {
		c.Used = append(c.Used, l.items[each.index])
	}
}
