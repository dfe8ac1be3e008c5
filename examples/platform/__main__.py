"""Twenty teams, each with a Ray cluster under Kueue. The ClusterQueue "shared" holds their common quota."""

import pulumi
from teams import Size, TeamCluster

COUNTS: dict[Size, int] = {"small": 14, "medium": 4, "gpu": 2}
SIZES = [size for size, count in COUNTS.items() for _ in range(count)]

teams = {f"team{number}": size for number, size in enumerate(SIZES, 1)}
clusters = {team: TeamCluster(team, size, cost_center="research").cluster for team, size in teams.items()}

pulumi.export("queued", {team: cluster.queued for team, cluster in clusters.items()})
