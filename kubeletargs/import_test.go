package kubeletargs_test

import (
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
)

func TestImport(t *testing.T) {
	for name, tc := range map[string]struct {
		in   invocation
		want string
	}{
		"nothing": {args("--v=2"), ""},
		"as people write lists": {args(`--node-labels="a=1, b ,"`, "--register_with_taints", " x:NoSchedule , y=1:NoExecute,"),
			"labels: a=1,b\ntaints: x:NoSchedule,y=1:NoExecute"},
		"shadowed entries": {invocation{
			Args:    []string{"--register-with-taints=a=flag:NoSchedule", "--register-with-taints=b:NoSchedule", "--node-labels=k=1,k=2"},
			Config:  []byte(header + "nodeLabels: {k: 0, l: 010}\nregisterWithTaints: [{key: a, effect: NoSchedule}, {key: c, value: true, effect: NoSchedule}]"),
			DropIns: map[string][]byte{"1.conf": tainted("d"), "2.yaml": tainted("e")},
		}, "labels: k=2,l=010\ntaints: a=flag:NoSchedule,b:NoSchedule,c=true:NoSchedule,d:NoSchedule,e:NoSchedule"},
		"strings in the config": {config("registerWithTaints: [a:NoSchedule, null]\nnodeLabels: [a=b]\nRegisterWithTaints: b:NoSchedule"),
			"labels: a=b\ntaints: a:NoSchedule,b:NoSchedule"},
		"managed taints": {args("--register-with-taints=node.kubernetes.io/not-ready:NoSchedule", "--cloud-provider=external"),
			"startupTaints: node.kubernetes.io/not-ready:NoSchedule"},
		"restricted labels": {args("--node-labels=node-role.kubernetes.io/worker"), "labels: node-role.kubernetes.io/worker"},
		"placeholders":      {invocation{Templated: true, Args: []string{"--node-labels=a={{ x }},b={{ y }},b=1,{{ z }}"}}, "labels: b=1"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := kubeletargs.Import("a.yaml", tc.in)
			check.NoError(t, err)
			check.Equal(t, got, check.Sources(t, tc.want)[0])
		})
	}
}

func TestImportFaults(t *testing.T) {
	for says, in := range map[string]invocation{
		`old --node-labels: labels[role]: Invalid value: "role=infra:NoSchedule": this looks like a taint`: args("--node-labels=role=infra:NoSchedule"),
		"list it under remove":                     args("--register-with-taints=a:NoSchedule-"),
		"Duplicate":                                args("--register-with-taints=a=1:NoSchedule,a=2:NoSchedule"),
		`old args[1] "c=d"`:                        args("--node-labels=a=b", "c=d"),
		"old config:3: not YAML":                   config("a: b: c"),
		"old config:3: registerWithTaints.effect:": config("registerWithTaints: [{key: a, effect: noschedule}]"),
		`no field "Effect"`:                        config("registerWithTaints: [{key: a, Effect: NoSchedule}]"),
		"of the taint is nested":                   config("registerWithTaints: [{key: a, value: [b], effect: NoSchedule}]"),
		"timeAdded":                                config("registerWithTaints: [{key: a, effect: NoSchedule, timeAdded: now}]"),
		"different values":                         config("registerWithTaints: [{key: a, effect: NoSchedule}, {key: a, value: b, effect: NoSchedule}]"),
		"not a list of taints":                     config("registerWithTaints: {key: a, effect: NoSchedule}"),
		"a value is nested":                        config("nodeLabels: {a: {b: c}}"),
	} {
		_, err := kubeletargs.Import("old", in)
		check.Error(t, err, says)
	}
}
