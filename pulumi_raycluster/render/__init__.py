"""From a spec to Kubernetes objects, as plain dicts. Everything here is a pure function."""
