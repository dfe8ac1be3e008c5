name: raycluster-hello
description: The first example of pulumi-raycluster. Activate the checkout's .venv before running it.
runtime: python
main: examples/hello/
