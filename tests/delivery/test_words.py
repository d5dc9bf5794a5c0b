"""The action splits `args` as bash itself would, without bash's expansions."""

import itertools

import pytest

from tests.delivery.support import run
from tests.support import ROOT

SHOW = r"""show() { printf '<%s>' "$#" "$@"; printf '\0'; }"""


def with_words(script, *texts):
    finished = run("bash", "-c", f'source "$0"; {SHOW}; for text; do {script}; done', ROOT / "action/words.sh", *texts)
    return finished.stdout.split("\0")[:-1]


def split(*texts):
    return with_words(r"""if split_words "$text"; then show "${words[@]}"; else printf 'refused\0'; fi""", *texts)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", []),
        ("--case a\n--case\tb\r\n", ["--case", "a", "--case", "b"]),
        ("--case a \\\n  --case b", ["--case", "a", "--case", "b"]),
        ("--case 'lookup-*' *", ["--case", "lookup-*", "*"]),
        ("$HOME ~ $(true) `true` a;b #c {d,e}", ["$HOME", "~", "$(true)", "`true`", "a;b", "#c", "{d,e}"]),
        ('"库存 a" é', ["库存 a", "é"]),
        (r'"\$a \b"', [r"$a \b"]),
    ],
)
def test_words_are_text(text, words):
    assert split(text) == ["".join(f"<{word}>" for word in (len(words), *words))]


def test_every_short_mix_of_quotes_agrees_with_bash():
    texts = ["".join(mix) + "z" for length in range(6) for mix in itertools.product("a '\"\\", repeat=length)]
    by_bash = with_words(r"""eval "show $text" 2>/dev/null || printf 'refused\0'""", *texts)
    assert len(by_bash) == len(texts)
    assert split(*texts) == by_bash


def test_a_quoted_word_reads_back():
    texts = ["plain", "two words", "it's", "a&b $c \\d", "https://example.com/a.git#v1"]
    assert with_words('eval "show $(quoted "$text")"', *texts) == [f"<1><{text}>" for text in texts]
