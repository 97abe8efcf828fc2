// Package pool reads the declarations from which provisioners make machines. Each package below
// this one describes one kind of them: where its labels and taints stand, and by which route they
// reach a Node. This one has what they share.
//
// A [Kind] is given each [Object] of its own. It declares a [Pool] for each group of machines, reads
// the entries with the pool's methods, and gives each list its route. The pool then gives its Node.
package pool

import (
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/text"
)

// A Kind is the declarations of one provisioner.
type Kind struct {
	// Name is what a report gives as the launcher of its Nodes.
	Name string
	// Terms are the words that make a search read a file.
	Terms []mention.Term
	// Groups are the API groups of its objects. A kind whose files are no objects has Keys
	// instead, which each of them has at its top.
	Groups, Keys []string
	// Blocks are the types of Terraform's resources that are its pools, and the sources of
	// such modules. Each comes as an object of [BlockGroup], whose kind is that type or source.
	Blocks []string
	// Referred are the API groups of the objects that its pools name.
	Referred []string
	Decoding Decoding
	// Read declares the pools of one object.
	Read func(Object)
}

// BlockGroup is the API group of the objects that stand for blocks of Terraform. A block's attributes are the spec.
const BlockGroup = "block.terraform"

// Decoding is what a provisioner makes of a field that its API does not have, and of a null.
type Decoding int

const (
	// Pruning is that of an API server for a custom resource. It drops both, or refuses the field.
	Pruning Decoding = iota
	// Lenient passes over the field, and takes a null for an empty string.
	Lenient
	// Strict refuses the field and a repeated key, and takes a null for an empty string.
	Strict
)

// Kinds are all kinds of pools, as one launcher.
type Kinds []Kind

// Name returns "pool".
func (Kinds) Name() string { return "pool" }

// Traits returns the terms of each kind.
func (kinds Kinds) Traits() machine.Traits {
	traits := machine.Traits{Terms: mention.Terms(mention.Hint, BlockGroup)}
	for _, k := range kinds {
		traits.Terms = append(traits.Terms, k.Terms...)
		traits.Blocks = append(traits.Blocks, k.Blocks...)
		traits.Referred = append(traits.Referred, k.Referred...)
	}
	return traits
}

// Find gives the machine the report of each pool that its files declare. Their Nodes are those of
// other machines, so it returns none.
func (kinds Kinds) Find(m *machine.View) []machine.Judged {
	signs := []string{BlockGroup + "/v1"}
	for _, k := range kinds {
		signs = append(signs, k.signs()...)
	}
	// Pools share parts of their files, so each must find the same mentions open.
	var used []text.Set
	neighbours := map[string]*manifest{}
	for f := range m.Holding(signs...) {
		if m.HasRun(f) || !f.HasTerm {
			continue
		}
		file := newManifest(m, m.YAML(f, document.Kubernetes), neighbours)
		for _, k := range kinds {
			for _, p := range k.declare(file) {
				used = append(used, m.Mentions.Apart(func() { m.AddReport(p.report()) }))
			}
		}
	}
	for _, each := range used {
		m.Mentions.MarkAllUsed(each)
	}
	return nil
}

// IsBlockOf reports whether the type of a resource, or the source of a module or of a part of it, is among some [Kind.Blocks].
func IsBlockOf(blocks []string, blockType string) bool {
	whole, _, _ := strings.Cut(blockType, "//")
	return slices.Contains(blocks, whole)
}

// signs returns words of which each file of the kind has one.
func (k *Kind) signs() []string {
	signs := slices.Clone(k.Keys[:min(1, len(k.Keys))])
	for _, group := range k.Groups {
		signs = append(signs, group+"/v1")
	}
	return signs
}

// declare returns the kind's pools in a file.
func (k *Kind) declare(file *manifest) []*Pool {
	var pools []*Pool
	read := func(v Value) {
		if !file.m.Limits.Refused() {
			k.Read(Object{Value: v, kind: k, file: file, pools: &pools})
		}
	}
	for _, object := range file.objects {
		group, _, _ := strings.Cut(object.Get("apiVersion").String(), "/")
		if slices.Contains(k.Groups, group) || group == BlockGroup && IsBlockOf(k.Blocks, object.Get("kind").String()) {
			read(object)
		}
	}
	for _, node := range file.doc.Roots {
		root := Value{doc: file.doc, limits: file.m.Limits, node: node}
		if len(k.Keys) > 0 && !slices.ContainsFunc(k.Keys, func(key string) bool { return !root.Get(key).IsSet() }) {
			read(root)
		}
	}
	return pools
}
