// Command kind-judge does with a kind config all that kind does before it runs kubeadm.
// It reads one request a line, and writes one answer a line.
//
// The packages that it calls are internal to kind, so ../../install-kind builds it as a
// module whose path is below them.
package main

import (
	"encoding/json"
	"log"
	"os"
	"strings"

	"sigs.k8s.io/kind/pkg/cluster/internal/kubeadm"
	"sigs.k8s.io/kind/pkg/internal/apis/config"
	"sigs.k8s.io/kind/pkg/internal/apis/config/encoding"
	"sigs.k8s.io/kind/pkg/internal/patch"
)

type request struct {
	Config, Kubernetes string
}

type answer struct {
	// Refusal says why kind makes no cluster.
	Refusal string
	Nodes   []node
}

type node struct {
	ControlPlane bool
	// Kubeadm has all the documents that kind writes for the node.
	Kubeadm string
}

func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for in.More() {
		var r request
		if err := in.Decode(&r); err != nil {
			log.Fatal(err)
		}
		nodes, err := configure(r)
		a := answer{Nodes: nodes}
		if err != nil {
			a.Refusal = err.Error()
		}
		if err := out.Encode(a); err != nil {
			log.Fatal(err)
		}
	}
}

func configure(r request) (nodes []node, err error) {
	cluster, err := encoding.Parse([]byte(r.Config))
	if err != nil {
		return nil, err
	}
	config.SetDefaultsCluster(cluster)
	if err := cluster.Validate(); err != nil {
		return nil, err
	}
	for _, n := range cluster.Nodes {
		var labels []string
		for key, value := range n.Labels {
			labels = append(labels, key+"="+value)
		}
		isControlPlane := n.Role == config.ControlPlaneRole
		documents, err := kubeadm.Config(kubeadm.ConfigData{
			KubernetesVersion: r.Kubernetes, ControlPlane: isControlPlane, NodeLabels: strings.Join(labels, ","),
			ClusterName: cluster.Name, NodeName: "node", NodeAddress: "192.0.2.1", KubeProxyMode: "none",
		})
		if err == nil {
			documents, err = patch.KubeYAML(documents, cluster.KubeadmConfigPatches, cluster.KubeadmConfigPatchesJSON6902)
		}
		if err == nil {
			documents, err = patch.KubeYAML(documents, n.KubeadmConfigPatches, n.KubeadmConfigPatchesJSON6902)
		}
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, node{isControlPlane, documents})
	}
	return nodes, nil
}
