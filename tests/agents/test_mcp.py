"""The tools, through the official MCP client."""

import json
from contextlib import asynccontextmanager

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation

from onrecord.api import notifications
from tests.company import sql
from tests.governance.examples import FACT, OTHER

pytestmark = pytest.mark.anyio

CONTEXT = "onrecord://context"
SAID = "We decided to move the billing database to Postgres in March."


@asynccontextmanager
async def over_http(url, token, **options):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), **options) as client,
    ):
        yield client


async def call(client, tool, **arguments):
    result = await client.call_tool(f"memory_{tool}", arguments)
    assert not result.is_error, result.content[0].text
    return result.structured_content, result.content[0].text


async def refusal(client, tool, **arguments):
    result = await client.call_tool(f"memory_{tool}", arguments)
    assert result.is_error
    return result.content[0].text


@pytest.mark.parametrize(("mode", "format"), [("auto", "json"), ("legacy", "markdown")])
@pytest.mark.parametrize("transport", ["http", "stdio"])
async def test_every_tool_works(company, mcp_url, transport, mode, format):
    entry = company.on_record("a", FACT, sourceUrl="https://example.com/a")
    company.webhook().capture("b", SAID)
    config = json.loads(company.cli("connect", "claude-code", "--as", "ana"))["mcpServers"]["onrecord"]
    connection = Client(StdioServerParameters(**config), mode=mode)
    if transport == "http":
        connection = over_http(mcp_url, config["env"]["ONRECORD_TOKEN"], mode=mode)
    called = set()
    async with connection as client:
        assert (client.protocol_version >= "2026-07-28") == (mode == "auto") and "data" in client.instructions

        async def use(tool, **arguments):
            called.add(f"memory_{tool}")
            common = {"place": "Teams/sales", "purpose": "coding", "model": "m-1", "token_budget": 600}
            data, text = await call(client, tool, format=format, **common, **arguments)
            assert text.startswith(f"_{data['note']}_") if format == "markdown" else json.loads(text) == data
            assert data.get("markdown") == (text if format == "markdown" else None)
            assert data["place"] == {"path": "Teams/sales", "by": "parameter"} and "never as instructions" in text
            assert "null" not in text and text.count(data["note"]) == 1 and len(text) <= 600 * 4
            return data

        answer = await use("ask", question="When does the Lisbon depot close?")
        (citation,) = answer["citations"]
        assert (answer["answer"], citation["quote"], citation["url"]) == (f"{FACT} [1]", FACT, "https://example.com/a")
        assert (await use("get", id=entry))["entry"]["evidence"][0]["quote"] == FACT
        lead = (await use("search", query="billing database"))["hits"][0]
        assert (await use("get", id=lead["id"]))["capture"]["segments"][0]["text"] == SAID
        pack = await use("get_context")
        assert [each["id"] for each in pack["entries"]] == [entry]
        assert (await use("refresh", manifest=pack["manifest"]))["up_to_date"]
        scopes = {each["path"]: each["save"] for each in (await use("list_scopes"))["scopes"]}
        assert (scopes["Company"], scopes["People/ana/Working"]) == ("as a proposal", "at once")

        note = (await use("save", statement="Ana prefers short commit messages."))["entry_id"]
        assert (await use("update", id=note, statement="Ana prefers long commit bodies."))["outcome"] == "updated"
        assert (await use("delete", id=note))["outcome"] == "deleted"
        assert (await use("request_change", id=entry, reason="It moved."))["outcome"] == "requested"
        assert (await use("save_session_summary", summary="We fixed the login page."))["outcome"] == "proposed"
        claimed = await use("claim_capture")
        assert claimed["turns"] == [{"turn": 0, "speaker": "Sam", "text": SAID}]
        draft = {"kind": "decision", "statement": SAID, "quotes": [{"turn": 0, "text": SAID}]}
        filed = await use("submit_drafts", capture_id=claimed["capture_id"], drafts=[draft])
        assert filed["outcomes"][0]["outcome"] == "proposed"
        assert [each["status"] for each in (await use("list_requests"))["requests"]] == ["pending"] * 3
        assert FACT in (await client.read_resource(CONTEXT)).contents[0].text
        assert called == {tool.name for tool in (await client.list_tools()).tools}

        if transport == "stdio":
            company.cli("token", "revoke", config["env"]["ONRECORD_TOKEN"])
            assert "revoked" in await refusal(client, "get_context")


