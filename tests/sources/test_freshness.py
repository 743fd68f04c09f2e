"""Staleness, pauses, and content that vanishes or moves."""

import threading

import pytest

from onrecord.flows import batches, members
from tests.company import sql, stored_text
from tests.fakes.server import now
from tests.sources.world import DATABASE, NEW_PRICE, PRICE, let_pass, work_off


def test_stale_readers_hide_and_only_former_readers_are_told(slack):
    slack.post(PRICE)
    slack.add().sync()
    let_pass(14)
    assert slack.readers(PRICE) == {"ana", "ben"}
    let_pass(2)
    assert slack.readers(PRICE) == set()
    assert "'live' is stale" in slack.company.api("ben").ask(PRICE)["notices"][0]
    assert slack.company.api("cy").ask(PRICE)["notices"] == []
    assert slack.status()["health"] == "stale"

    slack.fake.remove_reader(slack.deals, slack.ben)
    assert PRICE in slack.company.cli("search", "Orion", "--as", "ana")  # a one-off command refreshes first
    assert slack.readers(PRICE) == {"ana"}


def test_a_one_off_command_does_not_wait_for_a_provider_that_hangs(slack, monkeypatch):
    slack.post(PRICE)
    slack.add().sync()
    let_pass(20)
    monkeypatch.setattr(members, "BRIEFLY", 0.2)
    serve, released = slack.fake.serve, threading.Event()
    slack.fake.serve = lambda request: released.wait(60) and serve(request)
    ran = slack.company.run("search", "Orion", "--as", "ana")
    released.set()
    assert "Nothing found" in ran.out and "is stale" in ran.err
    slack.sync()
    assert slack.readers(PRICE) == {"ana", "ben"}


def test_one_channel_whose_members_cannot_be_listed_goes_stale_alone(slack):
    slack.post(PRICE)
    slack.post(DATABASE, slack.fake.add_container("billing", [slack.cy]))
    slack.add().sync()
    slack.deals.listable = False
    let_pass(20)
    assert "internal_error" in slack.company.run("sync").err
    assert (slack.readers(PRICE), slack.readers(DATABASE)) == (set(), {"cy"})
    assert slack.status()["health"] == "stale"


def test_a_pause_stops_content_and_not_removals(slack):
    slack.post(PRICE)
    slack.add().listen().sync()
    slack.company.cli("source", "pause", "live")
    slack.tell(slack.fake.event(slack.fake.post(slack.deals, slack.ana, DATABASE)))
    slack.fake.remove_reader(slack.deals, slack.ben)
    assert "source resume" in slack.sync()
    assert (slack.readers(PRICE), slack.readers(DATABASE)) == ({"ana"}, set())
    assert slack.status()["health"] == "paused"
    assert slack.company.api("root").post("/v1/sources/live/sync").status_code == 400

    slack.company.cli("source", "resume", "live")
    assert slack.company.api("root").post("/v1/sources/live/sync").status_code == 202
    work_off()
    assert slack.readers(DATABASE) == {"ana"}


def during_backfill(world, monkeypatch, action):
    """Runs a backfill of six threads, and the action once the first is stored."""
    monkeypatch.setattr(batches, "SEGMENTS", 1)
    for n in range(6):
        world.fake.reply(world.post(f"Topic {n}"), world.ben, f"Reply {n}")
    serve, pending = world.fake.serve, [action]

    def act_then_serve(request):
        if pending and sql("SELECT 1 FROM captures"):
            pending.pop()(world.company.api("root"))
        return serve(request)

    world.company.api("root")
    world.fake.serve = act_then_serve
    return world.add().company.run("sync")


def test_a_pause_stops_a_backfill_under_way(slack, monkeypatch):
    during_backfill(slack, monkeypatch, lambda root: root.ok("PATCH", "/v1/sources/live", {"paused": True}))
    assert slack.status()["captures"] in (2, 3) and slack.status()["synced_at"] is None  # a batch is fetched ahead
    slack.company.cli("source", "resume", "live")
    slack.sync()
    assert slack.status()["captures"] == 6


