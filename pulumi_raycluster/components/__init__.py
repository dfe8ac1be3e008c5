"""The Pulumi side: the components and their dynamic resources. Wiring only."""
