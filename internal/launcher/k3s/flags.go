package k3s

import "strings"

// A flagKind says how the parser treats a flag.
type flagKind int

const (
	// unknownFlag may be one of an older or a later release.
	unknownFlag flagKind = iota
	switchFlag
	valuedFlag
)

// agentFlags are the flags that both commands have, and serverFlags those of k3s server alone.
// RKE2 has most of them, and its own usual ones are among the first.
var (
	agentFlags = flagTable(
		`alsologtostderr debug disable-apiserver-lb disable-default-registry-endpoint docker enable-pprof nonroot-devices prefer-bundled-bin
		protect-kernel-defaults rootless selinux with-node-id`,
		`airgap-extra-registry bind-address c config container-runtime-endpoint d data-dir default-runtime flannel-cni-conf flannel-conf flannel-iface
		i image-credential-provider-bin-dir image-credential-provider-config image-service-endpoint kube-proxy-arg kubelet-arg l lb-server-port log
		node-external-dns node-external-ip node-internal-dns node-ip node-label node-name node-taint pause-image private-registry resolv-conf s
		server snapshotter t token token-file v vmodule vpn-auth vpn-auth-file cloud-provider-config cloud-provider-name cni profile`)
	serverFlags = flagTable(
		`cluster-init cluster-reset disable-agent disable-apiserver disable-cloud-controller disable-controller-manager disable-etcd
		disable-helm-controller disable-kube-proxy disable-network-policy disable-scheduler embedded-registry etcd-disable-snapshots
		etcd-expose-metrics etcd-s3 etcd-s3-insecure etcd-s3-skip-ssl-verify etcd-snapshot-compress flannel-external-ip flannel-ipv6-masq
		secrets-encryption supervisor-metrics tls-san-security`,
		`advertise-address advertise-port agent-token agent-token-file cluster-cidr cluster-dns cluster-domain cluster-reset-restore-path
		datastore-cafile datastore-certfile datastore-endpoint datastore-keyfile default-local-storage-path disable egress-selector-mode etcd-arg
		etcd-s3-access-key etcd-s3-bucket etcd-s3-endpoint etcd-s3-folder etcd-s3-region etcd-s3-secret-key etcd-snapshot-dir etcd-snapshot-name
		etcd-snapshot-retention etcd-snapshot-schedule-cron flannel-backend https-listen-port kube-apiserver-arg kube-cloud-controller-manager-arg
		kube-controller-manager-arg kube-scheduler-arg o service-cidr service-node-port-range system-default-registry tls-san write-kubeconfig
		write-kubeconfig-group write-kubeconfig-mode`)
)

func flagTable(switches, valued string) map[string]flagKind {
	table := map[string]flagKind{}
	for name := range strings.FieldsSeq(switches) {
		table[name] = switchFlag
	}
	for name := range strings.FieldsSeq(valued) {
		table[name] = valuedFlag
	}
	return table
}

func kindOf(name string) flagKind { return max(agentFlags[name], serverFlags[name]) }
