name: Mino review
description: Reviews pull requests, and proves findings in a kernel sandbox. Works with Claude, OpenAI and compatible services.
branding:
  icon: eye
  color: purple

# src/action/inputs.ts applies the defaults.
inputs:
  model:
    description: The model's name.
  api_key:
    description: The key of the model service. Pass a secret.
  base_url:
    description: "The URL of the model service: Anthropic's, or any that is compatible with OpenAI's. Default: OpenAI's."
  api:
    description: "responses, chat or anthropic. Default: responses for OpenAI, anthropic for Anthropic, chat for any other service."
  context_window:
    description: "The model's context, in tokens. Default: that of a known model, or else 128000."
  agent_models:
    description: Other models of the same service for some roles, as ROLE=NAME, by commas or lines.
  effort:
    description: "How much the model reasons: none, low, medium, high, xhigh or max. Default: the service decides."
  max_output_tokens:
    description: The most tokens in one response.
  headers:
    description: "Headers for the model service, one Name: value a line."
  body:
    description: A JSON object whose fields are added to each request.
  price:
    description: 'US dollars per million tokens, as JSON such as {"input": 2, "output": 10}. Default: that of a known model.'
  github_token:
    description: "Reads the pull request and posts the review. Default: the job's token."
    default: ${{ github.token }}
  checkout_path:
    description: "The folder of the checkout, if actions/checkout has a path. Default: the workspace."
  reviewers:
    description: "The reviewing roles, by commas or lines. Default: reviewer, and every role named *-reviewer."
  agent_dirs:
    description: "Folders that hold roles, by commas or lines. Default: .agents/agents."
  exclude:
    description: Globs of files to leave out, by commas or lines.
  focus:
    description: What the reviewers should look for.
  min_severity:
    description: "The least severe findings to report: critical, major or minor. Default: minor."
  explore:
    description: "Whether an explorer maps the change before it is reviewed: true, false or auto, which runs only an explorer of your own. Default: auto."
  verify:
    description: "Whether a verifier tries to refute each finding. Default: true."
  commands:
    description: "Whether roles may run code in the sandbox: true, false or auto (true except for a fork's pull request). Default: auto."
  install:
    description: "Whether the install of .agents/bench.yml runs. Default: true."
  setup:
    description: A command that runs in place of that file's install and build, such as npm ci. It runs in the sandbox, with no secret.
  setup_timeout:
    description: "The most seconds that each of those commands may take. Default: 600."
  allow_hosts:
    description: "Hosts that commands may reach, by commas or lines. Default: none."
  readable:
    description: Further folders that commands may read, by commas or lines.
  env:
    description: Variables for commands, one NAME or NAME=VALUE a line. Never the model's key or the token.
  require_proof:
    description: "Whether only proved findings get a comment and hold the gate. Default: false."
  max_comments:
    description: "The most inline comments in one review. The rest go into the summary. Default: 20."
  max_tokens:
    description: "The most tokens that one run may spend. Default: no limit."
  max_cost:
    description: "The most US dollars that one run may spend. Default: no limit."
  concurrency:
    description: "How many tasks run at once. Default: 6."
  fail_on:
    description: "Fails the job while a finding this severe is open: critical, major, minor or never. Default: never."
  trigger:
    description: "The word that starts a command in a comment. Default: /mino."
  dry_run:
    description: "Reviews, but posts nothing. Default: false."
  prompt:
    description: A task to run in the workspace, in place of a review.
  agent:
    description: The role that runs the prompt.

outputs:
  status:
    description: completed, partial or skipped.
    value: ${{ steps.mino.outputs.status }}
  findings_count:
    description: How many findings are open.
    value: ${{ steps.mino.outputs.findings_count }}
  findings_file:
    description: The path of the whole review, as JSON.
    value: ${{ steps.mino.outputs.findings_file }}
  sarif_file:
    description: The path of the findings, as SARIF.
    value: ${{ steps.mino.outputs.sarif_file }}
  text:
    description: The answer to the prompt, or to a question.
    value: ${{ steps.mino.outputs.text }}

