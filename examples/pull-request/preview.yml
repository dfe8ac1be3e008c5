# Copy this to .github/workflows/ in the repository of your Pulumi project.
# It posts what a pull request does to Ray, and fails on downtime until someone adds the label `downtime-approved`.
name: Preview

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: preview-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  preview:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: pulumi/actions@v6
      - run: pip install -r requirements.txt

      - name: Preview
        id: preview
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
        run: |
          # A failed preview is reported by the summary.
          pulumi preview --stack production --json >preview.json || true
          code=0
          pulumi-raycluster summary preview.json >summary.md 2>&1 || code=$?
          echo "code=$code" >>"$GITHUB_OUTPUT"

      - name: Post the summary
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file summary.md --edit-last --create-if-none

      - name: Require approval for downtime
        env:
          CODE: ${{ steps.preview.outputs.code }}
          APPROVED: ${{ contains(github.event.pull_request.labels.*.name, 'downtime-approved') }}
        run: |
          [ "$CODE" = 0 ] || { [ "$CODE" = 3 ] && [ "$APPROVED" = true ]; }
