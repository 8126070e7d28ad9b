"""Small mechanical changes to one line of JavaScript, Python or Go."""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

# Comments, logging, imports and signatures.
SKIPPED = re.compile(r"\s*(//|/\*|\*|#|console\.|logger\.|log\.|import |from |(async )?def |(async )?\w+\(.*\) \{$)")
STRING = re.compile(r"""(["'`])((?:\\.|(?!\1).)*)\1""")
KEY = re.compile(
    r"""(?:\[|\.(?:get|append|set)\()["'](\w+)["']|["'](\w+)["']:(?= )|(?:^\s*|\{ |, )(\w+):(?= )|[?&](\w+)="""
    r"""|\b(?:args|options|arguments)\.(\w+)\b(?!\()"""
)
METHOD = re.compile(r"""(?<=["'])(?:GET|POST|PUT|PATCH|DELETE)(?=["'])|(?<=requests\.)(?:get|post|put|patch|delete)""")
METHODS = {"get": "post", "post": "put", "put": "post", "patch": "put", "delete": "get"}
SEGMENT = re.compile(r"(?<=[^/]/)[a-z][a-zA-Z_.]+(?=[/?\"'`])")
CONSTANT = re.compile(r"(?<![\w.])(?:\d+|[Tt]rue|[Ff]alse)(?![\w.])")
BOOLEANS = {"true": "false", "false": "true", "True": "False", "False": "True"}
CONDITIONS = {
    ".js": (r"(\bif \()(.+)(\)(?: \{)?)$", r"\1!(\2)\3"),
    ".py": (r"^(\s*(?:el)?if )(.+)(:)$", r"\1not (\2)\3"),
    ".go": (r"(\bif (?:.*; )?)(.+)( \{)$", r"\1!(\2)\3"),
}
OPPOSITES = [("===", "!=="), ("==", "!="), ("&&", "||"), ("and", "or"), ("<", ">="), (">", "<="), ("+", "-")]
OPERATORS = dict(OPPOSITES) | {second: first for first, second in OPPOSITES}
OPERATOR = re.compile("(?<= )(?:" + "|".join(map(re.escape, OPERATORS)) + ")(?= )")
OPERAND = r"""[\w.]+(?:\[["']\w+["']\])?"""
ARGUMENTS = re.compile(rf"(?:(?<=\w\()|(?<=, ))(?=({OPERAND}), ({OPERAND})[,)])")


@dataclass(frozen=True)
class Mutant:
    kind: str
    file: str
    line: int
    old: str
    # None if the line is dropped.
    new: str | None

    def apply(self, repository: Path) -> None:
        lines = (repository / self.file).read_text().split("\n")
        lines[self.line - 1 : self.line] = [] if self.new is None else [self.new]
        (repository / self.file).write_text("\n".join(lines))

    def is_at(self, file: str, line: int) -> bool:
        """A dropped line is at the two around it."""
        return file == self.file and (line == self.line or (self.new is None and line == self.line - 1))


def put(line: str, span: tuple[int, int], text: str) -> str:
    return line[: span[0]] + text + line[span[1] :]


def misspelt(word: str) -> str:
    return word[:-1] if word.endswith("s") else word + "s"


def outside_strings(pattern: re.Pattern[str], line: str) -> Iterator[re.Match[str]]:
    for match in pattern.finditer(line):
        if not any(string.start() < match.start() < string.end() for string in STRING.finditer(line)):
            yield match


def renamed_key(line: str, _: str) -> Iterator[str]:
    for match in KEY.finditer(line):
        group = match.lastindex or 0
        yield put(line, match.span(group), misspelt(match[group]))


def dropped_line(line: str, _: str) -> Iterator[None]:
    code = STRING.sub("s", line).strip()
    is_whole = all(code.count(left) == code.count(right) for left, right in ("()", "[]", "{}"))
    if is_whole and not code.endswith((":", "{")) and not code.startswith("}"):
        yield None


def changed_literal(line: str, _: str) -> Iterator[str]:
    for match in outside_strings(CONSTANT, line):
        yield put(line, match.span(), BOOLEANS.get(match[0]) or str(int(match[0]) + 1))
    keys = [match.span(match.lastindex or 0) for match in KEY.finditer(line)]
    for string in STRING.finditer(line):
        word = re.match(r"[A-Za-z]\w+", string[2])
        if word and string.span(2) not in keys and "/" not in string[2] and word[0].lower() not in METHODS:
            yield put(line, (string.start(2), string.start(2) + word.end()), misspelt(word[0]))


def changed_target(line: str, _: str) -> Iterator[str]:
    for match in METHOD.finditer(line):
        other = METHODS[match[0].lower()]
        yield put(line, match.span(), other.upper() if match[0].isupper() else other)
    for match in SEGMENT.finditer(line):
        yield put(line, match.span(), misspelt(match[0]))


def negated_condition(line: str, suffix: str) -> Iterator[str]:
    new, count = re.subn(*CONDITIONS[suffix], line, count=1)
    if count:
        yield new


def swapped_operator(line: str, _: str) -> Iterator[str]:
    for match in outside_strings(OPERATOR, line):
        yield put(line, match.span(), OPERATORS[match[0]])


def swapped_arguments(line: str, _: str) -> Iterator[str]:
    for match in outside_strings(ARGUMENTS, line):
        if match[1] != match[2] and "(" in line[: match.start()]:
            yield put(line, (match.start(1), match.end(2)), f"{match[2]}, {match[1]}")


KINDS: dict[str, Callable[[str, str], Iterator[str | None]]] = {
    "renamed key": renamed_key,
    "dropped line": dropped_line,
    "changed literal": changed_literal,
    "changed path or method": changed_target,
    "negated condition": negated_condition,
    "swapped operator": swapped_operator,
    "swapped arguments": swapped_arguments,
}


def lines_of(file: Path, first: str, last: str) -> Iterator[tuple[int, str]]:
    is_inside = in_docstring = False
    for number, line in enumerate(file.read_text().split("\n"), start=1):
        in_docstring ^= line.count('"""') == 1
        if re.search(first, line):
            is_inside = True
        elif re.search(last, line):
            is_inside = False
        elif is_inside and line.strip() and not in_docstring and '"""' not in line:
            is_condition = line.lstrip().startswith("if")
            if is_condition or not SKIPPED.match(line):
                yield number, line


def draw(repository: Path, code: dict[str, list[str]], seed: str, builds: Callable[[Mutant], bool]) -> Iterator[Mutant]:
    """The kinds take turns. Each draws from all its mutants alike, until one builds and is on a line not yet used."""
    pools: dict[str, list[Mutant]] = {kind: [] for kind in KINDS}
    for glob, (first, last) in code.items():
        for file in sorted(repository.glob(glob)):
            name = str(file.relative_to(repository))
            for number, line in lines_of(file, first, last):
                for kind, change in KINDS.items():
                    pools[kind] += [Mutant(kind, name, number, line, new) for new in change(line, file.suffix)]
    for kind, pool in pools.items():
        random.Random(f"{seed} {kind}").shuffle(pool)
    used = set()
    for pool in cycle(pools.values()):
        while pool:
            mutant = pool.pop()
            if (mutant.file, mutant.line) not in used and builds(mutant):
                used.add((mutant.file, mutant.line))
                yield mutant
                break
        if not any(pools.values()):
            return
