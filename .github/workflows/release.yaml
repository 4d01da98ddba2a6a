name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
  packages: write
jobs:
  release:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: azure/setup-helm@v4
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Check that the tag is the package's version
        run: |
          version=$(jq -r .version package.json)
          test "$GITHUB_REF_NAME" = "v$version"
          echo "VERSION=$version" >> "$GITHUB_ENV"
          echo "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}" >> "$GITHUB_ENV"
      - run: npm ci && npm run lint && npm run typecheck && npm test
      - name: Build the image
        run: docker buildx build --platform linux/amd64,linux/arm64 --tag "$IMAGE:$VERSION" --push .
      - name: Pack the package, and a chart that names the image
        run: |
          mkdir release
          npm pack --pack-destination release
          mv "release/podflight-$VERSION.tgz" "release/podflight-npm-$VERSION.tgz"
          sed -i -e "s|^  repository: podflight$|  repository: $IMAGE|" -e '/No image is published/d' manifests/chart/values.yaml
          helm package manifests/chart --version "$VERSION" --app-version "$VERSION" --destination release
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          helm push "release/podflight-$VERSION.tgz" "oci://$IMAGE/charts"
          gh release create "$GITHUB_REF_NAME" release/* --generate-notes
