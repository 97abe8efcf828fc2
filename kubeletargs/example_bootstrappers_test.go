package kubeletargs_test

import (
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/quote"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// must keeps the examples short. Real code returns the error.
func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// lists makes a source of two lists, as Terraform variables hold them.
func lists(name string, labels, taints []string) nodemeta.Source {
	return nodemeta.Source{Name: name, Spec: nodemeta.Spec{
		Labels: must(nodemeta.ParseLabels(labels...)),
		Taints: must(nodemeta.ParseTaints(taints...)),
	}}
}

func gpuPool() *nodemeta.Merged {
	return must(nodemeta.Merge(lists("pool", []string{"example.com/pool=gpu", "spot=true"}, []string{"gpu=true:NoSchedule", "gpu:NoExecute"})))
}

// Typhoon layers a cluster's lists and a worker pool's over a built-in label,
// writes them into a unit, and lets its DaemonSets tolerate the taints.
func Example_typhoon() {
	merged := must(nodemeta.Merge(
		lists("built-in", []string{"node.kubernetes.io/node"}, nil),
		lists("cluster", []string{"tier=general"}, []string{"spot=true:PreferNoSchedule"}),
		lists("worker pool", []string{"tier=gpu"}, []string{"role=gpu:NoSchedule"}),
	))
	r := must(kubeletargs.Render(kubeletargs.Invocation{}, merged, version.MustParse("1.34"), kubeletargs.Options{}))
	fmt.Println("ExecStart=/usr/bin/kubelet " + must(quote.JoinExecStart(r.Args)))
	for _, t := range nodemeta.Tolerations(r.Taints) {
		fmt.Printf("- {key: %q, operator: %s, value: %q, effect: %s}\n", t.Key, t.Operator, t.Value, t.Effect)
	}
	// Output:
	// ExecStart=/usr/bin/kubelet --node-labels=node.kubernetes.io/node=,tier=gpu --register-with-taints=role=gpu:NoSchedule,spot=true:PreferNoSchedule
	// - {key: "role", operator: Equal, value: "gpu", effect: NoSchedule}
	// - {key: "spot", operator: Equal, value: "true", effect: PreferNoSchedule}
}

// EKS's bootstrap.sh takes all the extra flags as one word, so they are quoted twice.
func Example_eksBootstrap() {
	base := kubeletargs.Invocation{Args: must(quote.SplitShell("--max-pods=58 --node-labels=team=ml"))}
	r := must(kubeletargs.Render(base, gpuPool(), version.MustParse("1.32"), kubeletargs.Options{}))
	extra := must(quote.JoinShell(r.Args))
	fmt.Println(must(quote.JoinShell([]string{"/etc/eks/bootstrap.sh", "prod", "--kubelet-extra-args", extra})))
	// Output:
	// /etc/eks/bootstrap.sh prod --kubelet-extra-args '--max-pods=58 --node-labels=example.com/pool=gpu,spot=true,team=ml --register-with-taints=gpu=:NoExecute,gpu=true:NoSchedule'
}

// Bottlerocket takes TOML tables, with a list of effects for each taint key.
// Valid keys and values hold nothing that %q would escape.
func Example_bottlerocket() {
	r := must(kubeletargs.Render(kubeletargs.Invocation{}, gpuPool(), version.MustParse("1.34"), kubeletargs.Options{}))
	fmt.Println("[settings.kubernetes.node-labels]")
	for _, key := range slices.Sorted(maps.Keys(r.Labels)) {
		fmt.Printf("%q = %q\n", key, r.Labels[key])
	}
	effects := map[string][]string{}
	for _, t := range r.Taints {
		effects[t.Key] = append(effects[t.Key], fmt.Sprintf(`"%s:%s"`, t.Value, t.Effect))
	}
	fmt.Println("[settings.kubernetes.node-taints]")
	for _, key := range slices.Sorted(maps.Keys(effects)) {
		fmt.Printf("%q = [%s]\n", key, strings.Join(effects[key], ", "))
	}
	// Output:
	// [settings.kubernetes.node-labels]
	// "example.com/pool" = "gpu"
	// "spot" = "true"
	// [settings.kubernetes.node-taints]
	// "gpu" = [":NoExecute", "true:NoSchedule"]
}

// k3s and RKE2 take two lists in config.yaml.
func Example_k3s() {
	r := must(kubeletargs.Render(kubeletargs.Invocation{}, gpuPool(), version.MustParse("v1.33.4+k3s1"), kubeletargs.Options{}))
	fmt.Println("node-label:")
	for _, key := range slices.Sorted(maps.Keys(r.Labels)) {
		fmt.Printf("  - \"%s=%s\"\n", key, r.Labels[key])
	}
	fmt.Println("node-taint:")
	for _, t := range r.Taints {
		fmt.Printf("  - \"%s=%s:%s\"\n", t.Key, t.Value, t.Effect)
	}
	// Output:
	// node-label:
	//   - "example.com/pool=gpu"
	//   - "spot=true"
	// node-taint:
	//   - "gpu=:NoExecute"
	//   - "gpu=true:NoSchedule"
}
