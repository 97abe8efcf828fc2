package boottest

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io/fs"
	"strings"
	"testing/fstest"
	"unicode/utf16"

	"github.com/nodemark/nodemark/internal/boot/machine"
)

// StartKubelet is a command that gives the label a=b.
const StartKubelet = "kubelet --node-labels=a=b --token=" + Secret

// ConfigHeader is the first two lines of a kubelet's config.
const ConfigHeader = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration"

// The paths of the kubelet's unit, and of a drop-in of it.
const (
	UnitFile = "/etc/systemd/system/kubelet.service"
	DropIn   = UnitFile + ".d/20-mine.conf"
)

// The cloud provider's taint as [Summary] has it, the MIME type of a NodeConfig, and a field for [NodeConfigWith].
const (
	CloudTaint     = "node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule"
	NodeConfigType = "application/node.eks.aws"
	TaintInConfig  = "config: {registerWithTaints: [{key: mine, effect: NoSchedule}]}"
)

// Lines joins the lines of a file.
func Lines(each ...string) string { return strings.Join(each, "\n") + "\n" }

// HereDocument returns the lines of a script that write a file. Its content starts on the second.
func HereDocument(path string, content ...string) string {
	return "cat >" + path + " <<'END'\n" + Lines(content...) + "END"
}

// UnitWith returns a unit that starts a kubelet with the arguments, on line 2.
func UnitWith(args ...string) string {
	return Lines("[Service]", "ExecStart=/usr/bin/kubelet "+strings.Join(args, " "))
}

// NodeConfigWith returns a NodeConfig whose first field of spec.kubelet is on line 6.
func NodeConfigWith(fields ...string) string {
	return "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  cluster: {name: " + Secret + "}\n  kubelet:\n    " + strings.Join(fields, "\n    ")
}

// Message returns a MIME message whose first part has its first header on line 5.
func Message(parts ...string) string {
	return "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n--B\n" + strings.Join(parts, "--B\n") + "--B--\n"
}

// MIMEPart returns a part for [Message]. The headers start with the value of its Content-Type.
func MIMEPart(headers string, body ...string) string {
	return "Content-Type: " + headers + "\n\n" + Lines(body...)
}

// InBase64 returns s in base64.
func InBase64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

// InGzip returns s in gzip.
func InGzip(s string) string {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed)
	_, _ = w.Write([]byte(s)) // A buffer does not fail.
	_ = w.Close()
	return b.String()
}

// InUTF16 returns s as Windows saves it.
func InUTF16(s string) string {
	data, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(machine.ByteOrderMark+s)))
	return string(data)
}

// linkedFS is a root with symbolic links, which it does not follow by itself.
type linkedFS struct {
	fs.FS
	links map[string]string
}

func (l linkedFS) ReadLink(name string) (string, error) {
	if target, ok := l.links[name]; ok {
		return target, nil
	}
	return "", fs.ErrInvalid
}

// RootOf returns a root with the files. A content that starts with "-> " is a link.
func RootOf(files map[string]string) fs.FS {
	regular, links := fstest.MapFS{}, map[string]string{}
	for name, content := range files {
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			links[name[1:]], content = target, ""
		}
		regular[name[1:]] = &fstest.MapFile{Data: []byte(content)}
	}
	return linkedFS{regular, links}
}

// Indented returns s as the content of a block scalar, four blanks deep.
func Indented(s string) string { return "    " + strings.ReplaceAll(s, "\n", "\n    ") + "\n" }

// TerraformPools returns the files of a root whose outputs are the user data of some pools. Each file of it has perFile of them.
func TerraformPools(pools, perFile int) map[string]string {
	files := map[string]string{"node.tftpl": "#!/bin/bash\n/etc/eks/bootstrap.sh c --kubelet-extra-args '--node-labels=${labels} --register-with-taints=${taints}'\n"}
	for first := 0; first < pools; first += perFile {
		var b strings.Builder
		fmt.Fprintf(&b, "locals {\n  pools%d = {\n", first)
		for i := first; i < first+perFile; i++ {
			fmt.Fprintf(&b, `    p%d = { labels = { "example.com/pool" = "p%[1]d", tier = "web" }, taints = ["p%[1]d:NoSchedule"] }`+"\n", i)
		}
		fmt.Fprintf(&b, `  }
}
output "user_data%d" {
  value = { for name, pool in local.pools%[1]d : name => templatefile("node.tftpl", {
    labels = join(",", [for k, v in merge({ team = "a" }, pool.labels) : "${k}=${v}"])
    taints = join(",", pool.taints)
  }) }
}`, first)
		files[fmt.Sprint(first, ".tf")] = b.String()
	}
	return files
}
