"""Accounts and their roles."""

from typing import get_args

from fastapi import APIRouter, Response
from sqlalchemy import Connection

from heedful.console.accounts import invitations, team
from heedful.console.errors import Refused
from heedful.console.privacy.erasure import erase_transcripts_of
from heedful.console.privacy.revocation import changing_access
from heedful.console.store.settings import load_settings
from heedful.console.web.access import Admin
from heedful.console.web.visit import Id, Visit

router = APIRouter(prefix="/admin/team")

_ROLES: tuple[team.Role, ...] = get_args(team.Role)


@router.get("")
def members(visit: Admin) -> Response:
    return _page(visit, None)


@router.post("")
def add(visit: Admin) -> Response:
    with visit.store.write() as connection:
        added = team.add_account(connection, visit.text("name"), visit.choice("role", _ROLES), visit.me.name, visit.now)
        link = invitations.invite(connection, added, visit.now)
    return _page(visit, link)


@router.post("/role")
def role(visit: Admin) -> Response:
    chosen = None if visit.text("role") == "disabled" else visit.choice("role", _ROLES)
    with changing_access(visit.store, visit.now) as connection:
        team.set_access(connection, _other(visit, connection), chosen, visit.me.name, visit.now)
    return visit.go("/admin/team", "saved")


@router.post("/reset")
def reset(visit: Admin) -> Response:
    with changing_access(visit.store, visit.now) as connection:
        link = invitations.reset(connection, _other(visit, connection), visit.me.name, visit.now)
    return _page(visit, link)


@router.post("/{account_id}/erase")
def erase_transcripts(visit: Admin, account_id: Id) -> Response:
    if "sure" not in visit.form:
        raise Refused("not_confirmed")
    wiped = erase_transcripts_of(visit.store, account_id, visit.me.name, visit.now)
    return visit.go("/admin/team", "erased" if wiped else "erased_not_wiped")


def _other(visit: Visit, connection: Connection) -> team.Account:
    if (account := team.named(connection, visit.text("name"))) is None:
        raise Refused("not_found")
    if account.id == visit.me.id:
        raise Refused("own_account")
    return account


def _page(visit: Visit, link: str | None) -> Response:
    with visit.store.read() as connection:
        accounts, site = team.everyone(connection), load_settings(connection).public_url or str(visit.request.base_url)
    link = link and site.rstrip("/") + link
    name = team.plain_name(visit.text("name"))
    return visit.page("team.html", accounts=accounts, roles=_ROLES, link=link, name=name, path="/admin/team")
