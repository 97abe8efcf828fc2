package boot_test

import (
	"fmt"
	"log"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

func ExampleEdit() {
	pool, err := nodemeta.Decode("pool.yaml", []byte("labels: {pool: gpu}"))
	if err != nil {
		log.Fatal(err)
	}
	merged, err := nodemeta.Merge(pool)
	if err != nil {
		log.Fatal(err)
	}
	userData := []byte("#!/bin/bash\n/etc/eks/bootstrap.sh prod --kubelet-extra-args '--max-pods=20'\n")
	edited, result, err := boot.Edit(userData, merged, version.MustParse("1.30"), boot.EditOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n%s", result.Launcher, edited)
	// Output:
	// eks
	// #!/bin/bash
	// /etc/eks/bootstrap.sh prod --kubelet-extra-args '--max-pods=20 --node-labels=pool=gpu'
}

func TestEditNamesTheFileAndTheFault(t *testing.T) {
	other := []boot.File{{Name: "other", Data: []byte("token: x\n")}}
	for name, c := range map[string]struct {
		file    string
		options boot.EditOptions
		code    nodemeta.ErrorCode
		says    string
	}{
		"no known launcher":     {"a: 1\n", boot.EditOptions{}, boot.UnknownLauncher, "pool.yaml:1: this is no file of kubeadm"},
		"an empty file":         {"", boot.EditOptions{}, boot.UnknownLauncher, "name its launcher"},
		"no YAML":               {"a: [\n", boot.EditOptions{}, nodemeta.Invalid, "pool.yaml:"},
		"a launcher only read":  {"", boot.EditOptions{Launcher: "talos"}, kubeletargs.InvalidOptions, "name one of nodeadm, eks, kubeadm"},
		"a role for k3s":        {"token: x\n", boot.EditOptions{ControlPlane: true}, kubeletargs.InvalidOptions, "k3s, which has no use for the role"},
		"later files for k3s":   {"token: x\n", boot.EditOptions{After: other}, kubeletargs.InvalidOptions, "read after"},
		"a drop-in for kubeadm": {"nodeRegistration: {}\n", boot.EditOptions{DropIn: true}, kubeletargs.InvalidOptions, "drop-in"},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.Name = "pool.yaml"
			edited, _, err := boot.Edit([]byte(c.file), check.Merged(t, "labels: a=1"), version.MustParse("1.34"), c.options)
			check.Error(t, err, c.says)
			check.Equal(t, nodemeta.Errors(err)[0].Code, c.code)
			check.Equal(t, edited, nil)
		})
	}
}

func TestEditOfAnEmptyFileTakesItsLauncherFromTheOptions(t *testing.T) {
	merged := check.Merged(t, "labels: a=1\ntaints: t:NoSchedule")
	_, result, err := boot.Edit(nil, merged, version.MustParse("1.34"), boot.EditOptions{Launcher: "nodeadm"})
	check.NoError(t, err)
	check.Equal(t, result.InFlags, nodemeta.Spec{Labels: map[string]string{"a": "1"}})
	check.Equal(t, result.InFields, nodemeta.Spec{Labels: map[string]string{}, Taints: check.Taints(t, "t:NoSchedule")})
}
