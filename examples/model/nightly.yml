# Each night, a model rates a sample of the agent's replies and compares them with the last night's. The job summary
# gets the trend of the last 30 nights. Save this as .github/workflows/nightly.yml.
name: Nightly judge

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: nightly-judge
  cancel-in-progress: true

jobs:
  judge:
    name: Judge
    runs-on: ubuntu-latest
    environment: nightly # holds the key
    timeout-minutes: 30
    permissions:
      actions: read # to download earlier nights' reports
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false

      - name: Download earlier nights
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          mkdir -p nights
          gh run list --workflow nightly.yml --branch "$GITHUB_REF_NAME" --status completed --limit 29 \
            --json number,databaseId --jq 'reverse | .[] | "\(.number) \(.databaseId)"' |
            while read -r number id; do
              # A run has no artifact if it expired, or if the run stopped early.
              if gh run download "$id" --name dockline-night --dir "nights/$number"; then
                ln -sfn "nights/$number" last-night
              fi
            done

      - id: dockline
        uses: dockline/action@v1 # zizmor: ignore[unpinned-uses] pin it to a commit in your copy
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        with:
          args: --judge --against last-night
          out: nights/${{ github.run_number }}
          env: OPENAI_API_KEY
          network: bridge

      - if: ${{ !cancelled() && steps.dockline.outputs.report != '' }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: dockline-night
          path: nights/${{ github.run_number }}

      - name: Show the trend
        if: ${{ !cancelled() && steps.dockline.outputs.report != '' }}
        shell: bash
        run: |
          printf '### The judge over time\n\n' >>"$GITHUB_STEP_SUMMARY"
          pipx run --spec git+https://github.com/dockline/action@v1 dockline trend nights |
            sed 's/^/    /' >>"$GITHUB_STEP_SUMMARY"
