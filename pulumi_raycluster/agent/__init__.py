"""What runs inside a service's pods, on the user's image. It uses the standard library of Python 3.9 only."""
