apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://@RUN@/containerd.sock
cgroupDriver: cgroupfs
clusterDNS: [@NODE@]
clusterDomain: cluster.local
resolvConf: ""
failSwapOn: false
podLogsDir: @RUN@/logs
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
evictionHard: {memory.available: 100Mi}
imageGCHighThresholdPercent: 100
featureGates: {KubeletInUserNamespace: true}
