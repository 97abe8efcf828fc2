// Crd adds the rules of admission.yaml to the CustomResourceDefinition that controller-gen has
// written to a file. No marker reaches the values of a map.
package main

import (
	_ "embed"
	"errors"
	"log"
	"os"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

//go:embed admission.yaml
var admission []byte

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: crd FILE")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	// The whole type would be written with an empty status.
	var crd struct {
		metav1.TypeMeta
		Metadata metav1.ObjectMeta                            `json:"metadata"`
		Spec     apiextensionsv1.CustomResourceDefinitionSpec `json:"spec"`
	}
	if err := yaml.UnmarshalStrict(data, &crd); err != nil {
		return err
	}
	for _, version := range crd.Spec.Versions {
		properties := version.Schema.OpenAPIV3Schema.Properties
		properties["spec"], err = withAdmission(properties["spec"])
		if err != nil {
			return err
		}
	}
	data, err = yaml.Marshal(crd)
	if err != nil {
		return err
	}
	return os.WriteFile(path, append([]byte("---\n"), data...), 0o600)
}

func withAdmission(spec apiextensionsv1.JSONSchemaProps) (merged apiextensionsv1.JSONSchemaProps, err error) {
	before, specErr := json.Marshal(spec)
	patch, patchErr := yaml.YAMLToJSON(admission)
	if err := errors.Join(specErr, patchErr); err != nil {
		return merged, err
	}
	after, err := jsonpatch.MergePatch(before, patch)
	if err != nil {
		return merged, err
	}
	err = json.Unmarshal(after, &merged)
	return merged, err
}
