import re

from hypothesis import given
from hypothesis import strategies as st

from telescope.text.tracing import TracedText


@given(st.text("ab-+"), st.sampled_from(["", "x", "xyz"]), st.sampled_from(["", "x", "xyz"]))
def test_each_character_is_traced_through_two_rounds_of_edits(text, dashes, plus):
    edited = TracedText(text).sub(re.compile("-+"), dashes).sub(re.compile(r"\+"), plus)
    assert edited.text == re.sub("-+", dashes, text).replace("+", plus)
    spans = [edited.origin(at, at + 1) for at in range(len(edited.text))]
    assert spans == sorted(spans)
    for character, (start, end) in zip(edited.text, spans, strict=True):
        assert re.fullmatch(character if character in "ab" else r"-+|\+", text[start:end])
