#!/usr/bin/env python3
"""Fails on an #include that the layering does not allow, and on any dependency cycle.

A directory may include its own headers, and those that USES names in the add_module() call of its
CMakeLists.txt. Usage: check_layers.py [SOURCE_DIRECTORY]
"""

import graphlib
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

PRODUCT_DIRECTORIES = ("trace", "inject", "interpose", "tools")
SOURCE_SUFFIXES = (".c", ".h", ".S", ".inc")
INCLUDE = re.compile(r'^\s*#\s*(?:include|embed)\s*["<]([^">]+)[">]', re.MULTILINE)
USES = re.compile(r"\badd_module\([^)]*?\bUSES((?:\s+[a-z][\w/.]*)+)")

Graph = dict[Path, set[Path]]


def read_allowed_paths(directory: Path) -> set[Path]:
    """Returns the directories and single headers that the sources of directory may include."""
    list_file = directory / "CMakeLists.txt"
    match = USES.search(re.sub(r"#.*", "", list_file.read_text())) if list_file.exists() else None
    return {Path(path) for path in match[1].split()} if match else set()


def find_includes(source: Path) -> Iterator[tuple[int, Path]]:
    """Yields the line number and path of each project file that source includes."""
    text = source.read_text()
    for match in INCLUDE.finditer(text):
        candidates = (Path(os.path.normpath(source.parent / match[1])), Path(match[1]))
        if header := next(filter(Path.is_file, candidates), None):
            yield text.count("\n", 0, match.end()) + 1, header


def find_cycle(graph: Graph, node_kind: str) -> Iterator[str]:
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield f"cycle of {node_kind}: " + " -> ".join(map(str, reversed(error.args[1])))


def find_violations() -> Iterator[str]:
    paths = [path for top in PRODUCT_DIRECTORIES for path in sorted(Path(top).rglob("*"))]
    sources = [path for path in paths if path.suffix in SOURCE_SUFFIXES]
    allowed = {source.parent: read_allowed_paths(source.parent) for source in sources}
    for directory, dependencies in allowed.items():
        if not (directory / "CMakeLists.txt").exists():
            yield f"{directory} has sources and no CMakeLists.txt"
        for path in sorted(dependencies):
            if not path.exists():
                yield f"{directory}/CMakeLists.txt: USES names {path}, which does not exist"

    unit_graph: Graph = defaultdict(set)  # a unit is a source file with its header
    for source in sources:
        for line, header in find_includes(source):
            if not {header, header.parent} & (allowed[source.parent] | {source.parent}):
                yield f"{source}:{line}: {source.parent} may not include {header}"
            if header.with_suffix("") != source.with_suffix(""):
                unit_graph[source.with_suffix("")].add(header.with_suffix(""))

    directory_graph = {
        directory: {path.parent if path.suffix else path for path in dependencies}
        for directory, dependencies in allowed.items()
    }
    yield from find_cycle(directory_graph, "directories")
    yield from find_cycle(unit_graph, "files")


def main() -> int:
    os.chdir(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parents[1])
    violations = list(find_violations())
    for violation in violations:
        print(violation, file=sys.stderr)
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main())
