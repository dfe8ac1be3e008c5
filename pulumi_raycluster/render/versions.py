"""What differs between render versions. A cluster keeps its version until its pods are replaced anyway."""

#: Raise this when a change to the renderer would alter running pods, and keep rendering the old versions as they were.
RENDER_VERSION = 3
RENDER_VERSIONS = range(1, RENDER_VERSION + 1)


class Feature:
    """The first render version that has each feature. Ask with `instance.has(Feature.NAME)`."""

    #: A cluster's own Secret and ConfigMap have names that users would not choose.
    PREFIXED_NAMES = 2
    #: The agent's modules are one zip file.
    ZIPPED_AGENT = 2
    #: Serve's HAProxy runs through the package's wrapper, and gRPC and the throughput mode are drained too.
    DRAINS_FAST_MODES = 2
    #: The agent holds minimums through Serve's controller, and can take part in a stepwise rollout.
    STEERS_CONTROLLER = 2
    #: A service's workers are replaced soon after their node has gone silent.
    LEAVES_LOST_NODES = 2
    #: The generated probes and the wait for the head make way for a group's own probes.
    RESPECTS_OWN_PROBES = 2
    #: The head's ports and the wait for the head work behind a mesh's sidecar.
    PASSES_MESHES = 2
    #: The head's Services have the label that ServiceMonitors written for KubeRay select.
    LABELLED_HEAD_SERVICE = 2
    #: The dashboard listens on IPv6 too.
    DUAL_STACK_DASHBOARD = 2
    #: Ray is offered the GPUs of any `gpu_resource`, and not only of names that it knows.
    COUNTS_ANY_GPU = 2
    #: Pods with TPUs get what GKE's webhook would give them.
    PREPARES_TPUS = 2

    #: A service's worker stays until its replicas have moved, and `ray.serve.llm` gets the hub's token in a file.
    MOVES_REPLICAS = 3
    HIDES_HUB_TOKEN = 3
    #: The user's files are in Secrets, and not in ConfigMaps.
    FILES_IN_SECRETS = 3
    #: The ConfigMap with the package's own code is named after the version, so that new pods get new code.
    VERSIONED_AGENT = 3
    #: The agent and the runner are given the user's own Secrets that Ray's pods read, to blank them out.
    BLANKS_OWN_SECRETS = 3
    #: A stepwise rollout moves whole replicas and gangs: the head's workload says what they reserve, and multi-host
    #: groups are created without pods.
    STEPS_BY_REPLICA = 3
    #: A stepwise rollout works where Serve uses HAProxy.
    STEPS_UNDER_HAPROXY = 3
    #: The sizes in the `args` of `ray.serve.llm` reach Serve as overrides, and a config's path finds a shipped file.
    RESIZES_LANGUAGE_MODELS = 3
    #: Node autoscalers are told to leave the head alone.
    PROTECTS_HEAD = 3
    #: A head with no store is replaced when its node is lost. One with a store outlasts a load balancer's lag.
    REPLACES_LOST_HEAD = 3
    #: The package's own containers pass a LimitRange that has a minimum and a ratio.
    FITS_LIMIT_RANGES = 3
    #: The gRPC port says that it speaks HTTP/2, and an ALB's Ingress says where the health check is.
    INFORMS_BALANCERS = 3
    #: A job's runs outlast evictions, keep their logs, and can be started with arguments.
    DURABLE_RUNS = 3
    #: A service has a preview Service, and its agent keeps a held generation on a share and judges it.
    HOLDS = 3
    #: A plain cluster's head says which image was rendered, so that an edit's images can be pulled before it.
    RECORDS_IMAGE = 3
    #: Sidecars leave Events, and a service's agent exports metrics.
    REPORTS_TO_OPERATORS = 3
    #: The autoscaler adds and removes the replicas of a multi-host group.
    SCALES_HOSTS = 3
