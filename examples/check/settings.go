package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/version"
)

// settings are what the flags, or one part of a config, say of some files. A zero field says nothing.
type settings struct {
	kubernetes  version.Minor
	vars        map[string]string
	allowLabels []string
	role        boot.Role
	ignore      []boot.Code
	exclude     *bool
}

// over returns the options with the settings laid over them.
func (s *settings) over(o boot.Options) boot.Options {
	vars := map[string]string{}
	maps.Copy(vars, o.Vars)
	maps.Copy(vars, s.vars)
	return boot.Options{
		Kubernetes: cmp.Or(s.kubernetes, o.Kubernetes), Role: cmp.Or(s.role, o.Role),
		Vars: vars, AllowLabels: slices.Concat(o.AllowLabels, s.allowLabels),
	}
}

func parseRole(s string) (boot.Role, error) {
	if role := boot.Role(s); role == boot.ControlPlane || role == boot.Worker {
		return role, nil
	}
	return "", fmt.Errorf("%.80q is no role; write %s or %s", s, boot.ControlPlane, boot.Worker)
}
