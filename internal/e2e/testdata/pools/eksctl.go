package main

import (
	"encoding/base64"
	"regexp"

	api "github.com/weaveworks/eksctl/pkg/apis/eksctl.io/v1alpha5"
	"github.com/weaveworks/eksctl/pkg/eks"
	"github.com/weaveworks/eksctl/pkg/nodebootstrap"
)

// boundary matches the random boundary of a MIME message.
var boundary = regexp.MustCompile(`[0-9a-f]{60}`)

// ask reads a ClusterConfig with one node group.
func ask(file []byte) (answer recorded, err error) {
	if err := api.Register(); err != nil {
		return answer, err
	}
	config, err := eks.ParseConfig(file)
	if err != nil {
		return answer, err
	}
	config.Status = &api.ClusterStatus{
		Endpoint: "https://192.0.2.1", CertificateAuthorityData: []byte("ca"),
		KubernetesNetworkConfig: &api.KubernetesNetworkConfig{ServiceIPv4CIDR: "10.100.0.0/16"},
	}
	group, bootstrapper, err := validate(config)
	if err != nil {
		return answer, err
	}
	answer.Labels = group.BaseNodeGroup().Labels
	for _, t := range group.NGTaints() {
		answer.Taints = append(answer.Taints, t.Key+"="+t.Value+":"+string(t.Effect))
	}
	encoded, err := bootstrapper.UserData()
	if family := group.BaseNodeGroup().AMIFamily; len(config.NodeGroups) > 0 && family != api.NodeImageFamilyAmazonLinux2 {
		userData, _ := base64.StdEncoding.DecodeString(encoded)
		answer.UserData = boundary.ReplaceAllString(string(userData), "B")
	}
	return answer, err
}

func validate(config *api.ClusterConfig) (api.NodePool, nodebootstrap.Bootstrapper, error) {
	if len(config.NodeGroups) > 0 {
		group := config.NodeGroups[0]
		if err := api.ValidateNodeGroup(0, group, config); err != nil {
			return nil, nil, err
		}
		if err := api.SetNodeGroupDefaults(group, config.Metadata, false); err != nil {
			return nil, nil, err
		}
		bootstrapper, err := nodebootstrap.NewBootstrapper(config, group)
		return group, bootstrapper, err
	}
	group := config.ManagedNodeGroups[0]
	if err := api.SetManagedNodeGroupDefaults(group, config.Metadata, false); err != nil {
		return nil, nil, err
	}
	if err := api.ValidateManagedNodeGroup(0, group); err != nil {
		return nil, nil, err
	}
	bootstrapper, err := nodebootstrap.NewManagedBootstrapper(config, group)
	return group, bootstrapper, err
}
