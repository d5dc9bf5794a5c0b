# A maintainer records the cassettes of a commit that they have read, also a fork's. They arrive on the branch
# cassettes/<commit>, ready to merge into the pull request. Keep the key in an environment named "record".
name: Record cassettes

on:
  workflow_dispatch:
    inputs:
      commit:
        description: The full hash of the commit. Its code runs with the model's key.
        required: true

permissions: {}

concurrency: record-${{ inputs.commit }}

env:
  COMMIT: ${{ inputs.commit }}

jobs:
  record:
    name: Record
    runs-on: ubuntu-latest
    environment: record
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - name: Refuse a branch, which could move after it was read
        run: '[[ "$COMMIT" =~ ^[0-9a-f]{40}$ ]]'
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ inputs.commit }}
          persist-credentials: false
      - uses: dockline/action@v1 # zizmor: ignore[unpinned-uses] pin it to a commit in your copy
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        with:
          args: --record # add --judge to record the judge again too
          env: OPENAI_API_KEY
          network: bridge
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: cassettes
          path: cassettes/**/*.json # with the folders of the judge and of variants
          if-no-files-found: error

  # The token that can write stays in a job that runs none of the commit's code.
  push:
    name: Push
    needs: record
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      actions: read # to download the cassettes
      contents: write # to push the branch
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ inputs.commit }}
          persist-credentials: false
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh run download "$GITHUB_RUN_ID" --name cassettes --dir "$RUNNER_TEMP/cassettes"
          git rm -rq --ignore-unmatch cassettes
          (cd "$RUNNER_TEMP" && find cassettes -type f -name '*.json' -exec cp --parents -t "$OLDPWD" {} +)
          git add cassettes
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --allow-empty -m 'Record the cassettes again'
          gh auth setup-git
          git push --force origin "HEAD:refs/heads/cassettes/$COMMIT"
