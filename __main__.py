"""What `pulumi package add` runs. Without this file Pulumi would infer a schema of its own."""

from pulumi_raycluster.plugin.server import main

if __name__ == "__main__":
    main()
