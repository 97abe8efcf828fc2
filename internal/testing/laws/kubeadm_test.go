package laws

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/nodemeta"
)

// drawRegistration returns a nodeRegistration, whose extra arguments are a list or a map.
func drawRegistration(s *scene, asList bool) string {
	var args []string
	seen := map[string]bool{}
	flags := s.flags(3)
	if s.rarely() {
		flags = append(flags, "cloud-provider=external")
	}
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, "=")
		switch {
		case seen[name]:
		case asList:
			args = append(args, fmt.Sprintf("{name: %s, value: %q}", name, value))
		default:
			args = append(args, fmt.Sprintf("%s: %q%s\n", name, value, s.comment()))
		}
		seen[name] = true
	}
	fields := "name: n" + s.number() + s.comment() + "\n"
	if asList && len(args) > 0 {
		fields += s.list("kubeletExtraArgs", args)
	} else {
		fields += under(strings.Join(args, ""), "kubeletExtraArgs")
	}
	if s.flip() {
		fields += s.taintObjects("taints")
	}
	return under(fields, "nodeRegistration")
}

func drawKubeadm(s *scene) subject {
	s.wholeItems = true
	restyle := s.style()
	newAPI := s.minor == "1.34" && s.flip()
	header := "apiVersion: kubeadm.k8s.io/" + map[bool]string{false: "v1beta3", true: "v1beta4"}[newAPI] + "\nkind: "
	join := func() string {
		controlPlane := pick(s.dice, "", "controlPlane: {}\n", "", under("bindPort: "+s.number()+"\n", "controlPlane", "localAPIEndpoint"))
		return restyle(header + "JoinConfiguration\n" + controlPlane + drawRegistration(s, newAPI))
	}
	manifest := "apiVersion: %s.cluster.x-k8s.io/" + map[bool]string{false: "v1beta1", true: "v1beta2"}[newAPI] + "\nkind: %s\nmetadata:\n  name: ${NAME}\n%s"
	patch := func(kind string) string { return restyle("kind: " + kind + "\n" + drawRegistration(s, false)) }
	var file string
	o := kubeadm.Options{Options: s.options, ClusterAPI: s.rarely(), UngatedInit: s.rarely()}
	switch s.roll(8) {
	case 0:
		file = join()
	case 1, 2:
		file = restyle(header + "InitConfiguration\n" + drawRegistration(s, newAPI))
		if s.flip() {
			file += "---\n" + join()
		}
		if s.flip() {
			file += "---\n" + restyle("apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"+s.taintObjects("registerWithTaints"))
		}
	case 3:
		file = patch(pick(s.dice, "JoinConfiguration", "InitConfiguration"))
	case 4:
		file = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\nnodes:\n"
		for i, role := range []string{"control-plane", "worker"} {
			file += "- role: " + role + "\n  kubeadmConfigPatches:\n  - |\n" + indent(patch([]string{"InitConfiguration", "JoinConfiguration"}[i]), "    ")
		}
	case 5:
		spec := under(drawRegistration(s, newAPI), "spec", "template", "spec", "joinConfiguration")
		file = restyle(fmt.Sprintf(manifest, "bootstrap", "KubeadmConfigTemplate", spec))
	case 6:
		both := under(drawRegistration(s, newAPI), "initConfiguration") + under(drawRegistration(s, newAPI), "joinConfiguration")
		file = restyle(fmt.Sprintf(manifest, "controlplane", "KubeadmControlPlane", under(both, "spec", "kubeadmConfigSpec")))
	case 7:
		file, o.ControlPlane = restyle(drawRegistration(s, s.minor == "1.34")), s.flip()
	}
	if o.ClusterAPI || strings.Contains(file, "cluster.x-k8s.io") {
		s.mayRefuse(s.pastLimits()...)
	}
	return subject{
		file:      file,
		encodings: []encoding{crlf, bom, wide},
		edit: func(file []byte) ([]byte, nodemeta.Spec, error) {
			edited, r, err := kubeadm.Edit(file, s.merged, s.version, o)
			if err != nil {
				return edited, nodemeta.Spec{}, err
			}
			return edited, r.Deferred, nil
		},
		read: func(t *testing.T, file []byte) []node { return readKubeadm(t, s, o, s.fill(file)) },
	}
}

// kubeadmObject has the fields of any of the formats that lead to a nodeRegistration.
type kubeadmObject struct {
	Kind         string
	APIVersion   string `yaml:"apiVersion"`
	ControlPlane *struct {
		Endpoint struct {
			Port int `yaml:"bindPort"`
		} `yaml:"localAPIEndpoint"`
	} `yaml:"controlPlane"`
	Registration *struct {
		Name   string
		Args   yaml.Node `yaml:"kubeletExtraArgs"`
		Taints *[]taintObject
	} `yaml:"nodeRegistration"`
	ConfigTaints *[]taintObject `yaml:"registerWithTaints"`

	Nodes          []*kubeadmObject
	Patches        []string `yaml:"kubeadmConfigPatches"`
	Spec, Template *kubeadmObject
	ConfigSpec     *kubeadmObject `yaml:"kubeadmConfigSpec"`
	Init           *kubeadmObject `yaml:"initConfiguration"`
	Join           *kubeadmObject `yaml:"joinConfiguration"`
}

