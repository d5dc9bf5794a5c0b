# A corpus in four parts. Make "Dockline" the required check: it fails if a shard fails, and if one is missing.
name: Gate

on:
  pull_request:
  merge_group:

permissions: {}

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  shard:
    name: Shard ${{ matrix.shard }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: dockline/action@v1 # zizmor: ignore[unpinned-uses] pin it to a commit in your copy
        with:
          args: --shard ${{ matrix.shard }}/${{ strategy.job-total }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: shard-${{ matrix.shard }}
          path: dockline-out
          overwrite: true

  merge:
    name: Dockline
    needs: shard
    # A required check that is skipped counts as passed, so this job runs whatever became of the shards.
    if: ${{ always() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      actions: read # to download the shards' reports
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - env:
          GH_TOKEN: ${{ github.token }}
        run: rm -rf parts && gh run download "$GITHUB_RUN_ID" --pattern 'shard-*' --dir parts
      - uses: dockline/action@v1 # zizmor: ignore[unpinned-uses] pin it to a commit in your copy
        with:
          args: merge parts
