"""From each part of a RayCluster or RayService to the arguments that do the same. `component` is the way in."""
