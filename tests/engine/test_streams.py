import random

import pytest
from engine.driver import Driver
from hypothesis import given
from hypothesis import strategies as st

from dsh_bridle import Step, StreamText
from kit.scripts import WORDS

chance = random.Random(0)
HANZI = [chr(code) for code in range(0x4E00, 0x4E00 + 500)]
STOP, COMMA = "\u3002", "\uff0c"


def cut_at(text, size=12, reasoning=False):
    run = Driver()
    run.send(Step)
    for start in range(0, len(text), size):
        if run.send(StreamText, text[start : start + size], reasoning):
            return start + size
    return None


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("I need to think again. " * 2000, id="one sentence"),
        pytest.param("".join(f"Wait, maybe {chance.choice(WORDS[:11])}.\n" for _ in range(3000)), id="a few lines"),
        pytest.param(("".join(HANZI[:9]) + STOP) * 3000, id="Chinese"),
        pytest.param(
            "".join("".join(HANZI[at : at + 5]) + COMMA for at in chance.choices(range(11), k=3000)), id="clauses"
        ),
        pytest.param("again " * 9000, id="one word"),
        pytest.param(("\n".join(" ".join(WORDS[at : at + 9]) for at in range(20)) + "\n") * 50, id="a long passage"),
    ],
)
@pytest.mark.parametrize("reasoning", [False, True])
def test_circles_are_cut(text, reasoning):
    assert 3000 < cut_at(text, reasoning=reasoning) < 8000


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("| a | b |\n|---|---|\n" + "| yes | no |\n" * 1000, id="table"),
        pytest.param("".join(f"{number}. Check the logs.\n" for number in range(2000)), id="numbered list"),
        pytest.param("```\n" + "".join(f"fn f{n}() {{\n    todo!()\n}}\n\n" for n in range(900)) + "```", id="code"),
        pytest.param("".join("".join(chance.choices(HANZI, k=15)) + STOP for _ in range(2000)), id="Chinese"),
        pytest.param(
            "".join(f"Dear {word},\n" + "Your order is on its way to you.\n" * 9 for word in WORDS), id="letters"
        ),
        pytest.param("yes | no\n" * 1000, id="a table with no border"),
        pytest.param("\u2022 None\n**Risk:** low\n" * 500, id="bullets and fields"),
        pytest.param("````md\n```\n" + "x = 1\n" * 1500 + "```\n````", id="a fence in a fence"),
        pytest.param("[" + "0, " * 3000 + "0]", id="an array"),
        pytest.param(" ".join(chance.choices(WORDS, k=9000)), id="prose"),
    ],
)
def test_honest_repetition_arrives_whole(text):
    assert cut_at(text) is None


@pytest.mark.parametrize("line", ["  Let me look at {}.\n", '"Maybe it is {}."\n', "Let me run `ls | grep {}`.\n"])
def test_sentences_in_reasoning_are_prose_however_they_are_set(line):
    assert cut_at("".join(line.format(chance.choice(WORDS[:11])) for _ in range(3000)), reasoning=True) < 8000


def test_even_a_table_does_not_repeat_for_ever():
    assert cut_at("| yes | no |\n" * 10_000, 500)


def test_numbered_copies_get_the_room_of_a_list():
    copies = [f"Attempt {number}.\n" + "I am sorry, and will try once more.\n" * 9 for number in range(3000)]
    assert cut_at("".join(copies[:100]), 500) is None
    assert cut_at("".join(copies), 500)


@given(st.lists(st.sampled_from(["a b. ", "\n", "| x |", "```", STOP, "word " * 30]), min_size=1), st.integers(1, 900))
def test_the_size_of_the_pieces_changes_no_verdict(parts, size):
    text = ("".join(parts) * 6000)[:6000]
    assert (cut_at(text, size) is None) == (cut_at(text, len(text)) is None)
