# Publishes the course on GitHub Pages. docs/teaching.md says how to switch it on.
name: site

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency: pages

jobs:
  build:
    if: github.event_name == 'workflow_dispatch' || vars.PUBLISH_SITE == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      pages: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: pages
        uses: actions/configure-pages@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: make site
        env:
          ADDRESS: ${{ steps.pages.outputs.base_url }}
          COLAB: ${{ github.repository }}/blob/site-notebooks
      - uses: actions/upload-artifact@v4
        with:
          name: notebooks
          path: build/site/files/*.ipynb
      - uses: actions/upload-pages-artifact@v5
        with:
          path: build/site

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.publish.outputs.page_url }}
    steps:
      - id: publish
        uses: actions/deploy-pages@v5

  # Colab opens a notebook from GitHub, and not from a website. So the site's copies,
  # which install the site's wheel, are added to a branch of their own.
  colab:
    needs: deploy
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
      - run: |
          if git fetch origin site-notebooks; then
            git switch -c site-notebooks FETCH_HEAD
          else
            git switch --orphan site-notebooks
          fi
      - uses: actions/download-artifact@v4
        with:
          name: notebooks
      - run: |
          git add -- *.ipynb
          git diff --cached --quiet && exit
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" commit -m "Publish the notebooks of $GITHUB_SHA"
          git push origin site-notebooks
