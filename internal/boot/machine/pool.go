package machine

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// A Pool is the machines that a provisioner makes from one declaration.
type Pool struct {
	// Provisioner and At become the launcher and the place of each Node. Without a provisioner
	// the Nodes keep their own.
	Provisioner string
	At          text.Place
	// Adopt is called as a launcher finishes a Node, and adds what the provisioner does. It may be nil.
	Adopt func(n *Node, predict Predictor) Predictor
	// Includes has the files of the tree that the pool is made from, and that are no machines by themselves.
	Includes []string

	// outer is the pool whose machine this one was declared in.
	outer *Pool
}

// A Setup is what a provisioner gives each machine of a pool.
type Setup struct {
	// Files are written first.
	Files []File
	// Config is a bootstrap config in Doc, which lists files and commands as Cluster API does.
	Doc    *document.File
	Config *yaml.Node
	// UserData are texts of any kind, which the machine takes in order.
	UserData []text.Text
	// Rewrite is set if the provisioner writes the user data anew.
	Rewrite *Rewrite
	// Doubts are notes for each Node.
	Doubts []finding.Finding
}

// IsEmpty reports whether the machine gets nothing.
func (s Setup) IsEmpty() bool { return len(s.Files)+len(s.UserData) == 0 && s.Config == nil }

// AL2023 is the [Rewrite.Family] of Amazon Linux 2023.
const AL2023 = "al2023"

// A Rewrite says that Karpenter writes a machine's user data anew, and adds to it.
type Rewrite struct {
	// Place is that of the user data.
	Place text.Place
	// Family is that of the machine's image, in lower case.
	Family string
	// Taints has the keys of the taints that the pool is seen to list.
	Taints map[string]bool
}

// Rewrite returns what is done to the machine's user data, or nil.
func (m *View) Rewrite() *Rewrite { return m.rewrite }

// BootPool boots one machine of a pool that a file of this machine declares.
func (m *View) BootPool(pool Pool, setup Setup) Report {
	c := m.child(text.At(pool.At, ""))
	pool.outer = m.pool
	c.pool, c.rewrite = &pool, setup.Rewrite
	c.AddDoubts(setup.Doubts...)
	for _, f := range setup.Files {
		c.Write(f.Path, f.Content)
	}
	if setup.Config != nil {
		m.Catalog.hooks.Provision(c, setup.Doc, setup.Config)
	}
	for _, userData := range setup.UserData {
		m.GiveToChild(userData)
		m.Catalog.hooks.UnpackUserData(c, userData)
	}
	return m.Catalog.hooks.Boot(c, nil)
}

// IsInPool reports whether the machine is one of a provisioner's pool that is declared at a place.
func (m *View) IsInPool(provisioner string, at text.Place) bool {
	for pool := m.pool; pool != nil; pool = pool.outer {
		if pool.Provisioner == provisioner && pool.At == at {
			return true
		}
	}
	return false
}

// adopted returns the predictor of a Node once each pool of its machine has added to it.
func (n *Node) adopted(predict Predictor) Predictor {
	for pool := n.Machine.pool; pool != nil; pool = pool.outer {
		if pool.Adopt != nil {
			predict = pool.Adopt(n, predict)
		}
	}
	return predict
}

// An origin identifies a Node among those of a tree. An origin with only a file name stands for all
// Nodes of that file that are in no pool.
type origin struct {
	place    text.Place
	launcher string
	// pools counts the pools that have adopted the Node.
	pools int
}

func (n *Judged) origin() origin { return origin{n.Place, n.Launcher, n.pools} }

// moveTo makes the Node that of a pool, and of those around it.
func (n *Judged) moveTo(pool *Pool) {
	for ; pool != nil; pool = pool.outer {
		if pool.Provisioner == "" {
			continue
		}
		n.replaces = append(n.replaces, n.origin())
		for _, name := range pool.Includes {
			n.replaces = append(n.replaces, origin{place: text.Place{File: name}})
		}
		n.Place, n.Launcher = pool.At, pool.Provisioner
		n.pools++
	}
}

// DropReplaced takes out each Node that is only a part of a pool's Node.
func (r *Report) DropReplaced() {
	replaced := map[origin]bool{}
	for _, n := range r.Nodes {
		for _, each := range n.replaces {
			replaced[each] = true
		}
	}
	r.Nodes = slices.DeleteFunc(r.Nodes, func(n Judged) bool {
		return replaced[n.origin()] || replaced[origin{place: text.Place{File: n.Place.File}, pools: n.pools}]
	})
}