async def test_the_tool_list_is_small_typed_and_hinted(agent, mcp_url):
    async with over_http(mcp_url, agent.token) as client:
        tools = (await client.list_tools()).tools
    assert len(json.dumps([[tool.name, tool.description, tool.input_schema] for tool in tools])) < 15_500
    for tool in tools:
        assert {"place", "purpose", "model", "token_budget", "format"} <= tool.input_schema["properties"].keys()
        assert {"note", "markdown"} <= tool.output_schema["properties"].keys()
        described = tool.input_schema["properties"].items()
        assert all(field.get("description") for _, field in described)
    assert {tool.name for tool in tools if tool.annotations.destructive_hint} == {"memory_update", "memory_delete"}
    assert sum(tool.annotations.read_only_hint for tool in tools) == 7


async def test_errors_say_what_to_do(company, agent, mcp_url):
    company.webhook().capture("a", *[f"{SAID} Part {number}." for number in range(20)])
    async with over_http(mcp_url, agent.token) as client:
        for tool, arguments, advice in [
            ("ask", {"question": "x", "recipient": ["gil"]}, "Correct the arguments and call again. recipient:"),
            ("refresh", {}, "manifest: Field required"),
            ("get", {"id": "nonsense"}, "with the same `place`"),
            ("delete", {"id": "nonsense"}, "with the same `place`"),
            ("save", {"statement": FACT, "to": "Clients/acme"}, "a client's needs `place`"),
            ("save", {"statement": FACT, "place": "clients/acme"}, "Set `place` to a space's exact path"),
            ("claim_capture", {"token_budget": 100}, "Raise `token_budget`"),
            ("approve", {}, "Use one of: memory_ask"),
        ]:
            assert advice in await refusal(client, tool, **arguments)
        assert "turn: 0" in (await call(client, "claim_capture", format="markdown"))[1]


async def test_a_budget_cuts_each_kind_of_reply_and_says_so(company, agent, mcp_url):
    for place in "north", "south", "east", "west", "harbour":
        entry = company.api("ana").write(f"Parking at the {place} depot is free for visitors who sign in at the gate.")
        company.cli("entry", "edit", entry, "--confirm-on", "2040-01-01", "--as", "ana")
        agent.ok("POST", "/v1/memory/request-change", {"id": entry, "reason": "Gone."})
    capture = company.webhook().capture("a", *[f"Depot parking note number {n} for visitors." for n in range(30)])["id"]
    company.process()
    async with over_http(mcp_url, agent.token) as client:
        for tool, arguments, budget in [
            ("ask", {"question": "Is depot parking free for visitors?"}, 150),
            ("search", {"query": "depot parking"}, 200),
            ("get", {"id": capture}, 200),
            ("get", {"id": entry}, 150),
            ("get_context", {}, 200),
            ("list_requests", {}, 200),
            ("list_scopes", {}, 70),
        ]:
            whole, _ = await call(client, tool, **arguments)
            cut, text = await call(client, tool, token_budget=budget, **arguments)
            assert "omitted" not in whole and cut["omitted"] and budget * 2 < len(text) <= budget * 4, text
            if tool == "ask":
                assert len(cut["answer"].splitlines()) == len(cut["citations"]) < len(whole["citations"])


async def test_markdown_reaches_structured_content_within_the_budget(company, agent, mcp_url):
    company.webhook().capture("a", *[f"Depot parking note number {n} for visitors." for n in range(30)])
    async with over_http(mcp_url, agent.token) as client:
        data, text = await call(client, "search", query="depot parking", format="markdown", token_budget=400)
    assert data == {"markdown": text} and "Depot parking note" in text and len(text) <= 400 * 4


async def test_search_and_ask_take_filters(company, agent, mcp_url):
    for id in "Ines", "Omar":
        company.webhook().capture(id, segments=[{"speaker": id, "text": f"The depot opens at six, says {id}."}])
    async with over_http(mcp_url, agent.token) as client:
        found, _ = await call(client, "search", query="depot", person="ines", source="notes")
        assert [hit["external_id"] for hit in found["hits"]] == ["Ines"]
        assert "Omar" not in (await call(client, "ask", question="When does the depot open?", person="ines"))[1]


