import json

import pytest

from telescope.errors import BadRecordError
from telescope.events.decoding import MAX_CONTAINERS, decode_json


def test_a_record_of_too_many_containers_is_refused():
    with pytest.raises(BadRecordError, match="lists and objects") as refused:
        decode_json(json.dumps({"text": 'a "quote', "rest": [[]] * MAX_CONTAINERS}))
    assert refused.value.cause == "too_large"


def test_brackets_that_a_poster_types_do_not_count():
    post = {"text": '\\"[{' * MAX_CONTAINERS}
    assert decode_json(json.dumps(post)) == post
