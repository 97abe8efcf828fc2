// Command karpenter-recorder asks Karpenter's own functions what user data a machine gets. It
// rewrites the file of cases that is its argument. ../../record-karpenter builds and runs it.
package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"log"
	"os"
	"strings"

	"github.com/aws/karpenter-provider-aws/pkg/providers/amifamily/bootstrap"
	corev1 "k8s.io/api/core/v1"
)

type recorded struct {
	Name     string `json:"name"`
	Family   string `json:"family"`
	UserData string `json:"userData"`
	// The machine gets Output, unless there is a Refusal.
	Output  string `json:"output,omitempty"`
	Refusal string `json:"refusal,omitempty"`
}

func main() {
	data, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	var cases []recorded
	if err := json.Unmarshal(data, &cases); err != nil {
		log.Fatal(err)
	}
	var lines []string
	for _, c := range cases {
		c.Refusal = ""
		c.Output, err = userData(c)
		if err != nil {
			c.Refusal = err.Error()
		}
		line, _ := json.Marshal(c) // Strings always marshal.
		lines = append(lines, string(line))
	}
	if err := os.WriteFile(os.Args[1], []byte("[\n"+strings.Join(lines, ",\n")+"\n]\n"), 0o644); err != nil {
		log.Fatal(err)
	}
}

// userData returns that of a NodePool with the label pool=a and the taint pool:NoSchedule.
func userData(c recorded) (string, error) {
	cidr := "10.100.0.0/16"
	o := bootstrap.Options{
		ClusterName: "c", ClusterEndpoint: "https://192.0.2.1", ClusterCIDR: &cidr, CustomUserData: &c.UserData,
		Labels: map[string]string{"pool": "a"},
		Taints: []corev1.Taint{{Key: "pool", Effect: "NoSchedule"}, {Key: "karpenter.sh/unregistered", Effect: "NoExecute"}},
	}
	families := map[string]bootstrap.Bootstrapper{
		"AL2023": bootstrap.Nodeadm{Options: o}, "Bottlerocket": bootstrap.Bottlerocket{Options: o}, "Custom": bootstrap.Custom{Options: o},
	}
	encoded, err := families[c.Family].Script(context.Background())
	if err != nil {
		return "", err
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	return string(decoded), err
}
