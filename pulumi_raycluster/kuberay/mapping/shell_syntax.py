"""Splits a bash script into words and operators. Unlike `shlex`, it tells what is quoted and what is expanded."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

BARE, QUOTED, ESCAPED, EXPANDED = "bare", "quoted", "escaped", "expanded"
PIPES = ("|", "|&")
LIST_ENDS = (";", "\n", "&")

_BLANK = re.compile(r"(?:[ \t]|\\\n)*(?:#[^\n]*)?")
_REDIRECTION = r"\d*(?:<<<|<<-?|<[&>]?|>[>&|]?)|&>>?"
_OPERATOR = re.compile(rf"(?![<>]\()(?:{_REDIRECTION}|&&|\|[|&]?|;;|[;&()\n])")
_PLAIN = re.compile(r"""[^ \t\n|&;()<>'"\\$`]+""")
_SINGLE_QUOTED = re.compile(r"'([^']*)'")
_DOLLAR_QUOTED = re.compile(r"\$'(?:[^'\\]|\\.)*'", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:[^`\\]|\\.)*)`", re.DOTALL)
_PARAMETER = re.compile(r"\$(?:([A-Za-z_]\w*)|[-\d@*#?$!])", re.ASCII)
_BRACED = re.compile(r"\$\{[#!]?([A-Za-z_]\w*)?", re.ASCII)
_MOST_NESTED = 50


class Piece(NamedTuple):
    kind: str
    #: Without its quotes. An expansion is as it is written.
    text: str


@dataclass
class Token:
    text: str
    start: int
    #: An operator has none.
    pieces: list[Piece] = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_redirection(self) -> bool:
        return not self.pieces and bool(re.fullmatch(_REDIRECTION, self.text))

    @property
    def ends_command(self) -> bool:
        return not self.pieces and not self.is_redirection

    @property
    def value(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    @property
    def bare(self) -> str:
        """The word with a dot for each part that is not bare."""
        return "".join(piece.text if piece.kind == BARE else "." for piece in self.pieces)

    @property
    def expands(self) -> bool:
        return any(piece.kind == EXPANDED for piece in self.pieces)


class Script:
    """Raises ValueError if a quote or a bracket is never closed."""

    def __init__(self, text: str) -> None:
        self.text = text
        #: What the script's command substitutions hold.
        self.inner: list[Token] = []
        #: The names of the variables that it reads.
        self.variables: list[str] = []
        self._at, self._depth = 0, 0
        tokens = self._tokens(closed=False)
        while tokens and tokens[-1].text in (";", "\n"):
            tokens.pop()
        #: Without the empty lines and the comments around them.
        self.tokens = tokens[next((index for index, token in enumerate(tokens) if token.text != "\n"), 0) :]

    @property
    def first_command(self) -> list[Token]:
        return self.tokens[: next((index for index, token in enumerate(self.tokens) if token.ends_command), None)]

    def replaced(self, texts: list[tuple[Token, str]]) -> str:
        script = self.text
        for token, text in reversed(texts):
            script = script[: token.start] + text + script[token.end :]
        return script

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self._at):
            self._at = match.end()
        return match

    def _comes(self, *starts: str) -> bool:
        return self.text.startswith(starts, self._at)

    def _tokens(self, *, closed: bool) -> list[Token]:
        """`closed` says that they stand in brackets, and end with those."""
        tokens: list[Token] = []
        delimiters: list[str] = []
        brackets = 0
        while self._take(_BLANK) and (start := self._at) < len(self.text):
            if operator := self._take(_OPERATOR):
                brackets += {"(": 1, ")": -1}.get(operator[0], 0)
                if closed and brackets < 0:
                    return tokens
                tokens.append(Token(operator[0], start))
                while operator[0] == "\n" and delimiters:
                    self._take(re.compile(rf"(?ms).*?^\t*{re.escape(delimiters.pop(0))}$|.*"))
            else:
                pieces = self._word()
                word = Token(self.text[start : self._at], start, pieces)
                if tokens and re.fullmatch(r"\d*<<-?", tokens[-1].text):
                    delimiters.append(word.value)
                tokens.append(word)
        if closed:
            raise ValueError("a bracket is never closed")
        return tokens

    def _word(self) -> list[Piece]:
        pieces: list[Piece] = []
        while self._at < len(self.text):
            if plain := self._take(_PLAIN):
                pieces.append(Piece(BARE, plain[0]))
            elif self._comes("'", '"', "\\"):
                pieces += self._quoted()
            elif self._comes("$", "`", "<(", ">("):
                pieces.append(self._expansion(in_quotes=False))
            else:
                break
        return pieces

    def _quoted(self) -> list[Piece]:
        if quoted := self._take(_SINGLE_QUOTED):
            return [Piece(QUOTED, quoted[1])]
        if self._comes("\\"):
            self._at += 2
            return [Piece(ESCAPED, self.text[self._at - 1 : self._at].strip("\n"))]
        pieces, is_double = [Piece(QUOTED, "")], self._comes('"')
        self._at += 1
        while is_double and self._at < len(self.text):
            if self._comes('"'):
                self._at += 1
                return pieces
            if self._comes("$", "`"):
                pieces.append(self._expansion(in_quotes=True))
            elif self._comes("\\$", "\\`", '\\"', "\\\\", "\\\n"):
                pieces += [Piece(QUOTED, piece.text) for piece in self._quoted()]
            else:
                pieces.append(Piece(QUOTED, self.text[self._at]))
                self._at += 1
        raise ValueError("a quote is never closed")

    def _expansion(self, *, in_quotes: bool) -> Piece:
        start = self._at
        self._depth += 1
        if self._depth > _MOST_NESTED:
            raise ValueError(f"it has more than {_MOST_NESTED} expansions inside each other")
        if self._comes("$(", "<(", ">("):
            self._at += 2
            inside = self._tokens(closed=True)
            self.inner += inside
        elif self._comes("`"):
            if not (backticks := self._take(_BACKTICKS)):
                raise ValueError("a backtick is never closed")
            nested = Script(re.sub(r"\\([`$\\])", r"\1", backticks[1]))
            self.inner += [*nested.tokens, *nested.inner]
            self.variables += nested.variables
        elif braced := self._take(_BRACED):
            self.variables += filter(None, [braced[1]])
            self._rest_of_braces(in_quotes=in_quotes)
        elif parameter := self._take(_PARAMETER):
            self.variables += filter(None, [parameter[1]])
        elif in_quotes or not self._take(_DOLLAR_QUOTED):
            self._at += 1
        self._depth -= 1
        text = self.text[start : self._at]
        is_literal = text == "$" and (in_quotes or not self._comes('"'))
        return Piece(QUOTED if is_literal else EXPANDED, text)

    def _rest_of_braces(self, *, in_quotes: bool) -> None:
        while not self._comes("}"):
            if self._at >= len(self.text):
                raise ValueError("a brace is never closed")
            if self._comes("$", "`"):
                self._expansion(in_quotes=in_quotes)
            elif self._comes('"', "\\") or (self._comes("'") and not in_quotes):
                self._quoted()
            else:
                self._at += 1
        self._at += 1