def test_a_change_of_space_holds_for_a_backfill_under_way(slack, monkeypatch):
    routing = {"space": "Projects/orion", "confirm": True}
    during_backfill(slack, monkeypatch, lambda root: root.ok("POST", "/v1/sources/live/routing", routing))
    assert slack.company.api("ben").search("Topic") == []
    assert slack.company.api("ana").found("Topic").count("Topic") == 6


def test_turning_the_topic_screen_on_holds_for_a_backfill_under_way(slack, monkeypatch):
    post, add = slack.post, slack.add
    monkeypatch.setattr(slack, "post", lambda text: post(f"{text}: Dana was diagnosed with cancer on Monday."))
    monkeypatch.setattr(slack, "add", lambda: add("--no-topic-screen"))
    during_backfill(slack, monkeypatch, lambda root: root.ok("PATCH", "/v1/sources/live", {"topic_screen": True}))
    assert 1 <= slack.status()["captures"] <= 3


def test_a_backfill_does_not_hold_up_a_removal_from_a_channel(slack, monkeypatch):
    seen = []

    def remove_ben(_):
        seen.append(slack.readers("Topic"))
        slack.fake.remove_reader(slack.deals, slack.ben)
        members.refresh("live")
        seen.append(slack.readers("Topic"))

    during_backfill(slack, monkeypatch, remove_ben)
    assert seen == [{"ana", "ben"}, {"ana"}] and slack.readers("Topic") == {"ana"}


def test_a_removal_ends_a_backfill_under_way(slack, monkeypatch):
    ran = during_backfill(slack, monkeypatch, lambda root: root.ok("DELETE", "/v1/sources/live", confirm=True))
    assert "was removed" in ran.err and "Topic" not in stored_text()


@pytest.mark.parametrize("decision", ["--erase", "--keep"])
def test_a_mass_disappearance_hides_and_asks(github, decision):
    ana = github.company.api("ana")
    issues = [github.post(text) for text in [PRICE, *(f"Note {n}" for n in range(11))]]
    github.post(DATABASE)
    github.add().sync()
    ana.approve_all()
    for issue in issues:
        github.fake.delete(issue)
    assert "12 captures vanished at once" in github.sync("--full")
    assert (github.readers("Orion"), github.readers(DATABASE)) == (set(), {"ana", "ben"})
    assert PRICE in stored_text() and github.status()["health"] == "error"

    assert github.company.run("source", "missing", "live", decision).code == 1
    assert "12 captures" in github.company.cli("source", "missing", "live", decision, "--yes")
    github.sync("--full")
    assert ana.ask("What is the Orion price?")["basis"] == ("none" if decision == "--erase" else "approved")
    assert ("Note 3" in stored_text()) == (decision == "--keep")
    assert github.status()["health"] == "healthy"


def test_what_is_missing_hides_its_promotions_and_revives_no_predecessor(github):
    company, lessons = github.company, ["Seats cost more now.", "Prices can rise."]
    ana, root = company.api("ana"), company.api("root")
    old = company.on_record("old", NEW_PRICE.replace("55", "45"), occurredAt="2026-01-01T09:00:00Z")
    issues = [github.post(text) for text in [NEW_PRICE, *(f"Note {n}" for n in range(11))]]
    github.add().sync()
    (entry,) = ana.approve_all()
    approved, _ = (
        ana.ok("POST", f"/v1/entries/{entry}/promote", {"statement": lesson, "approve": lesson == lessons[0]})
        for lesson in lessons
    )

    def shown():
        return [
            [each["statement"] for each in root.proposals()],
            root.get(f"/v1/entries/{approved['entry_id']}").status_code,
            len(ana.ok("GET", "/v1/requests")["requests"]),
            ana.ok("GET", f"/v1/entries/{old}")["status"],
        ]

    assert shown() == [[lessons[1]], 200, 2, "superseded"]
    for issue in issues:
        github.fake.delete(issue)
    github.sync("--full")
    assert shown() == [[], 404, 0, "superseded"]
    company.cli("source", "missing", "live", "--keep", "--yes")
    assert shown() == [[lessons[1]], 200, 2, "superseded"]


