module github.com/nodemark/nodemark

go 1.24.0

require (
	github.com/Masterminds/semver/v3 v3.4.0 // indirect
	github.com/google/go-cmp v0.7.0 // indirect
	go.yaml.in/yaml/v3 v3.0.4 // indirect
	k8s.io/api v0.34.0 // indirect
	k8s.io/apimachinery v0.34.0 // indirect
	k8s.io/component-base v0.34.0 // indirect
	k8s.io/kubelet v0.34.0 // indirect
)
