# Reviews every merge request. No comment starts a pipeline, so the next run answers replies.
# Under Settings, CI/CD, Variables, add MINO_MODEL, MINO_API_KEY, GITLAB_TOKEN (scope api, Developer role)
# and, except for OpenAI, MINO_BASE_URL. Mask the secrets, but do not protect them: a branch would get none.
mino:
  # The image needs the project's toolchain too, for findings to be proved.
  image: node:24
  needs: []
  inherit:
    default: false
  rules:
    # A fork's pipeline has no secrets, or else runs the fork's own copy of this file with yours.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
  # Two runs at once could post the same finding.
  resource_group: mino-$CI_MERGE_REQUEST_IID
  timeout: 30m
  variables:
    GIT_DEPTH: "0"
  script:
    # YOUR-ORG is a placeholder: name the place that holds your copy of Mino.
    - git clone --quiet --depth 1 https://github.com/YOUR-ORG/mino.git /opt/mino
    - (cd /opt/mino && bash scripts/install-bubblewrap.sh && node scripts/setup.js)
    # Add --fail-on major to hold the merge until such findings are fixed.
    - node /opt/mino/dist/cli.js review --post --format codequality > gl-code-quality-report.json
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
