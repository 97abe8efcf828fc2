package pool

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// This file writes the YAML that a provisioner would give a launcher. Each byte of the user's
// keeps its origin, so the launcher's findings point into the declaration.

// Document returns the fields, each made by [Field], as the lines of a document.
func Document(fields ...text.Text) text.Text { return text.Join(fields, "\n") }

// Field returns a key with a value that is YAML already.
func Field(key, value text.Text) text.Text { return text.Join([]text.Text{key, value}, ": ") }

// Mapping returns the fields, each made by [Field], in flow style.
func Mapping(fields ...text.Text) text.Text { return enclose("{", text.Join(fields, ", "), "}") }

// List returns items that are YAML already, in flow style.
func List(items ...text.Text) text.Text { return enclose("[", text.Join(items, ", "), "]") }

func enclose(opening string, t text.Text, closing string) text.Text {
	var b text.Builder
	b.WriteAt(t, opening)
	b.Write(t)
	b.WriteAt(t, closing)
	return b.Text()
}

// Quote returns a text as a string of YAML.
func Quote(t text.Text) text.Text {
	t = placeholder.ConcealSpaced(t)
	var b text.Builder
	done := 0
	for i, r := range t.String() {
		if r == '"' || r == '\\' || r < ' ' || 0x7f <= r && r < 0xa0 || r == '\u2028' || r == '\u2029' {
			b.Write(t.Slice(done, i))
			b.WriteAt(t.From(i), fmt.Sprintf(`\u%04x`, r))
			done = i + len(string(r))
		}
	}
	b.Write(t.From(done))
	return enclose(`"`, b.Text(), `"`)
}

// YAML returns the value in flow style.
func (v Value) YAML() text.Text {
	var parts []text.Text
	switch {
	case v.IsOpen() || document.IsString(v.node) && v.IsSet():
		return Quote(v.Text())
	case v.IsMapping():
		for _, field := range v.Fields() {
			parts = append(parts, Field(Quote(field.Key()), field.YAML()))
		}
		return Mapping(parts...)
	case v.IsList():
		for _, item := range v.Items() {
			parts = append(parts, item.YAML())
		}
		return List(parts...)
	case !v.IsSet():
		return text.At(v.Place(), "null")
	case strings.ContainsAny(v.String(), ",[]{}#\n"):
		return Quote(v.Text()) // Only a tag makes such a text no string.
	}
	return v.Text()
}

// Document returns a mapping as a document of its own.
func (v Value) Document() text.Text {
	if excerpt, ok := v.doc.Excerpt(v.node); ok {
		v.limits.Charge(limit.Unpacked, excerpt.Len(), excerpt)
		return excerpt
	}
	var fields []text.Text
	for _, field := range v.Fields() {
		fields = append(fields, Field(Quote(field.Key()), field.YAML()))
	}
	return Document(fields...)
}

// Field is the function [Field] for a key that the provisioner writes.
func (p *Pool) Field(key string, value text.Text) text.Text {
	return Field(p.m.Own(cmp.Or(value.Place(), p.at.Place()), key), value)
}

// quotedList returns a list of the texts, each quoted.
func quotedList(items []text.Text) text.Text {
	quoted := make([]text.Text, len(items))
	for i, item := range items {
		quoted[i] = Quote(item)
	}
	return List(quoted...)
}

// NodeConfig returns the one that a provisioner gives nodeadm, with the kubelet's flags and its config, which may be absent.
func (p *Pool) NodeConfig(flags []text.Text, config Value) text.Text {
	kubelet := Mapping(p.Field("flags", quotedList(flags)), p.Field("config", config.YAML()))
	return Document(p.Own("apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig"), p.Field("spec", Mapping(p.Field("kubelet", kubelet))))
}

// RancherConfig returns the config of k3s or RKE2 with its three lists, at its usual path.
func (p *Pool) RancherConfig(program string, labels, taints, kubeletArgs []text.Text) machine.File {
	content := Document(p.Field("node-label", quotedList(labels)), p.Field("node-taint", quotedList(taints)), p.Field("kubelet-arg", quotedList(kubeletArgs)))
	return machine.File{Path: "/etc/rancher/" + program + "/config.yaml", Content: content}
}
