# Fails a pull request whose outputs are worse than its base's, or that moves the ruler.
# Copy it to .github/workflows/, and set the repository variable GAUGEBLOCK_URL to the git URL
# of gaugeblock with a commit, as in https://HOST/OWNER/gaugeblock.git@COMMIT.
name: Evals

on: pull_request

permissions:
  contents: read

env:
  CRITERION: evals/criterion.toml # from `gaugeblock export`
  OUTPUTS: evals/outputs.csv # `input` and `output`, committed with each change

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # the merge commit, whose first parent is the base
          persist-credentials: false

      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      - name: Install gaugeblock
        env:
          GAUGEBLOCK_URL: ${{ vars.GAUGEBLOCK_URL }}
        run: pip install "git+${GAUGEBLOCK_URL:?Set this repository variable}"

      # If the criterion asks a model, add --model and --max-cost to both commands,
      # and give both steps the key as a secret.
      - name: Score the outputs
        run: gaugeblock score "$OUTPUTS" --criterion "$CRITERION" -o "$RUNNER_TEMP/scores.jsonl"

      - uses: actions/upload-artifact@v4
        with:
          name: scores
          path: ${{ runner.temp }}/scores.jsonl

      # The system is held to the base's criterion, so a laxer one cannot hide a loss.
      - name: Compare with the base
        run: |
          git show "HEAD^:$OUTPUTS" > "$RUNNER_TEMP/base.csv"
          git show "HEAD^:$CRITERION" > "$RUNNER_TEMP/base.toml"
          gaugeblock compare "$RUNNER_TEMP/base.csv" "$OUTPUTS" \
            --criteria "$RUNNER_TEMP/base.toml" "$CRITERION" \
            --fail-on 'system<0' --fail-on ruler
