"""What users write: the models, their defaults and their validation. No Pulumi and no I/O."""
