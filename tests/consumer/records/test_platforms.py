"""The platforms' settings, on events in the shapes that the platforms send."""

import json
import os
import shutil
import subprocess

import pytest
from dotenv import dotenv_values

from consumer.records.reader import RecordReader
from consumer.records.record import Record
from consumer.settings import ServiceSettings
from telescope import Post
from telescope.accounts import AccountReset
from telescope.events.reader import Edit, PassedOver
from telescope.files import EventRules, InputFile, PostFields
from telescope.files.posts import posts_and_deletions
from telescope.verdict import Deletion
from tests.support.instance import ROOT

PLATFORMS = ROOT / "examples" / "platforms"
SETTINGS = sorted(PLATFORMS.glob("*.env"))
AT = "2025-03-01T10:00:00+00:00"


def comparable(item):
    if isinstance(item, Post):
        return item.id, item.text, item.language, item.author, item.time, item.fields
    return item


@pytest.mark.parametrize("file", SETTINGS, ids=lambda file: file.stem)
def test_a_copied_env_file_reads_the_sample_file_as_it_reads_records(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(file, ".env")
    settings, events = ServiceSettings.load(), file.with_suffix(".jsonl")
    reader = RecordReader(settings, pytest.fail)
    lines = events.read_bytes().splitlines()
    read = [reader.read(Record("posts", 0, 0, 0, None, line, [])) for line in lines]
    rules = EventRules.from_settings(settings)
    of_file = posts_and_deletions(InputFile(events), PostFields.from_settings(settings), rules)

    expected = [comparable(each) for each in read if each != PassedOver()]
    assert list(map(comparable, of_file)) == expected != []
    assert f"platforms/{file.name}" in (ROOT / "docs" / "platforms.md").read_text("utf-8")


@pytest.mark.parametrize("file", SETTINGS, ids=lambda file: file.stem)
def test_a_shell_reads_the_same_settings(file):
    command = ["bash", "-aec", 'source "$0"; env', file]
    lines = subprocess.check_output(
        command, env={"PATH": os.environ["PATH"]}, text=True
    ).splitlines()
    assert {f"{name}={value}" for name, value in dotenv_values(file).items()} <= set(lines)


def read(platform, event):
    reader = RecordReader(ServiceSettings(_env_file=PLATFORMS / f"{platform}.env"), pytest.fail)
    return reader.read(Record("posts", 0, 0, 0, None, json.dumps(event).encode(), []))


def facts(post):
    return type(post), post.id, post.text, post.author, post.time.isoformat()


def test_discourse_scores_no_private_message_and_no_system_user():
    post = {"id": 5, "post_type": 1, "user_id": 2, "cooked": "Hello.", "created_at": AT}
    post |= {"topic_archetype": "regular", "deleted_at": None}
    assert facts(read("discourse", {"post": post})) == (Edit, "5", "Hello.", "2", AT)
    for other in ({"topic_archetype": "private_message"}, {"user_id": -1}, {"user_id": -2}):
        assert read("discourse", {"post": post | other}) == PassedOver()
    orphan = {"user_id": None, "topic_archetype": "", "deleted_at": AT}
    assert read("discourse", {"post": post | orphan}) == Deletion(id="5")


@pytest.mark.parametrize(("event", "kind"), [("status.created", Post), ("status.updated", Edit)])
def test_mastodons_webhooks_give_replies_and_no_direct_message(event, kind):
    def hook(**changes):
        return {"event": event, "created_at": "2025-04-01T00:00:00Z", "object": status | changes}

    status = {"id": "11", "created_at": AT, "in_reply_to_id": "10", "visibility": "unlisted"}
    status |= {"content": "<p>Hello.</p>", "reblog": None, "account": {"id": "9"}}
    assert facts(read("mastodon", hook())) == (kind, "11", "<p>Hello.</p>", "9", AT)
    streamed = {"event": "update", "payload": json.dumps(hook(visibility="direct")["object"])}
    others = [hook(visibility="direct"), hook(reblog=status), hook() | {"event": "report.created"}]
    assert [read("mastodon", each) for each in [*others, streamed]] == [PassedOver()] * 4


@pytest.mark.parametrize("wrapped", [True, False])
def test_jetstreams_subscribe_events(wrapped):
    def event(kind, **fields):
        payload = {"$type": f"network.bsky.jetstream.subscribeEvents#{kind}", "seq": 1}
        payload |= {"did": "did:web:a.example", "time": AT, **fields}
        return read("bluesky", {"$type": "message", "payload": payload} if wrapped else payload)

    uri = "at://did:web:a.example/app.bsky.feed.post/3l"
    post = {"collection": "app.bsky.feed.post", "rkey": "3l"}
    for operation, kind in [("create", Post), ("update", Edit)]:
        found = event(
            "commit", **post, operation=operation, record={"text": "Ola.", "langs": ["gl"]}
        )
        assert (*facts(found), found.language) == (kind, uri, "Ola.", "did:web:a.example", AT, "gl")
    assert event("commit", **post, operation="delete") == Deletion(id=uri)
    assert event("commit", **post, operation="create", record={"text": ""}) == PassedOver()
    assert event("commit", collection="app.bsky.feed.like", operation="delete") == PassedOver()
    assert event("sync", sync={}) == PassedOver()
    assert event("account", account={"active": False, "status": "deleted"}).reset == "erase"


def test_only_an_accounts_deletion_erases_it_on_bluesky():
    def account(status):
        about = {"active": False, "did": "did:web:a.example", "status": status}
        return read("bluesky", {"did": about["did"], "kind": "account", "account": about})

    erasure = account("deleted")
    assert (type(erasure), erasure.author) == (AccountReset, "did:web:a.example")
    assert account("deactivated") == account("takendown") == PassedOver()


@pytest.mark.parametrize(
    "notice",
    [
        "[ Removed by Reddit ]",
        "[ Removed by Reddit on account of violating the [content policy](/help/contentpolicy). ]",
        "[ Removed by reddit in response to a copyright notice. ]",
    ],
)
def test_reddits_notices_are_passed_over_and_hide_no_post(notice):
    events = [
        {"body": notice},
        {"title": "Hi", "selftext": notice},
        {"title": notice, "selftext": ""},
    ]
    assert [read("reddit", event) for event in events] == [PassedOver()] * 3
    assert isinstance(read("reddit", {"id": "1", "body": notice + " And more." * 15}), Post)
