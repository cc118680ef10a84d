# Save as .github/workflows/release.yml. It needs the secret OCTX_SIGNING_KEY and the variable OCTX_GIT_URL.
name: Release the docs

on:
  push:
    branches: [main]
    paths: ["docs/**"]
  workflow_dispatch:

# Each build starts from the last Release, so builds must take turns.
concurrency: release-docs

permissions:
  contents: read
  packages: write

jobs:
  release:
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    environment: release
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install the toolkit
        run: pip install "octx[oci,sag] @ git+$OCTX_GIT_URL"
        env:
          OCTX_GIT_URL: ${{ vars.OCTX_GIT_URL }}
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ secrets.GITHUB_TOKEN }}
      - name: Build, sign, embed and push
        env:
          FEED: oci://ghcr.io/acme/docs
          OCTX_SIGNING_KEY: ${{ secrets.OCTX_SIGNING_KEY }}
        run: |
          SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
          export SOURCE_DATE_EPOCH
          package="$RUNNER_TEMP/docs.octx"
          key="$RUNNER_TEMP/key"
          trap 'rm -f "$key"' EXIT
          (umask 077 && printf '%s\n' "$OCTX_SIGNING_KEY" > "$key")

          octx create --from docs --previous "$FEED" --bump patch -o "$package"
          octx sign "$package" --key "$key"
          octx-sag embed "$package" --previous "$FEED"
          octx push "$package" "$FEED"
