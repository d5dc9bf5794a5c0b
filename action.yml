name: Dockline
description: Fail the check when an AI agent's tool calls break an invariant.
branding:
  icon: anchor
  color: blue

inputs:
  suite:
    description: The suite file, from the root of the workspace.
    default: dockline.yaml
  args:
    description: More arguments for `dockline run`, or another command with its arguments. Split like shell words, never evaluated.
    default: ""
  repeat:
    description: How often each case may run, as `--repeat`.
    default: ""
  min-pass:
    description: How many runs of a case must pass, as `--min-pass`. A broken invariant in any run still fails.
    default: ""
  out:
    description: The folder for the reports.
    default: dockline-out
  runtime:
    description: '`docker` runs in a container; `host` runs in the environment of the job.'
    default: docker
  image:
    description: The image to run. By default, it is built from the action's own files.
    default: ""
  env:
    description: The names of the environment variables to pass into the container.
    default: ""
  network:
    description: The container's network, such as `none`, `bridge` or `host`.
    default: none
  base:
    description: The commit that the policy and the cases are compared with. `auto`, `none`, or a branch, tag or commit.
    default: auto
  base-token:
    description: Fetches the base if the checkout lacks it, and is used for nothing else.
    default: ${{ github.token }}
  token:
    description: With a token, every annotation is posted in a check run, and a pull request gets one updated comment.
    default: ""
  name:
    description: Tells this gate's comment and check run from others. By default, the workflow, job, command and suite.
    default: ""

outputs:
  verdict:
    description: '`pass`, `fail`, `review` or `error`.'
    value: ${{ steps.dockline.outputs.verdict }}
  passed:
    description: How many traces passed.
    value: ${{ steps.dockline.outputs.passed }}
  failed:
    description: How many traces broke a rule.
    value: ${{ steps.dockline.outputs.failed }}
  total:
    description: How many traces were judged.
    value: ${{ steps.dockline.outputs.total }}
  report:
    description: The path of report.json. Empty if nothing was judged.
    value: ${{ steps.dockline.outputs.report }}

runs:
  using: composite
  steps:
    - id: base
      name: Export the base
      shell: bash
      env:
        DOCKLINE_INPUT_SUITE: ${{ inputs.suite }}
        DOCKLINE_INPUT_ARGS: ${{ inputs.args }}
        DOCKLINE_INPUT_BASE: ${{ inputs.base }}
        DOCKLINE_INPUT_BASE_TOKEN: ${{ inputs.base-token }}
        DOCKLINE_EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        DOCKLINE_EVENT_HEAD: ${{ github.event.pull_request.head.sha }}
      run: exec bash "$GITHUB_ACTION_PATH/action/base.sh"

    - id: dockline
      name: Dockline
      shell: bash
      env:
        DOCKLINE_INPUT_SUITE: ${{ inputs.suite }}
        DOCKLINE_INPUT_ARGS: ${{ inputs.args }}
        DOCKLINE_INPUT_OUT: ${{ inputs.out }}
        DOCKLINE_INPUT_REPEAT: ${{ inputs.repeat }}
        DOCKLINE_INPUT_MIN_PASS: ${{ inputs.min-pass }}
        DOCKLINE_INPUT_RUNTIME: ${{ inputs.runtime }}
        DOCKLINE_INPUT_IMAGE: ${{ inputs.image }}
        DOCKLINE_INPUT_ENV: ${{ inputs.env }}
        DOCKLINE_INPUT_NETWORK: ${{ inputs.network }}
        DOCKLINE_BASE_FOLDER: ${{ steps.base.outputs.folder }}
        DOCKLINE_BASE_CAUSE: ${{ steps.base.outputs.cause }}
      # Unlike GitHub's runner, act exports every input to every step.
      run: exec env -u INPUT_TOKEN -u INPUT_BASE-TOKEN -u INPUT_BASE_TOKEN bash "$GITHUB_ACTION_PATH/action/main.sh"

    - id: publish
      name: Publish the report
      if: ${{ always() && inputs.token != '' }}
      shell: bash
      env:
        DOCKLINE_INPUT_SUITE: ${{ inputs.suite }}
        DOCKLINE_INPUT_ARGS: ${{ inputs.args }}
        DOCKLINE_INPUT_OUT: ${{ inputs.out }}
        DOCKLINE_INPUT_NAME: ${{ inputs.name }}
        DOCKLINE_INPUT_TOKEN: ${{ inputs.token }}
        DOCKLINE_JOB_INDEX: ${{ strategy.job-index }}
        DOCKLINE_GATE_VERDICT: ${{ steps.dockline.outputs.verdict }}
        DOCKLINE_GATE_REPORT: ${{ steps.dockline.outputs.report }}
        DOCKLINE_BUILT_IMAGE: ${{ steps.dockline.outputs.built-image }}
      run: exec bash "$GITHUB_ACTION_PATH/action/publish.sh"
