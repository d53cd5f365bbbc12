"""An MkDocs hook that gives a page to each file outside docs/ that the docs link to.

The same links then work in a checkout and on the site.
"""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

DOCS = Path(__file__).resolve().parents[1]
ROOT = DOCS.parent
LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")
LANGUAGES = {".py": "python", ".yaml": "yaml", ".toml": "toml"}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    waiting, seen = sorted(DOCS.rglob("*.md")), set()
    while waiting:
        page = waiting.pop()
        for link in LINK.findall(page.read_text(encoding="utf-8")):
            target = (page.parent / link).resolve()
            if _is_outside_docs(target) and target not in seen:
                seen.add(target)
                files.append(File.generated(config, _address(target), content=_content(target)))
                waiting += [target] * (target.suffix == ".md")
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    source = (ROOT if page.file.generated_by else DOCS) / page.file.src_uri

    def on_site(link: re.Match[str]) -> str:
        target = (source.parent / link[0]).resolve()
        if not target.exists() or not target.is_relative_to(ROOT):
            return link[0]  # for MkDocs to report
        return Path(os.path.relpath(_address(target), Path(page.file.src_uri).parent)).as_posix()

    return LINK.sub(on_site, markdown)


def _is_outside_docs(path: Path) -> bool:
    return path.exists() and path.is_relative_to(ROOT) and not path.is_relative_to(DOCS)


def _address(path: Path) -> str:
    """Where a file of the repository stands among the site's sources."""
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    name = path.relative_to(ROOT).as_posix()
    return name if path.suffix == ".md" else f"repository/{name}.md"


def _content(path: Path) -> str:
    if path.suffix == ".md":
        return path.read_text(encoding="utf-8")
    shown = [path]
    if path.is_dir():
        shown = [p for p in sorted(path.iterdir()) if p.suffix in LANGUAGES and p.name[0] != "_"]
    blocks = (
        f'````{LANGUAGES.get(p.suffix, "text")} title="{p.name}"\n{p.read_text("utf-8")}````'
        for p in shown
    )
    return "\n\n".join([f"# {path.relative_to(ROOT).as_posix()}", *blocks])
