"""Made-up days, whose posts have the embeddings and the evidence that a test gives them."""

import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from telescope import Post, UserError, Verdict
from telescope.campaigns import Campaign, find_campaigns
from telescope.campaigns.linkage import NO_NEIGHBOUR, Points
from tests.support.made_up_threads import around, subject, unit

START = datetime(2026, 3, 1, 23, tzinfo=UTC)
PETITION = (
    "We, the families of Elm Street school, ask the council to keep the crossing guard at the north"
    " gate until the end of the year."
)


class Day:
    def __init__(self):
        self.chance = np.random.default_rng(0)
        self.posts, self.verdicts, self.vectors = [], [], {}

    def add(self, name, evidence, about=None, hours=2, author=None, text=None):
        """A post for each value of `evidence`. Returns their ids."""
        about = subject(self.chance) if about is None else about
        ids = [f"{name}{at}" for at in range(len(evidence))]
        for at, vector in enumerate(around(about, len(ids), 0.6, self.chance)):
            words = text or " ".join(f"{ids[at]}w{word}" for word in range(8))
            time = hours and START + timedelta(hours=hours * at / len(ids))
            self.vectors[words] = vector
            self.posts.append(Post(words, ids[at], author=author or f"u-{ids[at]}", time=time))
            verdict = Verdict(id=ids[at], label="human", profile="p@1", evidence=evidence[at])
            self.verdicts.append(verdict)
        return set(ids)

    def people(self, name, count, level=0.0, **others):
        return self.add(name, self.chance.normal(level, 0.8, count).tolist(), **others)

    def find(self, **options):
        return find_campaigns(self.posts, self.verdicts, embed=self.embed, **options)

    def embed(self, texts):
        return np.array([self.vectors[text] for text in texts], np.float16)


@pytest.fixture
def day():
    return Day()


def groups(found):
    return [(campaign.label, set(campaign.posts)) for campaign in found]


def never(_):
    raise AssertionError("no model is needed")


def test_posts_that_are_each_too_weak_to_flag_are_a_campaign_together(day):
    weak, strong = day.add("w", [2.2, 2.4] * 8), day.add("s", [3.0, 3.9, 3.5, 3.1, 3.2])
    for thread in range(10):
        day.people(f"t{thread}-", 15)
    first, second = found = day.find()
    assert groups(found) == [("machine", strong), ("machine", weak)]
    assert (first.id, second.id) == ("c-1", "c-2")
    assert first.score > second.score > second.threshold
    assert (first.posts[:2], first.authors[:2]) == (["s1", "s2"], ["u-s1", "u-s2"])
    assert (first.first, first.last) == (START, START + timedelta(minutes=96))
    assert Campaign.model_validate_json(first.to_json()) == first
    assert day.find(summary_language="es")[0].summary.startswith("5 cuentas")


def test_people_who_talk_of_one_thing_are_shown_only_on_request(day):
    thread, _ = day.people("t", 30), day.people("few", 4)
    assert day.find() == []
    [found] = day.find(human=True)
    assert (found.label, set(found.posts), found.score < found.threshold) == ("human", thread, True)


@pytest.mark.parametrize("level", [0.0, 0.9])
def test_the_suspect_posts_of_a_large_thread_are_no_campaign(day, level):
    day.people("t", 600, level)
    assert sum(verdict.evidence > 1.5 for verdict in day.verdicts) > 10
    assert day.find() == []


@pytest.mark.parametrize(("people", "own_angle"), [(60, 0.0), (150, 0.0), (600, 0.5)])
def test_a_campaign_in_a_busy_thread_names_its_own_posts(day, people, own_angle):
    about = subject(day.chance)
    day.people("t", people, about=about)
    brief = unit(about + own_angle * subject(day.chance))
    campaign = day.add("c", [2.8, 3.2, 3.6] * 5, about=brief)
    [(label, named)] = groups(day.find())
    assert (label, campaign <= named, len(named - campaign) <= 1) == ("machine", True, True)


def test_a_member_whose_own_evidence_is_human_or_missing_is_left_out(day):
    about = subject(day.chance)
    campaign = day.add("c", [3.5] * 10, about=about)
    day.add("person", [0.4, -1.0, None], about=about)
    assert groups(day.find()) == [("machine", campaign)]


def test_one_author_counts_once(day):
    about = subject(day.chance)
    own = day.add("a", [4.0] * 20, about=about, author="busy") | day.add(
        "b", [4.0] * 3, about=about
    )
    assert day.find(human=True) == []
    own |= day.add("c", [4.0], about=about)
    [found] = day.find()
    assert (set(found.posts), len(found.authors)) == (own, 5)


