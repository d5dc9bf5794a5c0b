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
    - id: dockline
      name: Dockline
      shell: bash
      env:
        DOCKLINE_INPUT_SUITE: ${{ inputs.suite }}
        DOCKLINE_INPUT_ARGS: ${{ inputs.args }}
        DOCKLINE_INPUT_OUT: ${{ inputs.out }}
        DOCKLINE_INPUT_RUNTIME: ${{ inputs.runtime }}
        DOCKLINE_INPUT_IMAGE: ${{ inputs.image }}
        DOCKLINE_INPUT_ENV: ${{ inputs.env }}
        DOCKLINE_INPUT_NETWORK: ${{ inputs.network }}
      run: exec bash "$GITHUB_ACTION_PATH/action/main.sh"
