package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const loopback = "127.0.0.1"

var (
	hostKind = schema.GroupVersionKind{Group: "infrastructure.cluster.x-k8s.io", Version: "v1", Kind: "Host"}
	// The RBAC manifest does not cover these groups.
	planeKind     = schema.GroupVersionKind{Group: "hosted.example.com", Version: "v1", Kind: "Plane"}
	forbiddenKind = schema.GroupVersionKind{Group: "forbidden.example.com", Version: "v1", Kind: "Host"}
)

// apiServer is a real API server, with an administrator's client.
type apiServer struct {
	client.Client
	env *envtest.Environment
}

func startManagement() (*apiServer, error) {
	s, err := startAPIServer("config/rbac/management.yaml")
	if err != nil {
		return s, err
	}
	// Cluster API's schemas come from its types, by the generator that it uses itself.
	dir := filepath.Join(scratch, "crd")
	if err := controllerGen("crd", "output:crd:dir="+dir,
		"paths=sigs.k8s.io/cluster-api/api/core/v1beta2", "paths=sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"); err != nil {
		return s, err
	}
	// The controller must do without these.
	if err := errors.Join(os.Remove(dir+"/cluster.x-k8s.io_clusterclasses.yaml"), os.Remove(dir+"/cluster.x-k8s.io_machinepools.yaml")); err != nil {
		return s, err
	}
	_, err = envtest.InstallCRDs(s.env.Config, envtest.CRDInstallOptions{
		Paths:              []string{dir},
		CRDs:               []*apiextensionsv1.CustomResourceDefinition{bareCRD(hostKind), bareCRD(forbiddenKind), bareCRD(planeKind)},
		ErrorIfPathMissing: true,
		MaxTime:            patience,
	})
	return s, err
}

func controllerGen(args ...string) error {
	if out, err := exec.Command("go", append([]string{"tool", "controller-gen"}, args...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("controller-gen: %w\n%s", err, out)
	}
	return nil
}

func bareCRD(kind schema.GroupVersionKind) *apiextensionsv1.CustomResourceDefinition {
	plural := strings.ToLower(kind.Kind) + "s"
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{
			Name:        plural + "." + kind.Group,
			Annotations: map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: "unapproved, for tests"},
		},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: plural},
			Scope: apiextensionsv1.NamespaceScoped,
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: kind.Version, Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}},
			}},
		},
	}
}

// startAPIServer returns what must be stopped even if it fails.
func startAPIServer(manifest string) (*apiServer, error) {
	serverPath, err := installed("kubernetes-server-*/bin/kube-apiserver")
	if err != nil {
		return nil, err
	}
	etcdPath, err := installed("etcd-*/bin/etcd")
	if err != nil {
		return nil, err
	}
	addresses, err := freeAddresses(3)
	if err != nil {
		return nil, err
	}
	etcd := &envtest.Etcd{Path: etcdPath, URL: &url.URL{Scheme: "http", Host: addresses[0]}}
	peer := "http://" + addresses[1]
	etcd.Configure().Set("listen-peer-urls", peer).Set("initial-advertise-peer-urls", peer).Set("initial-cluster", "default="+peer)
	server := &envtest.APIServer{Path: serverPath}
	server.Address, server.Port, _ = strings.Cut(addresses[2], ":")
	// The default endpoint reconciler refuses a loopback address.
	server.Configure().Set("advertise-address", loopback).Set("endpoint-reconciler-type", "none")

	s := &apiServer{env: &envtest.Environment{
		ControlPlane:             envtest.ControlPlane{APIServer: server, Etcd: etcd},
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: patience,
		ControlPlaneStopTimeout:  patience,
	}}
	config, err := s.env.Start()
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, clusterv1.AddToScheme, bootstrapv1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return s, err
	}
	if s.Client, err = client.New(config, client.Options{Scheme: scheme}); err != nil {
		return s, err
	}
	return s, s.apply(manifest)
}

func (s *apiServer) stop() error {
	if s == nil {
		return nil
	}
	return s.env.Stop()
}

func installed(pattern string) (string, error) {
	pattern = filepath.Join(cmp.Or(os.Getenv("NODEMARK_E2E_CACHE"), fmt.Sprintf("/var/tmp/nodemark-e2e-%d", os.Getuid())), pattern)
	paths, _ := filepath.Glob(pattern) // A bad pattern matches nothing.
	if len(paths) == 0 {
		return "", fmt.Errorf("nothing matches %s; run internal/e2e/install in the repository's root, or set NODEMARK_E2E_CACHE to where it installed", pattern)
	}
	return paths[len(paths)-1], nil
}

func freeAddresses(n int) ([]string, error) {
	var addresses []string
	for range n {
		l, err := net.Listen("tcp", loopback+":0")
		if err != nil {
			return nil, err
		}
		// Held until the end, so that they differ.
		defer func() { _ = l.Close() }()
		addresses = append(addresses, l.Addr().String())
	}
	return addresses, nil
}

func (s *apiServer) apply(manifest string) error {
	text, err := os.ReadFile(manifest)
	if err != nil {
		return err
	}
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(string(text)))
	for {
		obj := &unstructured.Unstructured{}
		if err := decoder.Decode(obj); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := s.Create(context.Background(), obj, client.FieldValidation("Strict")); err != nil {
			return err
		}
	}
}

// kubeconfig returns a kubeconfig with a token of an account in the manifest.
func (s *apiServer) kubeconfig(account, server string, authority []byte) ([]byte, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(2 * time.Hour / time.Second))}}
	sa := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "nodemark-system", Name: account}}
	if err := s.SubResource("token").Create(context.Background(), sa, request); err != nil {
		return nil, err
	}
	return clientcmd.Write(clientcmdapi.Config{
		CurrentContext: "test",
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: server, CertificateAuthorityData: authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": {Token: request.Status.Token}},
	})
}
