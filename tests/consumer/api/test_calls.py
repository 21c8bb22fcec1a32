import asyncio
from contextlib import ExitStack

from hypothesis import given
from hypothesis import strategies as st

from consumer.api.calls import Call, CallQueue
from telescope import Post

LENGTHS = st.lists(st.sampled_from([0, 100, 60_000]), max_size=6)


@given(st.lists(st.tuples(LENGTHS, st.booleans()), max_size=12), st.integers(1, 10))
def test_every_call_is_served_once_in_order_and_within_the_limits(requests, max_posts):
    async def serve():
        queue, served = CallQueue(max_posts=1000), []
        calls = [Call([Post("x" * n) for n in lengths], explain) for lengths, explain in requests]
        with ExitStack() as held:
            for call in calls:
                held.enter_context(queue.holding(call))
            while group := queue.next_group(max_posts)[0]:
                if len(group) > 1:
                    assert not any(call.explain for call in group)
                    assert sum(len(call.posts) for call in group) <= max_posts
                    assert sum(call.characters for call in group) <= 100_000
                for call in group:
                    call.resolve([])
                served += group
        assert served == calls
        assert queue.posts == 0

    asyncio.run(serve())
