package laws

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/bottlerocket"
	"github.com/nodemark/nodemark/nodemeta"
)

func withDeferred(edited []byte, r *kubeletargs.Result, err error) ([]byte, nodemeta.Spec, error) {
	if err != nil {
		return edited, nodemeta.Spec{}, err
	}
	return edited, r.Deferred, nil
}

func drawBottlerocket(s *scene) subject {
	quote := pick(s.dice, `"`, `'`)
	tables := map[string][]string{}
	for _, item := range s.labelItems() {
		tables["node-labels"] = append(tables["node-labels"], quote+strings.Replace(item, "=", quote+" = "+quote, 1)+quote)
	}
	effects := map[string][]string{}
	for _, item := range s.taintItems() {
		key, rest, _ := strings.Cut(item, "=")
		effects[key] = append(effects[key], quote+rest+quote)
	}
	for _, key := range slices.Sorted(maps.Keys(effects)) {
		value := "[" + strings.Join(effects[key], ", ") + "]"
		if len(effects[key]) == 1 && s.flip() {
			value = effects[key][0]
		} else if s.flip() {
			value = "[" + s.comment() + "\n  " + strings.Join(effects[key], ","+s.comment()+"\n  ") + pick(s.dice, ",", "") + s.comment() + "\n]"
		}
		tables["node-taints"] = append(tables["node-taints"], quote+key+quote+" = "+value)
	}

	// The keys of settings.kubernetes stand under its header, at the top, or in braces.
	parent := pick(s.dice, "header", "top", "braces")
	keys, headers := []string{"max-pods = " + s.number()}, ""
	if s.rarely() {
		keys = append(keys, "cloud-provider = "+quote+pick(s.dice, "aws", "external")+quote)
	}
	for _, name := range []string{"node-labels", "node-taints"} {
		switch form := s.roll(4); {
		case len(tables[name]) == 0 && s.flip():
		case form == 0:
			keys = append(keys, name+" = {"+strings.Join(tables[name], pick(s.dice, ", ", ","))+"}")
		case form == 1 || parent == "braces":
			for _, entry := range tables[name] {
				keys = slices.Insert(keys, s.roll(len(keys)+1), name+"."+entry)
			}
		default:
			headers += "\n[settings.kubernetes." + name + "]" + s.comment() + "\n"
			for _, entry := range tables[name] {
				headers += entry + s.comment() + "\n"
			}
		}
	}
	file := "[settings]\nkubernetes = { " + strings.Join(keys, ", ") + " }\n"
	if parent != "braces" {
		file = map[string]string{"header": "[settings.kubernetes]\n"}[parent]
		for _, key := range keys {
			file += map[string]string{"top": "settings.kubernetes."}[parent] + key + s.comment() + "\n"
		}
	}
	return subject{
		file:      file + headers + pick(s.dice, "", "[settings.aws]\nregion = 'x'"),
		encodings: []encoding{crlf, bom, inBase64, inGzip},
		edit: func(file []byte) ([]byte, nodemeta.Spec, error) {
			return withDeferred(bottlerocket.Edit(file, s.merged, s.version, s.options))
		},
		read: func(t *testing.T, file []byte) []node {
			var doc struct {
				Settings struct {
					Kubernetes struct {
						Labels  map[string]string `toml:"node-labels"`
						Taints  map[string]any    `toml:"node-taints"`
						MaxPods int               `toml:"max-pods"`
						Cloud   string            `toml:"cloud-provider"`
					}
				}
			}
			check.NoError(t, toml.Unmarshal(s.fill(file), &doc))
			k := doc.Settings.Kubernetes
			var taints []string
			for key, value := range k.Taints {
				list, isList := value.([]any)
				if !isList || len(list) == 0 {
					list = []any{value}
				}
				for _, each := range list {
					taints = append(taints, fmt.Sprint(key, "=", each))
				}
			}
			all := union(k.Labels, taintsOf(t, taints...))
			n := node{first: all, final: all, meant: all, others: []string{fmt.Sprint(k.MaxPods), k.Cloud}}
			if k.Cloud != "aws" {
				n.cloud = adds
			}
			return []node{n}
		},
	}
}
