package mention_test

import (
	"strings"
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

func TestMayMention(t *testing.T) {
	const flag = "exec /usr/bin/kubelet --node-labels=a=1 --hostname-override=some-long-name-of-a-host"
	wrapped := strings.Join([]string{InBase64(flag)[:32], InBase64(flag)[32:64], InBase64(flag)[64:]}, "\r\n    ")
	for file, want := range map[string]bool{
		"#cloud-config\rruncmd: [kubelet --node-labels=a=1]": true,
		flag:                             true,
		InUTF16(flag):                    true,
		InGzip(flag):                     true,
		InBase64(InGzip(InBase64(flag))): true,
		"content: " + wrapped + "\nk: v": true,
		strings.ReplaceAll(wrapped, "\r\n    ", `\n`): true,
		InGzip(flag)[:20]:                      true,
		`{"a": "b\n\n` + InBase64(flag) + `"}`: true,
		"nodeRegistration:\n  taints: []":      true,
		"kind.x-k8s.io\nlabels: {}":            true,
		`echo "a # b" --register-with-taints`:  true,
		"":                                     false,
		"kubelet --v=2":                        false,
		"labels: {}\ntolerations: []":          false,
		"node_taints: []":                      true,
		"apiVersion: karpenter.sh/v1":          true,
		"karpenter.sh/do-not-disrupt: 'true'":  false,
		"node-labeller nodeLabelsOf":           false,
		"a # --node-labels\n ; node-taint":     false,
		InBase64("nothing of interest here"):   false,
		InGzip("kubelet"):                      false,
	} {
		if boot.MayMention([]byte(file)) != want {
			t.Errorf("%q: want %v", file, want)
		}
	}
}
