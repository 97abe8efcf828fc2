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
	restyle := s.style()
	fields := []string{"token: x" + s.comment() + "\n", "lb-server-port: " + s.number() + "\n"}
	if first {
		fields = append(fields, pick(s.dice, "", "cluster-init: true\n", "server: https://192.0.2.1\n", "disable-cloud-controller: true\n",
			"disable-cloud-controller: true\ncloud-provider-name: external\n"))
		if strings.HasPrefix(fields[2], "server") {
			s.mayRefuse(agentsCloudTaint)
		}
	}
	args := s.flags(2)
	if s.rarely() {
		args = slices.Insert(args, s.roll(len(args)+1), "fail-swap-on")
	}
	for key, items := range [][]string{s.labelItems(), s.taintItems(), args} {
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
	return restyle(strings.Join(fields, ""))
}

func drawK3s(s *scene) subject {
	var earlier [][]byte
	dropIn := s.roll(3) == 2
	if dropIn {
		earlier = [][]byte{[]byte(s.spell(drawK3sFile(s, true)))}
	}
	sub := subject{
		file:      drawK3sFile(s, !dropIn),
		around:    earlier,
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
		s.mayRefuse(onlyAdds, readOnlyWins, readOnlyHides)
	}
	return sub
}

func runK3s(t *testing.T, s *scene, files [][]byte) node {
	t.Helper()
	// lists has what k3s uses, and replaced what it has dropped since the last empty list.
	lists, replaced := map[string][]string{}, map[string][]string{}
	for _, file := range files {
		for pair := range slices.Chunk(decodeAll[yaml.Node](t, s.fill(file))[0].Content[0].Content, 2) {
			name, appends := strings.CutSuffix(pair[0].Value, "+")
			values := []string{pair[1].Value}
			if name == "lb-server-port" {
				values[0] += pair[1].Tag
			}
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
	flags, swallowed := splitSwallowed(s, lists["kubelet-arg"])
	if len(lists["node-taint"]) > 0 {
		flags = append([]string{own}, flags...)
	}
	if !slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "node-labels=") }) {
		flags = append(slices.Clip(flags), "node-labels="+strings.Join(lists["node-label"], ","))
	}
	n := runKubelet(t, s, nil, flags)
	n.final = union(n.final, labelsOf(lists["node-label"]...))
	n.others = append(n.others, lists["lb-server-port"]...)
	switch {
	case lists["cloud-provider-name"] != nil, lists["cluster-init"] != nil:
		n.cloud = adds
	case lists["disable-cloud-controller"] == nil:
		n.cloud = mayAdd
	}

	var hidden []string
	if len(replaced["node-taint"]) > 0 {
		hidden = []string{"register-with-taints=" + strings.Join(replaced["node-taint"], ",")}
	}
	hidden = append(hidden, "node-labels="+strings.Join(replaced["node-label"], ","))
	n.meant = runKubelet(t, s, nil, slices.Concat(hidden, replaced["kubelet-arg"], swallowed, flags)).meant
	// The law does not say which of two values comes back if both were hidden.
	n.rivals = []entries{
		runKubelet(t, s, nil, slices.Concat(swallowed, hidden, replaced["kubelet-arg"], flags)).meant,
		runKubelet(t, s, nil, slices.Concat(swallowed, replaced["kubelet-arg"], hidden, flags)).meant,
	}
	// Nor does it say whether an empty list that never reaches the kubelet clears the others.
	dead := slices.DeleteFunc(slices.Concat(replaced["kubelet-arg"], swallowed), func(arg string) bool { return arg == "register-with-taints=" })
	n.mayReturn = runKubelet(t, s, nil, slices.Concat(hidden, dead, flags)).meant
	return n
}

// splitSwallowed takes out each argument that k3s, from 1.32, takes for the value of the one before it.
func splitSwallowed(s *scene, args []string) (passed, swallowed []string) {
	for i := 0; i < len(args); i++ {
		passed = append(passed, args[i])
		if s.minor == "1.34" && !strings.Contains(args[i], "=") && i+1 < len(args) {
			i++
			swallowed = append(swallowed, args[i])
		}
	}
	return passed, swallowed
}
