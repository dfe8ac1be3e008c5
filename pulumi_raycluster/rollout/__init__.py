"""What an operator would do: plan, wait, diagnose and retire. No Pulumi; the clock and the transport are passed in."""