func readKubeadm(t *testing.T, s *scene, options kubeadm.Options, file []byte) (nodes []node) {
	t.Helper()
	documents := decodeAll[*kubeadmObject](t, file)
	var config []entries
	if last := documents[len(documents)-1]; last.ConfigTaints != nil {
		config = []entries{objectsOf(t, *last.ConfigTaints)}
	}
	var walk func(o *kubeadmObject, controlPlane bool)
	walk = func(o *kubeadmObject, controlPlane bool) {
		if o == nil {
			return
		}
		controlPlane = controlPlane || o.ControlPlane != nil || o.Kind == "InitConfiguration" || o.Kind == "KubeadmControlPlane"
		if o.Registration != nil {
			n := runKubeadm(t, s, o, controlPlane, config)
			n.ungated = options.UngatedInit && o.Kind == "InitConfiguration"
			n.limited = options.ClusterAPI || strings.HasSuffix(documents[0].APIVersion, "cluster.x-k8s.io/v1beta2")
			n.others = append(n.others, o.Registration.Name)
			if o.ControlPlane != nil {
				n.others = append(n.others, fmt.Sprint(o.ControlPlane.Endpoint.Port))
			}
			n.longestValue, n.longestList = measure(t, o)
			nodes = append(nodes, n)
		}
		if o.Init != nil {
			o.Init.Kind = "InitConfiguration"
		}
		for _, patch := range o.Patches {
			walk(decodeAll[*kubeadmObject](t, []byte(patch))[0], controlPlane)
		}
		for _, below := range append(o.Nodes, o.Spec, o.Template, o.ConfigSpec, o.Init, o.Join) {
			walk(below, controlPlane)
		}
	}
	for _, o := range documents {
		walk(o, options.ControlPlane)
	}
	return nodes
}

// runKubeadm gives a worker's list to its kubelet, where an extra argument hides it. A
// control plane's list is added to the Node afterwards.
func runKubeadm(t *testing.T, s *scene, o *kubeadmObject, controlPlane bool, config []entries) node {
	t.Helper()
	flags := extraArgs(t, o)
	slices.Sort(flags) // kubeadm sorts them.
	taints := entries{"node-role.kubernetes.io/" + map[bool]string{true: "master", false: "control-plane"}[s.minor == "1.22"] + ":NoSchedule": ""}
	if o.Registration.Taints != nil || !controlPlane {
		taints = nil
	}
	if o.Registration.Taints != nil {
		taints = objectsOf(t, *o.Registration.Taints)
	}
	if controlPlane {
		n := runKubelet(t, s, config, flags)
		for key, value := range taints {
			registered, has := n.first[key]
			n.torn = n.torn || has && registered != value
		}
		n.final = union(n.final, taints)
		return n
	}
	var items []string
	for key, value := range taints {
		items = append(items, strings.Replace(key, ":", "="+value+":", 1))
	}
	if len(items) > 0 {
		flags = append([]string{"register-with-taints=" + strings.Join(items, ",")}, flags...)
	}
	n := runKubelet(t, s, config, flags)
	// The law does not say which of two values comes back if both were hidden.
	for key, value := range union(config...) {
		_, registered := n.first[key]
		if _, listed := taints[key]; listed && !registered {
			n.rivals = append(n.rivals, entries{key: value})
		}
	}
	return n
}

// extraArgs returns the extra arguments as name=value, from a list or a map.
func extraArgs(t *testing.T, o *kubeadmObject) (flags []string) {
	t.Helper()
	var list []struct{ Name, Value quoted }
	if args := o.Registration.Args; args.Kind == yaml.SequenceNode {
		check.NoError(t, args.Decode(&list))
	} else {
		for pair := range slices.Chunk(args.Content, 2) {
			var value quoted
			check.NoError(t, pair[1].Decode(&value))
			flags = append(flags, pair[0].Value+"="+string(value))
		}
	}
	for _, arg := range list {
		flags = append(flags, string(arg.Name+"="+arg.Value))
	}
	return flags
}

// measure returns the lengths that Cluster API limits.
func measure(t *testing.T, o *kubeadmObject) (longestValue, longestList int) {
	t.Helper()
	flags := extraArgs(t, o)
	for _, flag := range flags {
		_, value, _ := strings.Cut(flag, "=")
		longestValue = max(longestValue, len(value))
	}
	if o.Registration.Taints != nil {
		longestList = len(*o.Registration.Taints)
	}
	return longestValue, max(longestList, len(flags))
}
