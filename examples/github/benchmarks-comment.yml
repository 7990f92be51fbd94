# Posts the verdict of benchmarks.yml on its pull request, or updates the comment of an earlier push.
# It may write, so it runs nothing of the pull request's, and takes only the comment's text from it.
name: Benchmarks' comment

on:
  workflow_run:
    workflows: [Benchmarks]
    types: [completed]

permissions:
  actions: read
  pull-requests: write

jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        continue-on-error: true # A build that failed has left none.
        with:
          name: comment
          path: ${{ runner.temp }}/verdict
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - name: Comment
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          HEAD: ${{ github.event.workflow_run.head_repository.owner.login }}:${{ github.event.workflow_run.head_branch }}
          COMMIT: ${{ github.event.workflow_run.head_sha }}
          MARK: <!-- perfledger -->
        run: |
          verdict=$RUNNER_TEMP/verdict/comment.md body=$RUNNER_TEMP/body.md api=repos/$GITHUB_REPOSITORY
          {
            echo "$MARK"
            if [ -s "$verdict" ]; then
              head -c 64000 "$verdict"
            else
              echo "### Could not judge: the benchmarks did not run to their end"
            fi
            printf '\nMeasured at %s.\n' "$COMMIT"
          } >"$body"

          # The event does not list a fork's pull request. One that has been pushed to since is left alone.
          numbers=$(gh api --method GET "$api/pulls" --raw-field head="$HEAD" |
            jq '.[] | select(.head.sha == env.COMMIT) | .number')
          for number in $numbers; do
            id=$(gh api --paginate "$api/issues/$number/comments" |
              jq --slurp 'add | map(select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK)))) | .[0].id // empty')
            if [ -n "$id" ]; then
              gh api --silent --method PATCH "$api/issues/comments/$id" --field body=@"$body"
            else
              gh api --silent --method POST "$api/issues/$number/comments" --field body=@"$body"
            fi
          done