runs:
  using: composite
  steps:
    - name: Prepare the sandbox and the bundle
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/prepare-action.sh"
    # Under this event GitHub keeps a cache for the one pull request, where no other branch or fork can read or write it.
    - name: Restore the kept installs
      id: restore
      if: >-
        runner.os == 'Linux' && github.event_name == 'pull_request' &&
        github.event.pull_request.head.repo.full_name == github.repository &&
        inputs.install != 'false' && inputs.commands != 'false' && !inputs.setup && !inputs.prompt
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/mino-installs
        key: mino-installs-${{ runner.arch }}-
        restore-keys: mino-installs-${{ runner.arch }}-
    # A restore that fails only warns, and may leave half an install.
    - name: Drop what was not restored whole
      id: drop
      if: steps.restore.outcome != 'skipped' && !steps.restore.outputs.cache-matched-key
      shell: bash
      run: |
        [ -d "$RUNNER_TEMP/mino-installs" ] || exit 0
        chmod -R u+rwX "$RUNNER_TEMP/mino-installs"
        rm -rf "$RUNNER_TEMP/mino-installs"
    - name: Run Mino
      id: mino
      shell: bash
      run: exec node "$GITHUB_ACTION_PATH/dist/action.js"
      env:
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_API_KEY: ${{ inputs.api_key }}
        INPUT_BASE_URL: ${{ inputs.base_url }}
        INPUT_API: ${{ inputs.api }}
        INPUT_CONTEXT_WINDOW: ${{ inputs.context_window }}
        INPUT_AGENT_MODELS: ${{ inputs.agent_models }}
        INPUT_EFFORT: ${{ inputs.effort }}
        INPUT_MAX_OUTPUT_TOKENS: ${{ inputs.max_output_tokens }}
        INPUT_HEADERS: ${{ inputs.headers }}
        INPUT_BODY: ${{ inputs.body }}
        INPUT_PRICE: ${{ inputs.price }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github_token }}
        INPUT_CHECKOUT_PATH: ${{ inputs.checkout_path }}
        INPUT_REVIEWERS: ${{ inputs.reviewers }}
        INPUT_AGENT_DIRS: ${{ inputs.agent_dirs }}
        INPUT_EXCLUDE: ${{ inputs.exclude }}
        INPUT_FOCUS: ${{ inputs.focus }}
        INPUT_MIN_SEVERITY: ${{ inputs.min_severity }}
        INPUT_EXPLORE: ${{ inputs.explore }}
        INPUT_VERIFY: ${{ inputs.verify }}
        INPUT_COMMANDS: ${{ inputs.commands }}
        INPUT_INSTALL: ${{ inputs.install }}
        INPUT_SETUP: ${{ inputs.setup }}
        INPUT_SETUP_TIMEOUT: ${{ inputs.setup_timeout }}
        INPUT_ALLOW_HOSTS: ${{ inputs.allow_hosts }}
        INPUT_READABLE: ${{ inputs.readable }}
        INPUT_ENV: ${{ inputs.env }}
        INPUT_REQUIRE_PROOF: ${{ inputs.require_proof }}
        INPUT_MAX_COMMENTS: ${{ inputs.max_comments }}
        INPUT_MAX_TOKENS: ${{ inputs.max_tokens }}
        INPUT_MAX_COST: ${{ inputs.max_cost }}
        INPUT_CONCURRENCY: ${{ inputs.concurrency }}
        INPUT_FAIL_ON: ${{ inputs.fail_on }}
        INPUT_TRIGGER: ${{ inputs.trigger }}
        INPUT_DRY_RUN: ${{ inputs.dry_run }}
        INPUT_PROMPT: ${{ inputs.prompt }}
        INPUT_AGENT: ${{ inputs.agent }}
    - name: Name the kept installs
      id: installs
      if: ${{ !cancelled() && steps.restore.outcome == 'success' && steps.mino.outcome != 'skipped' }}
      shell: bash
      run: |
        names=$(ls "$RUNNER_TEMP/mino-installs" 2>/dev/null) || exit 0
        echo "key=mino-installs-$RUNNER_ARCH-$(sha256sum <<<"$names" | cut -c 1-32)" >>"$GITHUB_OUTPUT"
    - name: Save the kept installs
      if: ${{ !cancelled() && steps.installs.outputs.key && steps.installs.outputs.key != steps.restore.outputs.cache-matched-key }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/mino-installs
        key: ${{ steps.installs.outputs.key }}
