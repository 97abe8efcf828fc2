package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: syncnode KUBECONFIG NODE SOURCES")
	}
	if err := run(context.Background(), os.Stdout, os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, kubeconfig, node, path string) error {
	path = filepath.Clean(path)
	sources, err := nodemeta.Load(os.DirFS(filepath.Dir(path)), filepath.Base(path))
	if err != nil {
		return err
	}
	want, err := nodemeta.Merge(sources...)
	if err != nil {
		return err
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	clientset, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}

	plan, err := nodesync.Apply(ctx, clientset.CoreV1().Nodes(), node, want, nodesync.Options{Owner: "nodes.example.com"})
	if plan != nil {
		// A sync that leaves conflicts returns both its plan and an error.
		_, _ = fmt.Fprintln(out, plan)
	}
	return err
}
