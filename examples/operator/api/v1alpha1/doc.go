// Package v1alpha1 has the NodeProfile kind, which the operator acts on. It also
// shows how an API of your own embeds nodemeta.Spec.
//
// +kubebuilder:object:generate=true
// +groupName=nodemark.example.com
package v1alpha1

//go:generate go tool controller-gen object crd paths=. output:crd:dir=../../config/crd
//go:generate go run ../../internal/crd ../../config/crd/nodemark.example.com_nodeprofiles.yaml
