name: podflight
description: Fails a pull request whose Kubernetes pods could never start, and says why.
branding:
  icon: check-circle
  color: blue
inputs:
  paths:
    description: Files and folders to check, one on each line.
    default: .
  base:
    description: Report only what is new since this git revision, which the checkout must contain.
  cluster:
    description: Snapshots, or files of `kubectl get -o yaml` output, one on each line.
  namespace:
    description: The namespace of objects that name none.
  policy:
    description: default, observe, strict or a policy file.
  fail-on:
    description: deny, warn, certain, possible or never.
  sarif-file:
    description: Also write the report to this file as SARIF.
  chart-cache:
    description: A folder for remote charts, which is kept between runs. Only a run with --allow-remote in `args` fills it.
  args:
    description: More arguments for `podflight check`, one on each line.
runs:
  using: composite
  steps:
    - name: Build podflight
      shell: bash
      working-directory: ${{ github.action_path }}
      run: test -f dist/podflight.js || npm ci --include=dev --no-audit --no-fund
    - name: Keep the charts
      if: inputs.chart-cache != ''
      uses: actions/cache@v4
      with:
        path: ${{ inputs.chart-cache }}
        # An entry of GitHub's cache cannot change, so each commit saves its own and starts from the latest.
        key: podflight-charts-${{ github.sha }}
        restore-keys: podflight-charts-
    - name: Check
      shell: bash
      # Inputs reach the script as variables, so that their text is never run.
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_CLUSTER: ${{ inputs.cluster }}
        INPUT_NAMESPACE: ${{ inputs.namespace }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_CHART_CACHE: ${{ inputs.chart-cache }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        arguments=(--output=github "--report-file=markdown=$GITHUB_STEP_SUMMARY")
        add_lines() {
          while read -r line; do
            if [ -n "$line" ]; then arguments+=("$1$line"); fi
          done <<<"$2"
        }
        add_lines --base= "$INPUT_BASE"
        add_lines --cluster= "$INPUT_CLUSTER"
        add_lines --namespace= "$INPUT_NAMESPACE"
        add_lines --policy= "$INPUT_POLICY"
        add_lines --fail-on= "$INPUT_FAIL_ON"
        add_lines --report-file=sarif= "$INPUT_SARIF_FILE"
        add_lines --chart-cache= "$INPUT_CHART_CACHE"
        add_lines '' "$INPUT_ARGS"
        arguments+=(--)
        add_lines '' "$INPUT_PATHS"
        node "$GITHUB_ACTION_PATH/dist/podflight.js" check "${arguments[@]}"
