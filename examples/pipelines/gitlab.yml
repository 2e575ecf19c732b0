# Reviews every merge request. Include this file in .gitlab-ci.yml.
# No comment starts a pipeline, so the next run answers replies.
# Under Settings, CI/CD, Variables, add MINO_MODEL, MINO_API_KEY, GITLAB_TOKEN (scope api, Developer role)
# and, except for OpenAI or Anthropic, MINO_BASE_URL. Mask the secrets, but do not protect them: a branch would get none.
mino:
  # Every project has this stage, and a job in it only joins pipelines that run anyway. In another stage it could
  # start a merge request pipeline of its own, which GitLab would then check in place of the one with your tests.
  stage: .post
  needs: []
  allow_failure: true
  variables:
    # To hold the merge until findings are fixed, write critical, major or minor, and turn on "Pipelines must succeed".
    MINO_FAIL_ON: never
    GIT_DEPTH: "0"
  # The image needs the project's toolchain too, for findings to be proved.
  image: node:24
  # If your runners take only tagged jobs, and you have no default tags, give this job its own.
  inherit:
    default: [tags]
  interruptible: true
  rules:
    # A gate is in every pipeline that GitLab may check for a merge. Until the branch has a request, it waits.
    - if: $MINO_FAIL_ON != "never" && ($CI_MERGE_REQUEST_IID || $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS)
      allow_failure: false
    - if: $MINO_FAIL_ON != "never" && $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH
      when: manual
      allow_failure: false
    # A fork's pipeline has no secrets, or else runs the fork's own copy of this file with yours.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS
  # Two runs at once could post the same finding.
  resource_group: mino-$CI_COMMIT_REF_SLUG
  timeout: 30m
  script:
    # No rule can tell a fork's branch, whose requests are in another project.
    - test "$MINO_FAIL_ON" != never || case ",$CI_OPEN_MERGE_REQUESTS" in , | *",$CI_PROJECT_PATH!"*) ;; *) exit 0 ;; esac
    - git init --quiet /opt/mino && cd /opt/mino
    # YOUR-ORG is a placeholder: name the place that holds your copy of Mino.
    - git fetch --quiet --depth 1 https://github.com/YOUR-ORG/mino.git main
    - git checkout --quiet FETCH_HEAD
    - bash scripts/install-bubblewrap.sh
    - node scripts/setup.js
    - cd "$CI_PROJECT_DIR"
    - node /opt/mino/dist/cli.js review --post --fail-on "$MINO_FAIL_ON" --format codequality > gl-code-quality-report.json
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
