package laws

import (
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/kubeletargs/k3s"
	"github.com/nodemark/nodemark/nodemeta"
)

// drawK3sFile adds to the list of taints only if that cannot repeat one.
func drawK3sFile(s *scene, first bool) string {
	fields := []string{"token: x" + s.comment() + "\n"}
	for key, items := range [][]string{s.labelItems(), s.taintItems(), s.flags(2)} {
		name := []string{"node-label", "node-taint", "kubelet-arg"}[key]
		if (first || name != "node-taint") && s.flip() {
			name += "+"
		}
		switch {
		case s.roll(3) == 0, key == 2 && s.flip():
		case len(items) == 1 && s.flip():
			fields = append(fields, name+": '"+items[0]+"'"+s.comment()+"\n")
		default:
			fields = slices.Insert(fields, s.roll(len(fields)+1), s.strings(name, items))
		}
	}
	return strings.Join(fields, "")
}

func drawK3s(s *scene) subject {
	var earlier [][]byte
	dropIn := s.roll(3) == 2
	if dropIn {
		earlier = [][]byte{[]byte(drawK3sFile(s, true))}
	}
	sub := subject{
		file:      drawK3sFile(s, !dropIn),
		encodings: []encoding{crlf, bom, wide},
		edit: func(file []byte) ([]byte, nodemeta.Spec, error) {
			if dropIn {
				return withDeferred(k3s.EditDropIn(file, s.merged, s.version, s.options, earlier...))
			}
			return withDeferred(k3s.Edit(file, s.merged, s.version, s.options))
		},
		read: func(t *testing.T, file []byte) []node { return []node{runK3s(t, s, append(earlier, file))} },
	}
	if dropIn {
		sub.mayRefuse = []string{"a drop-in can only add"}
	}
	return sub
}

func runK3s(t *testing.T, s *scene, files [][]byte) node {
	t.Helper()
	// lists has what k3s uses, and replaced what it has dropped since the last empty list.
	lists, replaced := map[string][]string{}, map[string][]string{}
	for _, file := range files {
		for pair := range slices.Chunk(decodeAll[yaml.Node](t, file)[0].Content[0].Content, 2) {
			name, appends := strings.CutSuffix(pair[0].Value, "+")
			values := []string{pair[1].Value}
			if pair[1].Kind == yaml.SequenceNode && pair[1].Decode(&values) != nil {
				t.Fatalf("%s is no list of strings", name)
			}
			if !appends && len(values) == 0 {
				lists[name], replaced[name] = nil, nil
			} else if !appends {
				lists[name], replaced[name] = nil, append(replaced[name], lists[name]...)
			}
			lists[name] = append(lists[name], values...)
		}
	}
	// A kubelet-arg takes the place of the flag that k3s would pass.
	own := "register-with-taints=" + strings.Join(lists["node-taint"], ",")
	flags := lists["kubelet-arg"]
	if len(lists["node-taint"]) > 0 {
		flags = append([]string{own}, flags...)
	}
	if !slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "node-labels=") }) {
		flags = append(slices.Clip(flags), "node-labels="+strings.Join(lists["node-label"], ","))
	}
	n := runKubelet(t, s, nil, flags)
	n.final = union(n.final, labelsOf(lists["node-label"]...))

	var hidden []string
	if len(replaced["node-taint"]) > 0 {
		hidden = []string{"register-with-taints=" + strings.Join(replaced["node-taint"], ",")}
	}
	hidden = slices.Concat(hidden, []string{"node-labels=" + strings.Join(replaced["node-label"], ",")}, replaced["kubelet-arg"])
	n.meant = runKubelet(t, s, nil, slices.Concat(hidden, flags)).meant
	return n
}