def test_copies_add_no_evidence(day):
    about = subject(day.chance)
    for text in range(4):
        day.add(f"c{text}-", [4.0] * 4, about=about, text=" ".join(f"{text}x{n}" for n in range(9)))
    assert day.find() == []


def test_a_group_posts_within_the_span(day):
    campaign = day.add("c", [3.5] * 10, hours=24 * 90)
    day.add("p", [0.0] * 10, hours=24 * 9, text=PETITION)
    assert day.find(human=True) == []
    assert groups(day.find(span=timedelta(days=100)))[0] == ("machine", campaign)


def test_posts_with_no_time_are_grouped_as_if_posted_together(day):
    campaign = day.add("c", [3.5] * 6, hours=None)
    [found] = day.find()
    assert (set(found.posts), found.first, found.last) == (campaign, None, None)


def test_a_petition_is_copied_whatever_its_evidence_and_needs_no_model():
    texts = [
        PETITION,
        PETITION.upper(),
        PETITION.replace("ask", "urge").replace("north", "main"),
        f"@council {PETITION} https://example.com/sign #ElmStreet",
        f"{PETITION} My two walk there every day, and the lorries never slow down for anyone.",
    ]
    posts = [Post(text, author=str(at), time=START) for at, text in enumerate(texts)]
    [found] = find_campaigns(posts, never, embed=never)
    assert (found.label, found.posts, found.score) == ("copied", ["1", "2", "3", "4", "5"], None)
    assert find_campaigns(posts[:4], never, embed=never) == []


def test_replies_that_quote_one_message_and_short_thanks_are_no_copies(day):
    for at in range(6):
        day.add(f"r{at}-", [0.0], text=f"> {PETITION}\n" + " ".join(f"{at}x{n}" for n in range(6)))
    day.add("t", [0.0] * 6, text="Thanks a lot!")
    assert find_campaigns(day.posts, day.verdicts, embed=never) == []


def test_a_viral_text_is_neither_scored_nor_embedded(day):
    others = day.people("t", 6, level=-2)
    viral = [
        Post(f"{PETITION} No. {at}", f"v{at}", author=str(at), time=START) for at in range(2000)
    ]
    asked = []

    def detect(posts):
        asked.extend(post.id for post in posts)
        return day.verdicts

    [found] = find_campaigns([*viral, *day.posts], detect, embed=never)
    assert (found.label, len(found.authors), set(asked)) == ("copied", 2000, others)


@pytest.mark.parametrize("change", [{"author": "another"}, {"id": "another"}, None])
def test_verdicts_of_other_posts_or_only_of_flagged_ones_are_refused(day, change):
    day.people("t", 40)
    flagged = [each.model_copy(update={"label": "machine"}) for each in day.verdicts[:6]]
    verdicts = [each.model_copy(update=change) for each in day.verdicts] if change else flagged
    with pytest.raises(UserError, match="need every verdict"):
        find_campaigns(day.posts, verdicts, embed=never)


@pytest.mark.slow
@given(st.integers(0, 1000))
def test_groups_never_overlap_and_keep_their_promises_in_any_order(seed):
    day, chance = Day(), random.Random(seed)
    about = [subject(day.chance) for _ in range(2)]
    for at in range(4):
        level, hours = chance.choice([0, 1.5, 3]), chance.choice([1, 60])
        day.people(f"{at}-", chance.randint(1, 14), level, about=chance.choice(about), hours=hours)
    found = day.find(human=True)
    evidence = {verdict.id: verdict.evidence for verdict in day.verdicts}
    named = [post for campaign in found for post in campaign.posts]
    assert len(named) == len(set(named))
    for campaign in found:
        assert len(campaign.authors) >= 5
        assert campaign.last - campaign.first <= timedelta(hours=24)
        assert (campaign.label == "machine") == (campaign.score > campaign.threshold)
        assert campaign.label == "human" or min(map(evidence.get, campaign.posts)) >= 1
    chance.shuffle(day.posts)
    assert day.find(human=True) == found


def test_the_index_finds_the_nearest_points_within_the_span():
    chance = np.random.default_rng(0)
    vectors = np.concatenate([around(subject(chance), 20, 0.6, chance) for _ in range(20)])
    points = Points(chance.permutation(vectors), np.arange(400.0), span=100)
    found, _ = points.neighbours(np.arange(400), np.arange(400), count=20, least=0.4)
    apart = np.abs(points.times[:, None] - points.times)
    is_near = (points.vectors @ points.vectors.T > 0.4) & (apart > 0) & (apart <= 100)
    pairs = {(row, each) for row, own in enumerate(found) for each in own if each != NO_NEIGHBOUR}
    assert pairs == set(zip(*np.nonzero(is_near), strict=True))
