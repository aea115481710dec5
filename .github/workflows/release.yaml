# A tag such as v1.2.3 makes a release. docs/operations.md says how to verify one.
name: release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  test:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Let bubblewrap make user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: tools/test

  build:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    strategy:
      matrix:
        architecture: [amd64, arm64]
    env:
      ARCHITECTURE: ${{ matrix.architecture }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: docker/setup-qemu-action@v3
      - name: Build the images
        run: |
          version=${GITHUB_REF_NAME#v}
          docker build --platform "linux/$ARCHITECTURE" -t "cogward:$version" .
          docker build --platform "linux/$ARCHITECTURE" -t "cogward-sandbox:$version" \
            services/executor/cogward_executor/sandbox/image
          said=$(docker run --rm --platform "linux/$ARCHITECTURE" "cogward:$version" --version)
          [ "$said" = "cogward $version" ] || { echo "::error::The tag is $GITHUB_REF_NAME, but this is $said"; exit 1; }
          mkdir dist
          for image in cogward cogward-sandbox; do
            docker save "$image:$version" | gzip >"dist/$image-$version-$ARCHITECTURE.image.tar.gz"
          done
      - uses: anchore/sbom-action/download-syft@v0
      - name: List what is in them
        run: |
          version=${GITHUB_REF_NAME#v}
          for image in cogward cogward-sandbox; do
            syft "docker:$image:$version" -o "spdx-json=dist/$image-$version-$ARCHITECTURE.spdx.json"
          done
      - name: Build the wheel and the chart
        if: matrix.architecture == 'amd64'
        run: |
          version=${GITHUB_REF_NAME#v}
          pipx run build --outdir dist
          helm package deploy/helm/cogward --version "$version" --app-version "$version" -d "$RUNNER_TEMP"
          mv "$RUNNER_TEMP/cogward-$version.tgz" "dist/cogward-chart-$version.tgz"
          cp requirements.txt dist/
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.architecture }}
          path: dist

  # The only job that can sign or publish, and it runs none of the project's code or dependencies.
  publish:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - uses: sigstore/cosign-installer@v4.0.0
      - name: Sign the checksums, and verify them as a user would
        working-directory: dist
        run: |
          sums=$(sha256sum -- *)
          echo "$sums" >SHA256SUMS
          cosign sign-blob --yes --bundle SHA256SUMS.sigstore.json SHA256SUMS
          cosign verify-blob SHA256SUMS --bundle SHA256SUMS.sigstore.json \
            --certificate-identity "$GITHUB_SERVER_URL/$GITHUB_WORKFLOW_REF" \
            --certificate-oidc-issuer https://token.actions.githubusercontent.com
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
