"""The Pulumi side: the two components and their dynamic resources. Wiring only."""
