"""KubeRay manifests, turned into this package's own arguments. No Pulumi and no cluster."""
