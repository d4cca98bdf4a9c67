"""Where posts come from: uploads, tokens and Discourse."""

from dataclasses import replace
from typing import get_args

from fastapi import APIRouter, Response

from heedful.console.accounts.tokens import Scope, create_token, live_tokens, revoke_token
from heedful.console.intake.imports import import_posts, recent_imports
from heedful.console.intake.sources import Source, last_heard, retire_source
from heedful.console.privacy.revocation import changing_access
from heedful.console.web.access import Admin
from heedful.console.web.limits import UPLOAD_BYTES
from heedful.console.web.uploads import read_options, uploaded
from heedful.console.web.visit import Id, Visit

router = APIRouter(prefix="/admin/sources")

_SCOPES: tuple[Scope, ...] = get_args(Scope)


@router.get("")
def sources(visit: Admin) -> Response:
    return _page(visit)


@router.post("/upload", max_body_size=UPLOAD_BYTES)
def upload(visit: Admin) -> Response:
    with uploaded(visit) as path:
        imported = import_posts(visit.store, path, visit.me.name, visit.now, read_options(visit))
    return _page(visit, imported=replace(imported, summary=imported.summary.replace(str(path), path.name)))


@router.post("/tokens")
def add_token(visit: Admin) -> Response:
    with visit.store.write() as connection:
        secret = create_token(connection, visit.text("name"), visit.choice("scope", _SCOPES), visit.me.name, visit.now)
    return _page(visit, secret=secret)


@router.post("/tokens/{token_id}/revoke")
def revoke(visit: Admin, token_id: Id) -> Response:
    with changing_access(visit.store, visit.now) as connection:
        revoke_token(connection, token_id, visit.me.name, visit.now)
    return visit.go("/admin/sources", "revoked")


@router.post("/retire")
def retire(visit: Admin) -> Response:
    with visit.store.write() as connection:
        retire_source(connection, visit.choice("source", get_args(Source)), visit.me.name, visit.now)
    return visit.go("/admin/sources", "saved")


def _page(visit: Visit, imported: object = None, secret: str | None = None) -> Response:
    with visit.store.read() as connection:
        return visit.page(
            "sources.html",
            path="/admin/sources",
            heard=last_heard(connection),
            imports=recent_imports(connection),
            tokens=live_tokens(connection),
            scopes=_SCOPES,
            imported=imported,
            secret=secret,
        )
