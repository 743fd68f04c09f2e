"""Context packs, saving, grants and bots."""

from typing import Annotated
from uuid import UUID

from fastapi import Query

from ..access import agents, bots, write_grants
from ..memory.context import listings, packs, saving
from ..memory.context.get import GetRequest, Got, get_any
from ..schema.requests import Name, Request, Scope
from .routing import Authenticated, rest_router
from .searching import in_turn

router = rest_router("agents")


class PrivateSpace(Request):
    agent: Name
    allow: bool


@router.post("/v1/context")
async def context(caller: Authenticated, body: packs.ContextRequest | None = None) -> packs.Pack:
    """The approved entries that hold at a place. With its `manifest`, only what changed since."""
    return await in_turn(packs.get_context, caller, body or packs.ContextRequest())


@router.post("/v1/memory/get")
def get(caller: Authenticated, body: GetRequest) -> Got:
    return get_any(caller, body)


@router.get("/v1/scopes")
def scopes(caller: Authenticated, query: Annotated[Scope, Query()]) -> listings.Scopes:
    return listings.list_scopes(caller, query)


@router.get("/v1/requests")
def requests(caller: Authenticated, query: Annotated[listings.RequestList, Query()]) -> listings.Requests:
    return listings.list_requests(caller, query)


@router.post("/v1/memory/save")
def save(caller: Authenticated, body: saving.Save) -> saving.Saved:
    return saving.save(caller, body)


@router.post("/v1/memory/update")
def update(caller: Authenticated, body: saving.Update) -> saving.Changed:
    return saving.update(caller, body)


@router.post("/v1/memory/delete")
def delete(caller: Authenticated, body: saving.Deletion) -> saving.Changed:
    return saving.remove(caller, body)


@router.post("/v1/memory/request-change")
def request_change(caller: Authenticated, body: saving.Change) -> saving.Changed:
    return saving.ask_for_change(caller, body)


@router.post("/v1/memory/session-summary")
def session_summary(caller: Authenticated, body: saving.Summary) -> saving.Saved:
    return saving.save_session_summary(caller, body)


@router.get("/v1/me/agents")
def my_agents(caller: Authenticated) -> list[agents.AgentView]:
    return agents.my_agents(caller)


@router.put("/v1/me/private-space", status_code=204)
def open_private_space(caller: Authenticated, body: PrivateSpace) -> None:
    agents.open_private_space(caller, body.agent, allow=body.allow)


@router.get("/v1/grants")
def list_grants(caller: Authenticated) -> list[write_grants.GrantView]:
    return write_grants.list_grants(caller)


@router.post("/v1/grants", status_code=201)
def give_grant(caller: Authenticated, body: write_grants.NewGrant) -> write_grants.GrantView:
    return write_grants.give_grant(caller, body)


@router.post("/v1/grants/{id}/consent", status_code=204)
def consent(caller: Authenticated, id: UUID) -> None:
    write_grants.consent_to_grant(caller, id)


@router.delete("/v1/grants/{id}", status_code=204)
def revoke_grant(caller: Authenticated, id: UUID) -> None:
    write_grants.revoke_grant(caller, id)


@router.get("/v1/bots")
def list_bots(caller: Authenticated) -> list[bots.BotView]:
    return bots.list_bots(caller)


@router.post("/v1/bots", status_code=204)
def add_bot(caller: Authenticated, body: bots.NewBot) -> None:
    bots.add_bot(caller, body)


@router.patch("/v1/bots/{name}", status_code=204)
def edit_bot(caller: Authenticated, name: str, body: bots.BotEdit) -> None:
    bots.edit_bot(caller, name, body)


@router.post("/v1/bots/{name}/token", status_code=201)
def bot_token(caller: Authenticated, name: str, place: Name | None = None) -> dict[str, str]:
    """For its sponsor. Its earlier token ends."""
    return {"token": bots.bot_token(caller, name, place)}


@router.delete("/v1/bots/{name}", status_code=204)
def remove_bot(caller: Authenticated, name: str) -> None:
    bots.remove_bot(caller, name)


@router.get("/v1/mappings")
def list_mappings(caller: Authenticated) -> list[agents.Mapping]:
    return agents.list_mappings(caller)


@router.put("/v1/mappings", status_code=204)
def set_mapping(caller: Authenticated, body: agents.Mapping) -> None:
    agents.set_mapping(caller, body)


@router.get("/v1/usage")
def usage(caller: Authenticated) -> list[agents.Usage]:
    return agents.usage(caller)
