# Copy this to .github/workflows/ beside preview.yml, for a service whose canary has `promote` False.
# It deploys each merge, and evaluates the version that is held, if there is one.
name: Deploy

on:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: deploy
  cancel-in-progress: false

env:
  SERVICE: api
  NAMESPACE: ml

jobs:
  deploy:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: pulumi/actions@v6
      - run: pip install -r requirements.txt

      # Add the step that logs in to your Kubernetes cluster here.

      - name: Deploy
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
        run: pulumi up --stack production --yes

      - name: Evaluate the held version
        run: |
          pulumi-raycluster status "$SERVICE" -n "$NAMESPACE" --json >status.json
          [ "$(jq .hold status.json)" != null ] || exit 0
          kubectl port-forward -n "$NAMESPACE" "service/$SERVICE-preview-svc" 8000 &
          curl --fail --retry 10 --retry-connrefused http://localhost:8000/-/healthz
          # This script is your own.
          python evaluate.py http://localhost:8000
          pulumi-raycluster status "$SERVICE" -n "$NAMESPACE"
