"""What every worker process of a service loads as it starts: `raycluster_agent.preload`."""
