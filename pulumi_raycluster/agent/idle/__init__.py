"""The sidecar that suspends an idle RayCluster."""
