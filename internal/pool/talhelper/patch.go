package talhelper

import (
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/pool"
)

// patches reads each patch of a talconfig once, however many nodes get it.
type patches struct {
	object pool.Object
	parsed map[pool.Value]patch
}

// A patch is the documents of one item of a list of patches.
type patch struct {
	documents []pool.Value
	// file is the name of the file that it is in, if the item names one.
	file   string
	isRead bool
}

func (all *patches) read(item pool.Value) patch {
	p, isKnown := all.parsed[item]
	if isKnown {
		return p
	}
	if name, isFile := strings.CutPrefix(item.String(), "@"); isFile {
		p.documents, p.file, p.isRead = all.object.Open(strings.TrimSpace(name))
	} else {
		p.documents, p.isRead = all.object.Parse(item.Text())
		all.object.Machine().GiveToChild(item.Text())
	}
	all.parsed[item] = p
	return p
}

// apply applies one item of a list of patches to a config.
func (all *patches) apply(c *config, item pool.Value) {
	p := all.read(item)
	isFollowed := p.isRead
	for _, document := range p.documents {
		kind := document.Get("kind").String()
		c.p.NoteHoles(document)
		switch {
		case document.IsList():
			for _, operation := range document.Items() {
				c.operate(operation)
			}
		case !document.IsMapping(), document.Get("sops").IsSet():
			isFollowed = false
		case kind == "KubeNodeConfig", kind == "KubeletConfig":
			c.p.Use(document)
			c.p.Doubt(machine.Unresolved(document.Place(), "how talhelper joins its own fields with this document is not followed", checkConfig))
		case kind == "":
			c.merge(document.Get("machine"), "machine")
			c.merge(document.Get("cluster"), "cluster")
		}
	}
	if !isFollowed {
		const cause = "this patch is not in the input or cannot be read, and may change the Node"
		c.p.Add(machine.Unresolved(item.Place(), cause, "check the directory that has both"))
	} else if p.file != "" {
		c.p.Include(p.file)
	}
}

const checkConfig = "check the config that talhelper makes"

var fromPointer = strings.NewReplacer("~0", "~", "~1", "/")

// operate carries out one operation of a JSON patch.
func (c *config) operate(operation pool.Value) {
	pointer := operation.Get("path")
	c.p.Use(pointer)
	path := strings.Split(strings.TrimPrefix(pointer.String(), "/"), "/")
	for i, step := range path {
		path[i] = fromPointer.Replace(step)
	}
	op, joined := operation.Get("op").String(), strings.Join(path, "/")
	isInList := strings.Contains(joined, "registerWithTaints/")
	if !bearsOnNode.MatchString(joined) && !isInList && !pointer.IsOpen() || op == "test" {
		return
	}
	if isInList || pointer.IsOpen() || len(path) > 4 || op != "add" && op != "replace" && op != "remove" {
		c.p.Use(operation)
		c.p.Doubt(machine.Unresolved(operation.Place(), "what this operation does is not followed", checkConfig))
		return
	}
	isEntry := len(path) == 3 && strings.HasPrefix(path[1], "node")
	if isEntry && (!c.has(path[:2]...) || op == "remove" && !c.has(path...)) {
		c.p.Doubt(machine.Unresolved(pointer.Place(), "nothing before this operation is seen to make its path, and then talhelper refuses it", checkConfig))
	}
	c.delete(path...)
	if op != "remove" {
		c.at(path).key = c.p.OwnAt(pointer.Place(), path[len(path)-1])
		c.merge(operation.Get("value"), path...)
	}
}
