name: prefixlint
description: Lint the layout of LLM prompts and audit their cache breakpoints
branding:
  icon: layers
  color: purple

inputs:
  paths:
    description: Files and folders to report on, one a line
    default: .
  model:
    description: Judge every prompt by this model
  config:
    description: A config to use in place of the nearest prefixlint.yaml
  baseline:
    description: A file of accepted findings
  fail-on:
    description: The lowest severity that fails the step (error, warning or note)
    default: warning
  sarif-file:
    description: Also write a SARIF log to this path
  base:
    description: The commit that the job summary compares with; needs fetch-depth 0 on the checkout
    default: ${{ github.event.pull_request.base.sha }}
  fail-on-diff:
    description: Also fail the step when that comparison fails, as on a falling hit rate
    default: "false"
  fail-on-increase:
    description: The same, and also when a prompt's cost rises by more than this percentage

runs:
  using: composite
  steps:
    - name: Identify the source
      id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.toml Cargo.lock src rules -type f | sort | xargs cat | git hash-object --stdin)
        echo "hash=$hash" >>"$GITHUB_OUTPUT"

    - name: Restore the binary
      id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/prefixlint
        key: prefixlint-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    - name: Build
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        rustup toolchain install 1.95 --profile minimal --no-self-update
        cargo +1.95 install --locked --path . --root "$RUNNER_TEMP/prefixlint"

    # Saved before the check, as a job that fails saves nothing at its end.
    - name: Save the binary
      if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/prefixlint
        key: ${{ steps.cache.outputs.cache-primary-key }}

    # Inputs arrive as variables, so that none is ever read as shell code.
    - name: Check
      shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FAIL_ON_DIFF: ${{ inputs.fail-on-diff }}
        INPUT_FAIL_ON_INCREASE: ${{ inputs.fail-on-increase }}
      run: |
        prefixlint=$RUNNER_TEMP/prefixlint/bin/prefixlint
        options=()
        if [[ -n $INPUT_MODEL ]]; then options+=("--model=$INPUT_MODEL"); fi
        if [[ -n $INPUT_CONFIG ]]; then options+=("--config=$INPUT_CONFIG"); fi

        verdict=0
        if [[ -n $INPUT_BASE ]]; then
          "$prefixlint" diff --format markdown "${options[@]}" \
            ${INPUT_FAIL_ON_INCREASE:+"--fail-on-increase=$INPUT_FAIL_ON_INCREASE"} -- "$INPUT_BASE" \
            >>"$GITHUB_STEP_SUMMARY" 2>"$RUNNER_TEMP/prefixlint.err" || verdict=$?
          # Indented, an error is a block of code.
          { printf '\n---\n\n'; sed 's/^/    /' "$RUNNER_TEMP/prefixlint.err"; } >>"$GITHUB_STEP_SUMMARY"
          if [[ $INPUT_FAIL_ON_DIFF != true && -z $INPUT_FAIL_ON_INCREASE ]]; then verdict=0; fi
          if ((verdict)); then echo "::error::prefixlint diff failed; the job summary says why"; fi
        fi

        options+=("--fail-on=$INPUT_FAIL_ON")
        if [[ -n $INPUT_BASELINE ]]; then options+=("--baseline=$INPUT_BASELINE"); fi
        options+=(--)
        while IFS= read -r path; do
          if [[ -n $path ]]; then options+=("$path"); fi
        done <<<"$INPUT_PATHS"

        if [[ -n $INPUT_SARIF_FILE ]]; then
          "$prefixlint" check --format sarif "${options[@]}" >"$INPUT_SARIF_FILE" || (($? == 1))
        fi
        "$prefixlint" check --format github "${options[@]}"
        exit "$verdict"
