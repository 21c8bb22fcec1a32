import pytest

from telescope import Post, UserError
from telescope.files.read_ahead import chunks_of


def test_posts_before_an_error_are_all_delivered_in_order():
    def posts():
        yield from (Post(str(number)) for number in range(100))
        raise UserError("cut short")

    delivered = []
    with pytest.raises(UserError, match="cut short"):
        for chunk in chunks_of(posts()):
            delivered += [int(post.text) for post in chunk]

    assert delivered == list(range(100))


def test_an_endless_stream_is_read_only_a_little_ahead():
    numbers = iter(range(10**9))

    next(chunks_of(Post(str(number)) for number in numbers))

    assert next(numbers) < 50
