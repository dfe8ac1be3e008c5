name: raycluster-hello
description: The first example of pulumi-raycluster
runtime:
  name: python
  options:
    virtualenv: .venv
main: examples/hello/
