version: 2
updates:
  - package-ecosystem: github-actions
    directory: /
    schedule: {interval: monthly}
  - package-ecosystem: pip
    directory: /
    schedule: {interval: weekly}
    # The lower bounds are tested, and rise only by choice.
    versioning-strategy: increase-if-necessary