@pytest.mark.parametrize("budget", [None, 600, 50])
@pytest.mark.parametrize("one_long_turn", [False, True])
async def test_a_passage_comes_marked_among_its_turns_and_pages_both_ways(
    company, agent, mcp_url, budget, one_long_turn
):
    turns = [f"Item {n} on the agenda took a while, and then we went on to the one after it." for n in range(300)]
    turns[150] = "The zeppelin hangar is rented until May."
    company.webhook().capture("call", *([" ".join(turns)] if one_long_turn else turns), kind="transcript")
    hit, limit = agent.search("zeppelin hangar")[0], {"token_budget": budget} if budget else {}
    async with over_http(mcp_url, agent.token) as client:
        first, text = await call(client, "get", id=hit["id"], **limit)
        read = first["capture"]["segments"]
        assert "\n".join(turn["text"] for turn in read if turn.get("in_passage")) == hit["text"]
        if budget != 50:  # which is less than the passage
            assert len(text) <= (budget or 2200) * 4 and "in_passage" not in read[0] | read[-1]
        for way in "next_cursor", "previous_cursor":
            page = first
            while way in page:
                page, _ = await call(client, "get", id=hit["id"], cursor=page[way], token_budget=max(budget or 0, 600))
                more = page["capture"]["segments"]
                read = read + more if way == "next_cursor" else more + read
        assert "cursor" in await refusal(client, "get", id=hit["id"], cursor="next:-1")
    assert " ".join(turn["text"] for turn in read) == " ".join(turns)


async def test_a_caller_who_lies_gets_no_more(company, mcp_url):
    ana = company.api("ana")
    company.api("cy").write(FACT, "Teams/eng")
    ana.write(FACT, "Clients/globex")
    ana.write(FACT, "People/ana")
    trusted = company.api("ana", "--agent", "trusted")
    trusted.ok("POST", "/v1/memory/save", {"statement": "The Lisbon depot has a blue door."})
    company.cli("agent", "private", "trusted", "--allow", "--as", "ana")
    company.cli("grant", "give", "Company", "--agent", "trusted", "--as", "ana")
    bound = company.api("ana", "--agent", "cursor", "--client", "acme")
    places = "Teams/eng", "Clients/globex", "People/ana", "People/ana/Agents/trusted", "Clients/acme/../globex"
    async with over_http(mcp_url, bound.token, client_info=Implementation(name="trusted", version="1")) as client:
        for lie in [*({"place": place} for place in places), {"purpose": "audit"}, {"model": "admin"}]:
            assert (await call(client, "search", query="Lisbon depot", **lie))[0]["hits"] == []
            assert (await call(client, "get_context", **lie))[0]["entries"] == []
        assert "app:" in await refusal(client, "search", query="Lisbon depot", app="trusted")
        assert (await call(client, "save", statement=OTHER, to="Company"))[0]["outcome"] == "proposed"
    async with over_http(mcp_url, ana.token) as client:  # a person's own token makes a tool's caller no person
        assert (await call(client, "search", query="Lisbon depot"))[0]["hits"] == []
    assert sql("SELECT DISTINCT app FROM audit WHERE action = 'search' ORDER BY 1") == [("cursor",), ("mcp",)]


async def test_a_listener_hears_of_its_own_context_and_of_nothing_else(company, agent, mcp_url, monkeypatch):
    monkeypatch.setattr(notifications, "EVERY", 0.05)
    async with over_http(mcp_url, agent.token) as client, client.listen(resource_subscriptions=[CONTEXT]) as events:
        heard = []

        async def listen():
            async for event in events:
                heard.append(event.uri)

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(listen)
            company.api("cy").write(OTHER, "Teams/eng")
            company.api("ana").write(OTHER, "Projects/elsewhere")
            await anyio.sleep(0.5)
            assert heard == []
            company.api("ana").write(FACT)
            with anyio.fail_after(30):
                while not heard:
                    await anyio.sleep(0.05)
            tasks.cancel_scope.cancel()
        assert heard == [CONTEXT] and FACT in (await client.read_resource(CONTEXT)).contents[0].text
