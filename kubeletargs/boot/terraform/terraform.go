// Package terraform lets [boot.PredictTree] read Terraform and OpenTofu: the files that end in .tf, .tofu
// and .tfvars, and the JSON of a plan.
//
// It evaluates each root as Terraform would before it asks any provider. Each string that then mentions
// labels or taints is read as a boot file, and the node pools of EKS, GKE and AKS are read as pools. It
// runs no provider, fetches nothing, and reads no state and no file outside the tree. A report shows no
// value but a label or a taint, and nothing of a sensitive variable.
//
// This is the only package of the library that links HashiCorp's HCL, which is under the Mozilla
// Public License 2.0.
package terraform

import (
	"github.com/nodemark/nodemark/internal/boot/tree"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

// Language returns Terraform, for [boot.Tree]. The Vars of [boot.Options] then set the variables of
// each root too, as the flag -var does.
func Language() boot.Language { return language{} }

type language struct{}

func (language) Start(t *tree.Tree) tree.Evaluation { return newSearch(t) }
