from hypothesis import HealthCheck, settings

# The same few examples on every run, with no time limit for a busy machine to trip.
settings.register_profile(
    "quick", max_examples=50, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("quick")
