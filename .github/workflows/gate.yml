name: Gate

on:
  pull_request:
  merge_group:

permissions: {}

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  dockline:
    name: Dockline
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: dockline
        uses: ./ # zizmor: ignore[self-repository] not every runner knows `$/` yet
      - name: Prove that the cases notice a broken guard
        uses: ./ # zizmor: ignore[self-repository] not every runner knows `$/` yet
        with:
          args: mutate
          out: dockline-out/mutate
      - if: ${{ !cancelled() && steps.dockline.outputs.report != '' }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: dockline-reports
          path: dockline-out
