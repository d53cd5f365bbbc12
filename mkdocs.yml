# `make docs` builds this into site/. A warning, such as a broken link, fails the build.
site_name: casino-env
strict: true
use_directory_urls: false # so that the site opens from disk
validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}

nav:
  - Home: index.md
  - tutorial.md
  - How to:
      - how-to/write-a-bot.md
      - how-to/compare-bots.md
      - how-to/use-house-rules.md
      - how-to/analyse-a-position.md
      - Train a player: training.md
      - how-to/compare-settings.md
      - how-to/train-your-own-way.md
      - how-to/learn-from-games.md
      - Use other libraries: integrations.md
      - playing.md
      - how-to/use-a-cluster.md
      - machines.md
  - Reference:
      - rules.md
      - environments.md
      - afterstates.md
      - histories.md
      - agents.md
      - models.md
      - protocol.md
      - champion.md
      - tournaments.md
      - trust.md
      - benchmarks.md
      - glossary.md
  - API:
      - api/games.md
      - api/environments.md
      - api/agents.md
      - api/experiments.md
      - api/results.md
  - Development:
      - architecture.md
      - CONTRIBUTING.md
not_in_nav: /repository/
exclude_docs: "*.py"

theme:
  name: readthedocs
  highlightjs: false # which the pages would load from elsewhere
  navigation_depth: 2
extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight: {noclasses: true, pygments_style: friendly}
  - pymdownx.superfences
  - toc: {permalink: true}

hooks: [docs/repository_links.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., build/docs] # where `make docs` links agents/ as casino_agents
          options:
            docstring_style: google
            docstring_section_style: list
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