def test_what_is_older_than_90_days_is_searchable_and_distilled_on_request(slack):
    ana = slack.company.api("ana")
    slack.fake.post(slack.deals, slack.ana, PRICE, now().replace(year=now().year - 1, day=1))
    slack.post(DATABASE)
    slack.add("--since", "30d").sync()
    assert slack.readers(PRICE) == set()
    slack.sync("--since", "2020-01-01")
    hit = ana.search(PRICE)[0]
    assert hit["text"] == PRICE
    assert [each["evidence"][0]["quote"] for each in ana.proposals()] == [DATABASE]
    assert f"onrecord distill {hit['capture_id']}" in slack.company.cli("trace", hit["url"])
    slack.company.cli("distill", hit["capture_id"], "--as", "ana")
    assert PRICE in [each["evidence"][0]["quote"] for each in ana.proposals()]


def test_an_issue_moved_out_of_the_includes_leaves_with_an_ordinary_sync(jira):
    issue = jira.post(PRICE)
    jira.post(DATABASE)
    jira.add("--include", "DEALS").sync()
    secret = jira.fake.add_container("secret", [jira.cy])
    secret.reachable = False
    jira.fake.move(issue, secret)
    assert "1 deleted" in jira.sync()
    assert (jira.readers(PRICE), jira.readers(DATABASE)) == (set(), {"ana", "ben"})


def test_two_granola_keys_neither_hide_a_note_from_each_other_nor_show_it_twice(granola):
    ana, note = granola.company.api("ana"), granola.post(PRICE)
    granola.post(DATABASE)
    unshared = granola.fake.other_keys["bens-key"] = []
    granola.add(key="of-ben", token="bens-key").sync()
    granola.add().sync()
    assert ana.found(PRICE).count(PRICE) == 1
    assert len(ana.approve_all()) == 2

    def shown():
        return sql("SELECT count(*) FROM captures WHERE state = 'stored' AND missing IS NULL")[0][0]

    unshared.append(note)
    granola.sync("of-ben")
    assert granola.readers(PRICE) == {"ana", "ben"} and shown() == 3
    unshared.clear()
    granola.sync("of-ben")
    assert shown() == 4
    unshared.append(note)
    assert "1 deleted" in granola.sync("of-ben", "--full")
    assert granola.readers(PRICE) == {"ana", "ben"}
    assert [quote["quote"] for each in ana.proposals() for quote in each["evidence"]] == [PRICE]

    granola.fake.delete(note)
    granola.sync()
    assert granola.readers(PRICE) == set()


def test_an_item_that_fails_is_reported_and_holds_up_no_other(slack):
    broken, whole = slack.post("First topic"), slack.post("Second topic")
    slack.add().listen().sync()
    broken.broken = True
    for item, text in (broken, PRICE), (whole, DATABASE):
        slack.send(slack.fake.event(slack.fake.reply(item, slack.ben, text)))
    work_off()
    assert slack.readers(DATABASE) == {"ana", "ben"}
    queues = slack.company.api("root").ok("GET", "/v1/status")["queues"]
    (waiting,) = (each for each in queues if each["kind"] == "reread")
    assert waiting["count"] == 1 and "answered 502" in waiting["why"]
    assert slack.company.run("sync").code == 1
    assert "1 failed: Slack answered 502" in slack.company.cli("status")

    broken.broken = False
    slack.company.api("root").ok("POST", "/v1/status/retry")
    work_off()
    assert slack.readers(PRICE) == {"ana", "ben"}
