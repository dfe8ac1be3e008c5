"""A job's programs: the runner, which has a pod of its own, the guard and the sweeper, and the preStop hook."""
