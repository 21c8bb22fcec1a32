from recipes.accounts import Account
from recipes.review import month
from telescope.accounts.score import CAUTIOUS


def test_a_month_counts_who_was_reached_by_the_queue_and_by_every_flag():
    accounts = [
        Account("plain", "a", True, evidence=[3.0] * 3, flagged=[True] * 3),
        Account("hidden", "b", True, evidence=[0.0] * 3, flagged=[False] * 3),
        Account("people", "c", False, evidence=[2.6], flagged=[True]),
    ]

    queue, flags = month(accounts, per_day=2, people=CAUTIOUS, seed=0).values()

    assert (queue.right, 0.4 <= queue.reached <= 0.5) == (1, True)
    assert flags == (45 + 1470, 45 / 1515, 0.5)
