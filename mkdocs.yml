# `make docs` builds this into site/. A warning, such as a broken link, fails the build.
site_name: casino-env
strict: true
validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}

nav:
  - Home: index.md
  - tutorial.md
  - Train:
      - training.md
      - how-to/compare-settings.md
      - how-to/train-with-partners.md
      - how-to/write-an-algorithm.md
      - how-to/write-a-reward.md
      - how-to/train-your-own-way.md
      - how-to/learn-from-games.md
      - Use other libraries: integrations.md
  - Rate:
      - how-to/write-a-bot.md
      - how-to/seat-a-language-model.md
      - how-to/compare-bots.md
      - exploiting.md
  - Play:
      - playing.md
      - how-to/use-house-rules.md
      - how-to/analyse-a-position.md
  - Run it elsewhere:
      - hardware.md
      - how-to/use-a-cluster.md
      - machines.md
  - Reference:
      - rules.md
      - environments.md
      - afterstates.md
      - histories.md
      - agents.md
      - models.md
      - champion.md
      - search.md
      - protocol.md
      - configs.md
      - algorithms.md
      - runs.md
      - sweeps.md
      - comparisons.md
      - tournaments.md
      - exact.md
      - trust.md
      - benchmarks.md
      - glossary.md
  - API:
      - api/games.md
      - api/environments.md
      - api/agents.md
      - api/experiments.md
      - api/algorithms.md
      - api/exact.md
      - api/results.md
  - Development:
      - architecture.md
      - CONTRIBUTING.md
      - CHANGELOG.md
not_in_nav: /repository/
exclude_docs: "*.py"

# Nothing is fetched from elsewhere: no web fonts, and the offline plugin's shim is our own copy.
theme:
  name: material
  font: false
  icon: {logo: material/cards-spade}
  palette: {primary: custom, accent: custom}
  features: [content.code.copy, navigation.footer, navigation.sections]
extra:
  polyfills: [theme/iframe-worker.js]
extra_css: [theme/site.css]
extra_javascript: [theme/search.js]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

hooks: [docs/theme/reference.py, docs/theme/repository_links.py]

plugins:
  - offline # so that the site opens from disk
  - search:
      separator: '[\s\-.,:;=/()\[\]{}"]+'
      pipeline: [trimmer] # no stop words: `self` and `any` are values
  - mkdocstrings:
      handlers:
        python:
          paths: [., build/docs] # where theme/reference.py links agents/ as casino_agents
          options:
            docstring_style: google
            docstring_section_style: list
            extensions: [docs/theme/reference.py:PlainDefaults]
            filters: ["!^_"]
            inherited_members: true
            preload_modules: [casino_env] # whose names casino_agents exports
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
