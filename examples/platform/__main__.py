"""Twenty teams, each with a Ray cluster under Kueue. The ClusterQueue "shared" holds their common quota."""

import pulumi
from teams import Size, TeamCluster

SIZES: list[Size] = ["small"] * 14 + ["medium"] * 4 + ["gpu"] * 2

teams = {f"team{number}": size for number, size in enumerate(SIZES, 1)}
clusters = {team: TeamCluster(team, size, cost_center="research").cluster for team, size in teams.items()}

pulumi.export("queued", {team: cluster.queued for team, cluster in clusters.items()})
