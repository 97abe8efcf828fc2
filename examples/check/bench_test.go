package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
)

// BenchmarkTree checks 15,000 files: manifests of 4 KiB, Terraform that makes no Node, a .gitignore of 100 lines,
// and 50 each of boot files, pools and roots that do. Its baseline is grep, for the flags and fields.
func BenchmarkTree(b *testing.B) {
	manifest := strings.Repeat("apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web # the shop\n  labels: {app: web}\nspec:\n  replicas: 3\n  image: example.com/web:1\n---\n", 29)
	bucket := strings.Repeat("resource \"aws_s3_bucket\" \"logs\" {\n  bucket = var.name\n}\n", 40)
	samples := []string{"worker.bu", "pool.yaml", "terraform/main.tf", "terraform/worker/main.tf", "terraform/worker/user-data.tftpl"}
	files := map[string]string{}
	for i := range 100 {
		files[".gitignore"] += fmt.Sprintf([]string{"*.out%d\n", "build%d/\n", "/cache%d/**\n", "**/tmp%d*\n"}[i%4], i)
	}
	for i := range 50 {
		for _, sample := range samples {
			content, err := os.ReadFile("testdata/" + sample)
			check.NoError(b, err)
			files[path.Join("clusters", fmt.Sprint(i), sample)] = string(content)
		}
	}
	for i := 0; len(files) < 15_000; i++ {
		if i%10 == 0 {
			files[fmt.Sprintf("infra/%d/%d.tf", i/100, i)] = bucket
		} else {
			files[fmt.Sprintf("apps/%d/%d.yaml", i/10, i)] = manifest
		}
	}
	tree(b, files)
	b.Run("grep", func(b *testing.B) {
		for b.Loop() {
			found, err := exec.Command("grep", "-rlE", "node-labels?|node-taints?|register-with-taints|registerWithTaints|nodeLabels|nodeTaints|taints", ".").Output()
			check.NoError(b, err)
			check.Equal(b, len(found) > 0, true)
		}
	})
	b.Run("nodemark", func(b *testing.B) {
		for b.Loop() {
			check.Equal(b, run([]string{"."}, nil, io.Discard, io.Discard), exitFindings)
		}
	})
}
