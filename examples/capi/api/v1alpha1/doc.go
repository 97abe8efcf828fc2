// Package v1alpha1 shows how a provider's own API embeds nodemeta.Spec. The
// controller does not read it.
//
// +kubebuilder:object:generate=true
// +groupName=nodemark.example.com
package v1alpha1

//go:generate go tool controller-gen object crd paths=. output:crd:dir=../../config/crd
