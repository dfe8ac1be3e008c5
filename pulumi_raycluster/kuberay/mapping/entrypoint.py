"""An entrypoint that KubeRay's submitter read, as one that does the same when the driver's /bin/sh reads all of it.

The submitter pastes it after `ray job submit --` in a script of `bash -e`. So the first command alone is the Ray job,
and decides whether the RayJob fails. Whatever means the same in both shells stays as it is, since an edit reruns a job.
"""

import re
import shlex
from subprocess import list2cmdline

from ...spec.groups import SCRIPT_FLAG
from .shell_syntax import ESCAPED, EXPANDED, LIST_ENDS, PIPES, Script, Token

#: Before it, `ray job submit` protected only the spaces in a word, so the driver's shell read the rest again.
FIRST_THAT_QUOTES = (2, 56)
_OPERATOR = re.compile(r"[|&<]|\d?>>?|.*(&&|\|\||;)|&&.*")
_EXPANSION = re.compile(r"\$[A-Za-z_(]|\$\{\w+(\}|:?[-=+?])|`")
_OPENERS = ("!", "[[", "case", "for", "if", "select", "until", "while")
#: What may follow `||` and still leave a failure.
_STILL_FAILS = re.compile(
    r"\s*((exit( [1-9]\d*| \$\?)?|false)(?=[ \t]*($|[;\n#&|)]))|\{(\$\{\w+\}|[^{}])*\bexit [1-9]\d*[\s;]*\}"
    r"|\([^()]*\bexit [1-9]\d*[\s;]*\))"
)
_BASH_WORDS = re.compile(r"\[\[|declare|function|let|mapfile|popd|pushd|readarray|shopt|source|typeset")
_BASH_OPERATORS = re.compile(r"&>>?|\d*<<<|\|&")
_BASH_BARE = re.compile(r"\{[^{}]*(,|\.\.)[^{}]*\}|^\w+=(.*:)?~|^\w+\+=|^(==|pipefail)$")
_BASH_EXPANSIONS = re.compile(r"""^(\$'|\$$|[<>]\(|\$\(\s*<)|\$\{(!|\w+([/^,@[]|:[^-=+?]))""")
BASH_VARIABLES = {"BASHPID", "EPOCHREALTIME", "EPOCHSECONDS", "EUID", "HOSTNAME", "RANDOM", "SECONDS", "UID"}


class Unclear(ValueError):
    """The entrypoint cannot be given one meaning. The message says what to write instead."""


def as_submitted(script: Script, version: tuple[int, int] | None) -> str:
    """Removes the quotes and backslashes that hid something from the submitter's shell but not from the driver's."""
    words, may_be_old = script.first_command, version is None or version < FIRST_THAT_QUOTES
    hidden = []
    for index, word in enumerate(words):
        if not word.pieces or (index and words[index - 1].is_redirection):
            continue
        if _joins_commands(words, index, may_be_old=may_be_old):
            hidden.append((word, word.value))
        elif may_be_old and (_hides_expansion(words, index) or (version and _hides_glob(word))):
            hidden += [(word, text) for text in [list2cmdline([word.value])] if _is_one_word(text)]
    if not hidden:
        return script.text
    # The word itself may be a password.
    signs = re.findall(r"&&|\|\||[;|&<>$`*]", hidden[0][0].value)
    found = f"has a quoted or escaped {signs[0]!r} in word {words.index(hidden[0][0]) + 1}"
    if version is None:
        raise Unclear(
            f"{found}, which the driver's shell acts on up to Ray 2.55 and passes on as text from 2.56; set "
            "rayVersion, or write the command as you mean it and set submissionMode to HTTPMode"
        )
    if not may_be_old or any(word.expands for word, _ in hidden):
        raise Unclear(
            f"{found}, which would reach the first command as text; remove its quotes and backslashes to have the "
            "shell act on it, or set submissionMode to HTTPMode if it is meant as text"
        )
    return script.replaced(hidden)


def _joins_commands(words: list[Token], index: int, *, may_be_old: bool) -> bool:
    word, after = words[index], words[index + 1 : index + 2]
    text = _literal(word)
    follows_flag = text.startswith("-") or words[index - 1].value.startswith("-")
    if re.search(r"\s", text) or (follows_flag and not may_be_old and text not in ("&&", "||")):
        return False
    escapes = any(piece.kind == ESCAPED and piece.text in (";", "|") for piece in word.pieces)
    if "&&" in text.strip("&") or (escapes and re.search(r"[^;|][;|]+[^;|]", text)):
        return True
    if re.fullmatch(r"\d?>>?[&/\w.][^>]*", text):
        return may_be_old
    # With no command after it, it is a value, as in `--separator ';'`.
    if not after or not after[0].pieces or after[0].value.startswith("-"):
        return False
    return bool(_OPERATOR.fullmatch(text))


