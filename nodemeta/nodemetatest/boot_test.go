package nodemetatest_test

import (
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodemetatest"
	"github.com/nodemark/nodemark/version"
)

func TestAssertBoots(t *testing.T) {
	const command = "#!/bin/sh\nkubelet --token=SECRET "
	for file, says := range map[string]string{
		command + "--node-labels=a=b,own=1":                                    "",
		command + "--node-labels=a=b --config=/k":                              "",
		command + "--node-labels=a=c":                                          `label a is written with the value "c", not "b"`,
		command + "--node-labels=a=$B":                                         "label a is nowhere in what the file gives the Node\nuser-data:2: note:",
		"#!/bin/sh\nL=a=b; if false; then L=c=d; fi; kubelet --node-labels=$L": "",
		"#!/bin/sh\nL=; if false; then L=a=b; fi; kubelet --node-labels=$L":    "label a is nowhere",
		"#!/bin/sh\nL=; x && L=a=b; kubelet --node-labels=$L":                  "label a is not certain",
		"#!/bin/sh\nL=; x && L=,c=d; kubelet --node-labels=a=b$L":              "label c is not certain",
		"#!/bin/sh\nL=; x && L=,own=1; kubelet --node-labels=a=b$L":            "",
		command + "--node-labels=a=b,c":                                        "label c is registered but not wanted",
		command + "--node-labels=a=b,k8s.io/x":                                 "will not start",
		"#!/bin/sh\necho --node-labels=a=b":                                    "describes no Node:\nuser-data:2: note:",
		command + "\n" + strings.Repeat("#", 4<<20):                            "limit of 4 MiB",
	} {
		r := &recorder{}
		nodemetatest.AssertBoots(r, []byte(file), version.MustParse("1.34"), nodemeta.Spec{Labels: map[string]string{"a": "b"}}, nodemeta.Key{Kind: nodemeta.Label, Name: "own"})
		check.Contains(t, r.failures, says)
		check.Equal(t, r.failures == "", says == "")
		check.Equal(t, strings.Contains(r.failures, "SECRET"), false)
	}
}
