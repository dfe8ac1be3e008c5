"""From each part of a KubeRay manifest to the arguments that do the same. `component` is the way in."""