def _literal(word: Token) -> str:
    return "".join("." if piece.kind == EXPANDED else piece.text for piece in word.pieces)


def _hides_expansion(words: list[Token], index: int) -> bool:
    text = _literal(words[index])
    if not _EXPANSION.search(text):
        return False
    # The script of `sh -c` is expanded either way.
    is_script = SCRIPT_FLAG.fullmatch(words[index - 1].value) and any(
        word.value.endswith("sh") for word in words[:index]
    )
    return not is_script or "\\$" in text


def _hides_glob(word: Token) -> bool:
    """An address or a flag with its value matches no file."""
    is_path = re.fullmatch(r"[\w./*][-\w./*]*", word.value)
    return bool(is_path) and "*" in word.value and "*" not in word.bare and not word.expands


def _is_one_word(text: str) -> bool:
    """Any other text was a syntax error under KubeRay, so it can only be meant as it is written."""
    try:
        return len(Script(text).tokens) == 1
    except ValueError:
        return False


def failing_with_its_steps(script: Script, assignments: str) -> str:
    """/bin/sh gives the status of the last command alone, and may not know bash's syntax."""
    operators = [token.text for token in script.tokens if token.ends_command]
    if "&" in operators:
        raise Unclear(
            "starts a command in the background with `&`, whose failure the run would not show; "
            "join the commands with `&&`, or put them in `bash -c '...'` and `wait` for each by its id"
        )
    first, judged = _first_list(script), 0
    for token in (token for token in first if token.text == "||"):
        if not (branch := _STILL_FAILS.match(script.text, token.end)):
            raise Unclear(
                "goes on with `||` after a failure that failed the RayJob under KubeRay; end that branch with "
                "`exit 1`, or put the commands in `bash -c '...'` to have the run succeed"
            )
        judged = branch.end()
    has_more = any(token.text in LIST_ENDS and token.start >= judged for token in _joined(script))
    # `set -e` overlooks a failure before `&&`.
    chained = has_more and not judged
    text = script.replaced([(token, ";") for token in first if chained and token.text == "&&"])
    stops_itself = text == script.text and re.match(r"set -\w*e", script.text[script.tokens[0].start :])
    if (has_more and not stops_itself) or set(PIPES) & set(operators) or _needs_bash(script):
        return f"/bin/bash -eo pipefail -c {shlex.quote(assignments + text)}"
    return assignments + text


def _joined(script: Script) -> list[Token]:
    """Without the line ends that only continue a command."""
    tokens: list[Token] = []
    for token in script.tokens:
        if token.text != "\n" or not tokens or tokens[-1].text not in ("&&", "||", *PIPES):
            tokens.append(token)
    return tokens


def _first_list(script: Script) -> list[Token]:
    """The commands up to the first `;` or line end, or to a construct that tests a command and may let it fail."""
    first: list[Token] = []
    for token in _joined(script):
        if token.text in LIST_ENDS or (token.text in _OPENERS and (not first or first[-1].ends_command)):
            break
        first.append(token)
    return first


def _needs_bash(script: Script) -> bool:
    for tokens in (script.tokens, script.inner):
        for before, token in zip([None, *tokens], tokens, strict=False):
            is_command = not before or before.ends_command
            expansions = [piece.text for piece in token.pieces if piece.kind == EXPANDED]
            to_file = before and before.text == ">&" and not re.fullmatch(r"\d+|-", token.text)
            is_arithmetic = token.text == "(" and script.text.startswith("((", token.start) and tokens is script.tokens
            if to_file or is_arithmetic or _BASH_OPERATORS.fullmatch(token.text):
                return True
            if any(map(_BASH_EXPANSIONS.search, expansions)):
                return True
            if _BASH_WORDS.fullmatch(token.text) if is_command else _BASH_BARE.search(token.bare):
                return True
    return bool(BASH_VARIABLES & set(script.variables))


def redirects_output(script: Script) -> bool:
    return any(re.fullmatch(r"[1&]?>[>|]?", token.text) for token in script.first_command)
